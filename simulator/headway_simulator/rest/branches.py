"""Deleting a branch."""

from werkzeug import Response

from headway_simulator.errors import Refusal
from headway_simulator.git.bare import NO_COMMIT
from headway_simulator.pushes import move_branch
from headway_simulator.rest.routing import RepositoryCall, Routes, no_content

routes = Routes()


@routes.in_repository("DELETE", "/git/refs/heads/<path:branch>", "contents=write", role="write")
def delete_branch(call: RepositoryCall, branch: str) -> Response:
    repository = call.repository
    if branch == repository.default_branch:
        raise Refusal(422, "Cannot delete the default branch")
    if repository.rules_on(branch):
        raise Refusal(422, "Cannot delete this protected branch")
    tip = repository.git.branch(branch)
    if tip is None or not move_branch(call.world, repository, call.actor, branch, tip, NO_COMMIT):
        raise Refusal(422, "Reference does not exist")
    return no_content()
