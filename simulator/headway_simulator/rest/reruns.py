"""The buttons of the Checks tab. On GitHub people press them in a browser; here they call these routes."""

from werkzeug import Response

from headway_simulator.errors import Refusal
from headway_simulator.events import emit
from headway_simulator.model.checks import CheckRun, CheckSuite
from headway_simulator.rest.routing import RepositoryCall, Routes, created
from headway_simulator.shapes.checks import check_run_event_json, check_suite_json

routes = Routes()


@routes.in_repository("POST", "/check-runs/<int:run_id>/rerequest", "checks=write", role="write")
def rerequest_run(call: RepositoryCall, run_id: int) -> Response:
    run = call.find(CheckRun, run_id)
    if run.status != "completed":
        raise Refusal(422, "This check run is not rerequestable")
    _reset(call, run.suite)
    return _tell_owner(call, run.suite, "check_run", action="rerequested", check_run=check_run_event_json(run))


@routes.in_repository("POST", "/check-suites/<int:suite_id>/rerequest", "checks=write", role="write")
def rerequest_suite(call: RepositoryCall, suite_id: int) -> Response:
    suite = call.find(CheckSuite, suite_id)
    _reset(call, suite)
    return _tell_owner(call, suite, "check_suite", action="rerequested", check_suite=check_suite_json(suite))


@routes.in_repository("POST", "/check-runs/<int:run_id>/requested-action", "checks=write", role="write")
def press_button(call: RepositoryCall, run_id: int) -> Response:
    """The one route that GitHub does not have."""
    run = call.find(CheckRun, run_id)
    identifier = call.body.required("identifier", str)
    if run.status != "completed" or all(button["identifier"] != identifier for button in run.actions):
        raise Refusal(422, f"This check run shows no button {identifier!r}")
    pressed = {"requested_action": {"identifier": identifier}, "check_run": check_run_event_json(run)}
    return _tell_owner(call, run.suite, "check_run", action="requested_action", **pressed)


def _reset(call: RepositoryCall, suite: CheckSuite) -> None:
    if call.caller.app not in (None, suite.app):
        raise Refusal(403, "This check belongs to another GitHub App.")
    suite.rerequested = True
    suite.touch()


def _tell_owner(call: RepositoryCall, suite: CheckSuite, event: str, **details: object) -> Response:
    emit(call.world, event, call.repository, call.actor, details.copy, only_to=suite.app)
    return created({})
