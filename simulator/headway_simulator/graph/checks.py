"""Check suites, check runs, statuses and their rollup as GraphQL objects."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from headway_simulator.graph.connections import connection
from headway_simulator.graph.viewer import Viewer, actor_node
from headway_simulator.mergeability import rollup_state
from headway_simulator.model.checks import CheckRun, CheckSuite, CommitStatus
from headway_simulator.model.nodes import Json
from headway_simulator.model.repositories import Repository

_CHECK_RUN_STATES = (
    *("ACTION_REQUIRED", "CANCELLED", "COMPLETED", "FAILURE", "IN_PROGRESS", "NEUTRAL", "PENDING"),
    *("QUEUED", "SKIPPED", "STALE", "STARTUP_FAILURE", "SUCCESS", "TIMED_OUT", "WAITING"),
)
_STATUS_STATES = ("EXPECTED", "ERROR", "FAILURE", "PENDING", "SUCCESS")


def check_suites(viewer: Viewer, repository: Repository, sha: str, arguments: Json) -> Json:
    viewer.caller.require(repository, "checks=read")
    suites = repository.suites.get(sha, [])
    return connection(suites, lambda suite: _suite_node(viewer, suite, suite.workflow), arguments)


def check_run_node(viewer: Viewer, run: CheckRun) -> Json:
    viewer.caller.require(run.repository, "checks=read")
    return {
        "__typename": "CheckRun",
        "id": run.node_id,
        "databaseId": run.id,
        "name": run.name,
        "externalId": run.external_id,
        "status": run.status.upper(),
        "conclusion": run.conclusion.upper() if run.conclusion else None,
        "startedAt": run.started_at,
        "completedAt": run.completed_at,
        "url": run.html_url,
        "detailsUrl": run.details_url or run.suite.app.homepage,
        "title": run.title,
        "summary": run.summary,
        "text": run.text,
        "checkSuite": lambda _: _suite_node(viewer, run.suite, run.workflow),
    }


def _suite_node(viewer: Viewer, suite: CheckSuite, workflow: str | None) -> Json:
    return {
        "databaseId": suite.id,
        "status": lambda _: suite.status.upper(),
        "conclusion": lambda _: suite.conclusion.upper() if suite.conclusion else None,
        "app": {"databaseId": suite.app.id, "slug": suite.app.slug, "name": suite.app.name},
        "workflowRun": {"workflow": {"name": workflow}} if workflow else None,
        "checkRuns": partial(connection, suite.runs, partial(check_run_node, viewer)),
    }


def _status_node(viewer: Viewer, status: CommitStatus) -> Json:
    viewer.caller.require(status.repository, "statuses=read")
    return {
        "__typename": "StatusContext",
        "id": status.node_id,
        "context": status.context,
        "state": status.state.upper(),
        "targetUrl": status.target_url,
        "description": status.description,
        "createdAt": status.created_at,
        "creator": actor_node(status.creator),
    }


def rollup_node(viewer: Viewer, repository: Repository, sha: str) -> Json | None:
    def shape(context: CheckRun | CommitStatus) -> Json:
        return check_run_node(viewer, context) if isinstance(context, CheckRun) else _status_node(viewer, context)

    def contexts(arguments: Json) -> Json:
        both: list[CheckRun | CommitStatus] = [*runs, *statuses]
        return {
            **connection(both, shape, arguments),
            "checkRunCountsByState": _counts(_CHECK_RUN_STATES, map(_run_state, runs)),
            "statusContextCountsByState": _counts(_STATUS_STATES, (status.state.upper() for status in statuses)),
        }

    # Superseded runs stay in the rollup; superseded statuses do not.
    runs, statuses = repository.check_runs(sha), repository.latest_statuses(sha)
    return {"state": rollup_state(repository, sha), "contexts": contexts} if runs or statuses else None


def _run_state(run: CheckRun) -> str:
    # CheckRunState has no value for a requested run.
    return "QUEUED" if run.status == "requested" else (run.conclusion or run.status).upper()


def _counts(all_states: Iterable[str], found: Iterable[str]) -> list[Json]:
    """GitHub lists every state, also those with a count of zero."""
    counts = Counter(found)
    return [{"state": state, "count": counts[state]} for state in all_states]
