"""Check runs, check suites and commit statuses."""

from headway_simulator.model.checks import CheckRun, CheckSuite, CommitStatus, latest_runs
from headway_simulator.model.nodes import Json
from headway_simulator.shapes.accounts import app_json, user_json
from headway_simulator.shapes.repositories import simple_commit_json


def check_run_json(run: CheckRun) -> Json:
    url = f"{run.repository.url}/check-runs/{run.id}"
    return {
        "id": run.id,
        "node_id": run.node_id,
        "name": run.name,
        "head_sha": run.suite.head_sha,
        "external_id": run.external_id,
        "url": url,
        "html_url": run.html_url,
        "details_url": run.details_url or run.suite.app.homepage,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": run.started_at,
        "completed_at": run.completed_at,
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text,
            "annotations_count": len(run.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "check_suite": {"id": run.suite.id},
        "app": app_json(run.suite.app),
        "pull_requests": _pulls_json(run.suite),
    }


def check_run_event_json(run: CheckRun) -> Json:
    return {**check_run_json(run), "check_suite": _suite_summary_json(run.suite)}


def check_suite_json(suite: CheckSuite) -> Json:
    commit = suite.repository.git.commit(suite.head_sha)
    assert commit
    return {
        **_suite_summary_json(suite),
        "latest_check_runs_count": len(latest_runs(suite.runs)),
        "check_runs_url": f"{suite.repository.url}/check-suites/{suite.id}/check-runs",
        "head_commit": simple_commit_json(commit),
    }


def status_json(status: CommitStatus) -> Json:
    creator = user_json(status.creator)
    return {
        "id": status.id,
        "node_id": status.node_id,
        "url": f"{status.repository.url}/statuses/{status.sha}",
        "state": status.state,
        "context": status.context,
        "description": status.description,
        "target_url": status.target_url,
        "avatar_url": creator["avatar_url"],
        "creator": creator,
        "created_at": status.created_at,
        "updated_at": status.updated_at,
    }


def _suite_summary_json(suite: CheckSuite) -> Json:
    return {
        "id": suite.id,
        "node_id": suite.node_id,
        "url": f"{suite.repository.url}/check-suites/{suite.id}",
        "head_branch": suite.head_branch,
        "head_sha": suite.head_sha,
        "before": None,
        "after": suite.head_sha,
        "status": suite.status,
        "conclusion": suite.conclusion,
        "app": app_json(suite.app),
        "pull_requests": _pulls_json(suite),
        "created_at": suite.created_at,
        "updated_at": suite.updated_at,
    }


def _pulls_json(suite: CheckSuite) -> list[Json]:
    """GitHub leaves out pull requests from forks."""
    repository = suite.repository
    repo = {"id": repository.id, "url": repository.url, "name": repository.name}
    return [
        {
            "id": pull.id,
            "number": pull.number,
            "url": pull.url,
            "head": {"ref": pull.head_branch, "sha": pull.head_sha, "repo": repo},
            "base": {"ref": pull.base_branch, "sha": pull.base_sha, "repo": repo},
        }
        for pull in repository.open_pulls
        if pull.head_repository is repository and pull.head_sha == suite.head_sha
    ]
