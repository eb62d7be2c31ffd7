"""Verifies a webhook and reads the few fields that Headway needs, whatever else it holds or lacks."""

import hashlib
import hmac
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from headway.model.events import Delivery, Hint, RepositoryRef
from headway.model.posts import RERUN_BUTTON, REVIEW_CHECK

MAX_PAYLOAD_BYTES = 25 * 1024 * 1024

_PULL_EVENTS = (
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_review_thread",
)
_Id = Annotated[int, Field(ge=0, lt=2**63)]
_Sha = Annotated[str, Field(max_length=64)]


class BadPayload(Exception):
    pass


def _at(first: str, *rest: str) -> Any:
    return Field(default=None, validation_alias=AliasPath(first, *rest))


class _Payload(BaseModel):
    action: str | None = None
    before: _Sha | None = None
    ref: Any = None
    sha: _Sha | None = None
    sender: str | None = _at("sender", "login")
    installation_id: _Id | None = _at("installation", "id")
    repository_id: _Id | None = _at("repository", "id")
    repository_node: str | None = _at("repository", "node_id")
    repository_name: str | None = _at("repository", "full_name")
    pull_number: _Id | None = _at("pull_request", "number")
    issue_number: _Id | None = _at("issue", "number")
    issue_pull: Any = _at("issue", "pull_request")
    comment_id: _Id | None = _at("comment", "id")
    thread_id: str | None = _at("thread", "node_id")
    check_name: str | None = _at("check_run", "name")
    check_sha: _Sha | None = _at("check_run", "head_sha")
    suite_sha: _Sha | None = _at("check_suite", "head_sha")
    button: str | None = _at("requested_action", "identifier")


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    expected = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(f"sha256={expected}".encode(), signature.encode())


def read_delivery(guid: str, event: str, body: bytes | str) -> Delivery:
    try:
        payload = _Payload.model_validate_json(body)
    except ValidationError as error:
        detail = error.errors(include_input=False)[0]
        raise BadPayload(f"{'.'.join(map(str, detail['loc'])) or 'body'}: {detail['msg']}") from None
    repository = None
    if payload.installation_id and payload.repository_id and payload.repository_node and payload.repository_name:
        repository = RepositoryRef(
            payload.repository_id, payload.repository_node, payload.repository_name, payload.installation_id
        )
    known = (guid, event, payload.action or "", payload.sender or "")
    if event in ("installation", "installation_repositories", "repository"):
        return Delivery(*known, scope="installations")
    if repository is None:
        return Delivery(*known)
    if event == "push" and str(payload.ref).startswith("refs/heads/"):
        return Delivery(*known, scope="branch", repository=repository, branch=payload.ref.removeprefix("refs/heads/"))
    if number := _pull_number(event, payload):
        return Delivery(*known, scope="pull", repository=repository, number=number, hint=_hint(payload))
    if sha := _sha_to_rerun(event, payload):
        return Delivery(
            *known, scope="commit", repository=repository, sha=sha, hint=Hint(rerun_pressed_by=payload.sender)
        )
    if sha := _sha_of_ci(event, payload):
        return Delivery(*known, scope="commit", repository=repository, sha=sha)
    return Delivery(*known)


def _sha_of_ci(event: str, payload: _Payload) -> str | None:
    if event == "check_run" and payload.check_name != REVIEW_CHECK:
        return payload.check_sha
    return payload.sha if event == "status" else None


def _pull_number(event: str, payload: _Payload) -> int | None:
    if event == "issue_comment" and payload.issue_pull is not None:
        return payload.issue_number
    return payload.pull_number if event in _PULL_EVENTS else None


def _hint(payload: _Payload) -> Hint | None:
    if payload.action == "synchronize" and payload.before:
        return Hint(replaced_head=payload.before)
    if payload.action == "unresolved" and payload.thread_id:
        return Hint(reopened_thread=payload.thread_id)
    return Hint(new_comment=payload.comment_id) if payload.action == "created" and payload.comment_id else None


def _sha_to_rerun(event: str, payload: _Payload) -> str | None:
    """GitHub sends these only to the App that owns the check."""
    if event == "check_suite" and payload.action == "rerequested":
        return payload.suite_sha
    pressed = payload.action == "rerequested" or (
        payload.action == "requested_action" and payload.button == RERUN_BUTTON
    )
    return payload.check_sha if event == "check_run" and pressed and payload.check_name == REVIEW_CHECK else None
