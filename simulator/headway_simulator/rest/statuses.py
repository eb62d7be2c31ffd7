"""Commit statuses."""

from werkzeug import Response

from headway_simulator.events import emit
from headway_simulator.model.checks import CommitStatus
from headway_simulator.model.nodes import Json
from headway_simulator.rest.routing import RepositoryCall, Routes, created
from headway_simulator.shapes.checks import status_json
from headway_simulator.shapes.repositories import commit_json, repository_json

routes = Routes()


@routes.in_repository("POST", "/statuses/<sha>", "statuses=write", role="write")
def create_status(call: RepositoryCall, sha: str) -> Response:
    repository, commit = call.repository, call.commit(sha)
    status = CommitStatus(
        repository=repository,
        sha=commit.sha,
        creator=call.actor,
        app=call.caller.app,
        state=call.body.required("state", str, among=("error", "failure", "pending", "success")),
        context=call.body.optional("context", str) or "default",
        description=call.body.optional("description", str, limit=140),
        target_url=call.body.optional("target_url", str),
    )
    repository.statuses.setdefault(commit.sha, []).append(status)

    def details() -> Json:
        shown = {key: value for key, value in status_json(status).items() if key not in ("node_id", "url", "creator")}
        about = {"sha": commit.sha, "name": repository.full_name, "commit": commit_json(repository, commit)}
        return {**shown, **about, "branches": []}

    emit(call.world, "status", repository, call.actor, details)
    return created(status_json(status))


@routes.in_repository("GET", "/commits/<path:ref>/status", "statuses=read")
def get_combined_status(call: RepositoryCall, ref: str) -> Response:
    sha = call.commit(ref).sha
    statuses = call.repository.latest_statuses(sha)
    states = {status.state for status in statuses}
    # With no statuses at all, GitHub says "pending".
    state = "failure" if states & {"error", "failure"} else "success" if states == {"success"} else "pending"
    commit_url = f"{call.repository.url}/commits/{sha}"
    return call.page(
        statuses,
        status_json,
        "statuses",
        state=state,
        sha=sha,
        repository=repository_json(call.repository),
        commit_url=commit_url,
        url=f"{commit_url}/status",
    )
