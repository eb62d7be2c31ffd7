"""Check runs, their annotations, and the logs of those that are Actions jobs."""

import secrets
from typing import Any
from urllib.parse import quote

from werkzeug import Response
from werkzeug.utils import redirect

from headway_simulator.errors import Refusal, invalid, not_found
from headway_simulator.events import emit
from headway_simulator.model.accounts import App
from headway_simulator.model.checks import WORST_FIRST, CheckRun, latest_runs
from headway_simulator.model.nodes import Json, timestamp
from headway_simulator.rest.fields import Fields
from headway_simulator.rest.routing import RepositoryCall, Routes, created
from headway_simulator.shapes.checks import check_run_event_json, check_run_json, check_suite_json

STATUSES = ("queued", "in_progress", "completed")
ACTIONS_STATUSES = (*STATUSES, "waiting", "requested", "pending")
BUTTON_LIMITS = {"label": 20, "description": 40, "identifier": 20}
MAX_OUTPUT_BYTES = 65_535
MAX_RUNS_OF_ONE_NAME = 1000

routes = Routes()


@routes.in_repository("POST", "/check-runs", "checks=write")
def create_run(call: RepositoryCall) -> Response:
    app = _app(call)
    name = call.body.required("name", str)
    commit = call.commit(call.body.required("head_sha", str))
    changes, annotations = _read_changes(call.body, app)
    suite = call.world.ensure_suite(call.repository, app, commit.sha)
    run = call.world.keep(CheckRun(suite=suite, name=name))
    suite.runs.append(run)
    for superseded in [each for each in suite.runs if each.name == name][:-MAX_RUNS_OF_ONE_NAME]:
        suite.runs.remove(superseded)
        call.world.forget(superseded)
    _apply(run, changes, annotations)
    _announce(call, "created", run)
    _announce_completion(call, run)
    return created(check_run_json(run))


@routes.in_repository("PATCH", "/check-runs/<int:run_id>", "checks=write")
def update_run(call: RepositoryCall, run_id: int) -> Json:
    run = call.find(CheckRun, run_id)
    if run.suite.app is not _app(call):
        raise Refusal(403, "Invalid app_id - check run can only be modified by the GitHub App that created it.")
    changes, annotations = _read_changes(call.body, run.suite.app)
    if run.status == "completed":
        changes.pop("status", None)  # The call succeeds, but a completed run never reopens.
    _apply(run, changes, annotations)
    if "conclusion" in changes:
        _announce_completion(call, run)
    return check_run_json(run)


@routes.in_repository("GET", "/check-runs/<int:run_id>", "checks=read")
def get_run(call: RepositoryCall, run_id: int) -> Json:
    return check_run_json(call.find(CheckRun, run_id))


@routes.in_repository("GET", "/commits/<path:ref>/check-runs", "checks=read")
def list_runs(call: RepositoryCall, ref: str) -> Response:
    query = call.request.args
    runs = call.repository.check_runs(call.commit(ref).sha)
    matching = [
        run
        for run in reversed(runs if query.get("filter") == "all" else latest_runs(runs))
        if query.get("check_name") in (None, run.name)
        and query.get("status") in (None, run.status)
        and query.get("app_id", type=int) in (None, run.suite.app.id)
    ]
    return call.page(matching, check_run_json, "check_runs")


@routes.in_repository("GET", "/check-runs/<int:run_id>/annotations", "checks=read")
def list_annotations(call: RepositoryCall, run_id: int) -> Response:
    run = call.find(CheckRun, run_id)
    blobs = f"{call.repository.html_url}/blob/{run.suite.head_sha}"
    return call.page(run.annotations, lambda each: {**each, "blob_href": f"{blobs}/{quote(each['path'])}"})


@routes.in_repository("GET", "/actions/jobs/<int:run_id>/logs", "actions=read")
def download_log(call: RepositoryCall, run_id: int) -> Response:
    log = call.find(CheckRun, run_id).log
    if log is None:
        raise not_found()
    key = secrets.token_hex(16)
    call.world.log_downloads[key] = log
    return redirect(f"{call.world.site.web_url}/_logs/{key}")


def _app(call: RepositoryCall) -> App:
    if call.caller.app is None:
        raise Refusal(403, "You must authenticate via a GitHub App.")
    return call.caller.app


def _read_changes(body: Fields, app: App) -> tuple[dict[str, Any], list[Json]]:
    """The attributes to set and the annotations to add, all checked before any takes effect."""
    changes: dict[str, Any] = {name: body.optional(name, str) for name in ("name", "external_id", "details_url")}
    changes |= {name: body.time(name) for name in ("started_at", "completed_at")}
    changes["status"] = body.optional(
        "status", str, among=ACTIONS_STATUSES if app.slug == "github-actions" else STATUSES
    )
    if "conclusion" in body or changes["status"] == "completed" or changes["completed_at"]:
        changes["conclusion"] = body.required("conclusion", str, among=WORST_FIRST)
        changes["status"], changes["completed_at"] = "completed", changes["completed_at"] or timestamp()
    if "actions" in body:
        changes["actions"] = [
            {name: button.required(name, str, limit=limit) for name, limit in BUTTON_LIMITS.items()}
            for button in body.objects("actions", limit=3)
        ]
    annotations = []
    if "output" in body:
        output = Fields(body.required("output", dict))
        changes["title"] = output.required("title", str)
        changes["summary"] = _within_bytes("summary", output.required("summary", str))
        changes["text"] = _within_bytes("text", output.optional("text", str))
        annotations = [_read_annotation(fields) for fields in output.objects("annotations", limit=50)]
    return {name: value for name, value in changes.items() if value is not None}, annotations


def _read_annotation(fields: Fields) -> Json:
    lines = {name: fields.required(name, int) for name in ("start_line", "end_line")}
    columns = {name: fields.optional(name, int) for name in ("start_column", "end_column")}
    if lines["start_line"] != lines["end_line"] and any(columns.values()):
        raise invalid("CheckRun", "annotations", "Columns are allowed only on a single line")
    return {
        "path": fields.required("path", str),
        **lines,
        **columns,
        "annotation_level": fields.required("annotation_level", str, among=("notice", "warning", "failure")),
        "title": fields.optional("title", str, limit=255),
        "message": _within_bytes("message", fields.required("message", str)),
        "raw_details": _within_bytes("raw_details", fields.optional("raw_details", str)),
    }


def _within_bytes(name: str, text: str | None) -> str | None:
    if text and len(text.encode(errors="replace")) > MAX_OUTPUT_BYTES:
        raise invalid("CheckRun", name, f"{name} exceeds a maximum bytesize of {MAX_OUTPUT_BYTES}")
    return text


def _apply(run: CheckRun, changes: dict[str, Any], annotations: list[Json]) -> None:
    vars(run).update(changes)
    run.annotations.extend(annotations)
    run.suite.rerequested = False
    run.suite.touch()


def _announce(call: RepositoryCall, action: str, run: CheckRun) -> None:
    details = {"action": action, "check_run": check_run_event_json(run)}
    emit(call.world, "check_run", call.repository, call.actor, details.copy)


def _announce_completion(call: RepositoryCall, run: CheckRun) -> None:
    if run.status == "completed":
        _announce(call, "completed", run)
    if run.suite.status == "completed":
        details = {"action": "completed", "check_suite": check_suite_json(run.suite)}
        emit(call.world, "check_suite", call.repository, call.actor, details.copy)
