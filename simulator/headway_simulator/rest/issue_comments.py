"""The conversation of an issue or a pull request."""

from werkzeug import Response

from headway_simulator.errors import invalid
from headway_simulator.events import emit
from headway_simulator.model.issues import MAX_BODY_CHARACTERS, IssueComment
from headway_simulator.model.nodes import Json
from headway_simulator.rest.fields import Fields
from headway_simulator.rest.issues import READ_EITHER, WRITE_EITHER
from headway_simulator.rest.routing import RepositoryCall, Routes, created, no_content
from headway_simulator.shapes.issues import issue_comment_json, issue_json

routes = Routes()


def comment_text(fields: Fields, resource: str) -> str:
    body = fields.required("body", str)
    if not body.strip():
        raise invalid(resource, "body", "Body cannot be blank")
    if len(body) > MAX_BODY_CHARACTERS:
        raise invalid(resource, "body", f"Body is too long (maximum is {MAX_BODY_CHARACTERS} characters)")
    return body


@routes.in_repository("POST", "/issues/<int:number>/comments", WRITE_EITHER)
def create_comment(call: RepositoryCall, number: int) -> Response:
    issue = call.issue(number)
    body = comment_text(call.body, "IssueComment")
    comment = IssueComment(repository=call.repository, issue=issue, author=call.actor, app=call.caller.app, body=body)
    issue.comments.append(call.world.keep(comment))
    _announce(call, "created", comment)
    return created(issue_comment_json(comment))


@routes.in_repository("GET", "/issues/<int:number>/comments", READ_EITHER)
def list_comments(call: RepositoryCall, number: int) -> Response:
    since = Fields(call.request.args.to_dict()).time("since") or ""
    return call.page([each for each in call.issue(number).comments if each.updated_at >= since], issue_comment_json)


@routes.in_repository("GET", "/issues/comments/<int:comment_id>", READ_EITHER)
def get_comment(call: RepositoryCall, comment_id: int) -> Json:
    return issue_comment_json(call.find(IssueComment, comment_id))


@routes.in_repository("PATCH", "/issues/comments/<int:comment_id>", WRITE_EITHER)
def update_comment(call: RepositoryCall, comment_id: int) -> Json:
    comment = call.find(IssueComment, comment_id)
    call.require_author_or_writer(comment.author, WRITE_EITHER)
    former, body = comment.body, comment_text(call.body, "IssueComment")
    if body != former:
        comment.edit(body, call.actor)
        _announce(call, "edited", comment, changes={"body": {"from": former}})
    return issue_comment_json(comment)


@routes.in_repository("DELETE", "/issues/comments/<int:comment_id>", WRITE_EITHER)
def delete_comment(call: RepositoryCall, comment_id: int) -> Response:
    comment = call.find(IssueComment, comment_id)
    call.require_author_or_writer(comment.author, WRITE_EITHER)
    comment.issue.comments.remove(comment)
    call.world.forget(comment)
    _announce(call, "deleted", comment)
    return no_content()


def _announce(call: RepositoryCall, action: str, comment: IssueComment, **extra: object) -> None:
    def details() -> Json:
        return {
            "action": action,
            "issue": issue_json(comment.issue),
            "comment": issue_comment_json(comment),
            **extra,
        }

    comment.issue.touch()
    emit(call.world, "issue_comment", call.repository, call.actor, details)
