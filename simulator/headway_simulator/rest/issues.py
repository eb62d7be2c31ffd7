"""Issues and labels."""

import re

from werkzeug import Response

from headway_simulator.errors import invalid, not_found
from headway_simulator.events import emit_pull
from headway_simulator.model.issues import MAX_BODY_CHARACTERS, Issue, Label, LabeledEvent
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest
from headway_simulator.rest.fields import Fields
from headway_simulator.rest.routing import RepositoryCall, Routes, created
from headway_simulator.shapes.issues import issue_json, label_json

READ_EITHER = "issues=read; pull_requests=read"
WRITE_EITHER = "issues=write; pull_requests=write"

routes = Routes()


@routes.in_repository("POST", "/issues", "issues=write")
def create_issue(call: RepositoryCall) -> Response:
    issue = Issue(
        repository=call.repository,
        number=len(call.repository.issues) + 1,
        author=call.actor,
        title=call.body.required("title", str, limit=256),
        body=call.body.optional("body", str, limit=MAX_BODY_CHARACTERS),
    )
    call.repository.issues[issue.number] = call.world.keep(issue)
    return created(issue_json(issue))


@routes.in_repository("GET", "/issues/<int:number>", READ_EITHER)
def get_issue(call: RepositoryCall, number: int) -> Json:
    return issue_json(call.issue(number))


@routes.in_repository("GET", "/labels", READ_EITHER)
def list_labels(call: RepositoryCall) -> Response:
    return call.page(list(call.repository.labels.values()), label_json)


@routes.in_repository("GET", "/labels/<path:name>", READ_EITHER)
def get_label(call: RepositoryCall, name: str) -> Json:
    if name.lower() not in call.repository.labels:
        raise not_found()
    return label_json(call.repository.labels[name.lower()])


@routes.in_repository("POST", "/labels", WRITE_EITHER, role="write")
def create_label(call: RepositoryCall) -> Response:
    name = call.body.required("name", str, limit=50)
    color = call.body.optional("color", str) or "ededed"
    description = call.body.optional("description", str, limit=100)
    if name.lower() in call.repository.labels:
        raise invalid("Label", "name", code="already_exists")
    if not re.fullmatch(r"[0-9a-fA-F]{6}", color):
        raise invalid("Label", "color")
    label = _ensure_label(call, name)
    label.color, label.description = color, description
    return created(label_json(label))


@routes.in_repository("GET", "/issues/<int:number>/labels", READ_EITHER)
def list_issue_labels(call: RepositoryCall, number: int) -> Response:
    return call.page(call.issue(number).labels, label_json)


@routes.in_repository("POST", "/issues/<int:number>/labels", WRITE_EITHER, role="triage")
def add_labels(call: RepositoryCall, number: int) -> list[Json]:
    issue = call.issue(number)
    entries = call.body.raw if isinstance(call.body.raw, list) else call.body.required("labels", list)
    names = [entry if isinstance(entry, str) else Fields(entry).required("name", str) for entry in entries]
    for label in [_ensure_label(call, name) for name in names]:
        if label not in issue.labels:
            issue.labels.append(label)
            issue.labeled_events.append(LabeledEvent(actor=call.actor, label=label))
            _announce(call, "labeled", issue, label)
    return [label_json(label) for label in issue.labels]


@routes.in_repository("DELETE", "/issues/<int:number>/labels/<path:name>", WRITE_EITHER, role="triage")
def remove_label(call: RepositoryCall, number: int, name: str) -> list[Json]:
    issue = call.issue(number)
    label = call.repository.labels.get(name.lower())
    if label is None or label not in issue.labels:
        raise not_found("Label does not exist")
    issue.labels.remove(label)
    _announce(call, "unlabeled", issue, label)
    return [label_json(label) for label in issue.labels]


def _ensure_label(call: RepositoryCall, name: str) -> Label:
    labels = call.repository.labels
    if name.lower() not in labels:
        labels[name.lower()] = call.world.keep(Label(repository=call.repository, name=name))
    return labels[name.lower()]


def _announce(call: RepositoryCall, action: str, issue: Issue, label: Label) -> None:
    issue.touch()
    if isinstance(issue, PullRequest):
        emit_pull(call.world, action, issue, call.actor, label=label_json(label))
