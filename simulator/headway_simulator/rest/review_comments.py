"""Single review comments and replies."""

from werkzeug import Response

from headway_simulator import reviewing
from headway_simulator.anchors import BadAnchor, anchor_at_position
from headway_simulator.errors import invalid, not_found
from headway_simulator.git.diff import Diff
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import Anchor, ReviewComment, Thread
from headway_simulator.rest.fields import Fields
from headway_simulator.rest.issue_comments import comment_text
from headway_simulator.rest.routing import RepositoryCall, Routes, created, no_content
from headway_simulator.shapes.pulls import review_comment_json

RESOURCE = "PullRequestReviewComment"
SIDES = ("LEFT", "RIGHT")

routes = Routes()


def read_anchor(fields: Fields, diff: Diff) -> Anchor:
    path, line = fields.required("path", str), fields.optional("line", int)
    if fields.optional("subject_type", str, among=("line", "file")) == "file":
        return Anchor(path)
    if line is None:
        position = fields.optional("position", int)
        if position is None:
            raise BadAnchor("line", "is missing")
        return anchor_at_position(diff, path, position)
    side = fields.optional("side", str, among=SIDES) or "RIGHT"
    start_side = fields.optional("start_side", str, among=SIDES) or "RIGHT"
    start_line = fields.optional("start_line", int)
    return Anchor(path, line, side, start_line, None if start_line is None else start_side)


def listed_comment_json(comment: ReviewComment) -> Json:
    """The REST description allows no null for an outdated comment's line, so it is left out."""
    shape = review_comment_json(comment)
    return {name: value for name, value in shape.items() if value is not None or name not in ("line", "position")}


@routes.in_repository("POST", "/pulls/<int:number>/comments", "pull_requests=write")
def create_comment(call: RepositoryCall, number: int) -> Response:
    if parent_id := call.body.optional("in_reply_to", int):
        return reply(call, number, parent_id)
    pull = call.pull(number)
    commit = call.body.required("commit_id", str)
    if not reviewing.is_commit_of(pull, commit):
        raise invalid(RESOURCE, "commit_id", "commit_id is not part of the pull request")
    try:
        thread = reviewing.draft_thread(pull, commit, read_anchor(call.body, pull.diff(commit)))
    except BadAnchor as error:
        prefix = "pull_request_review_thread."
        raise invalid(RESOURCE, prefix + error.field, f"{prefix}{error}") from error
    return _post(call, thread, commit)


@routes.in_repository("POST", "/pulls/<int:number>/comments/<int:comment_id>/replies", "pull_requests=write")
def reply(call: RepositoryCall, number: int, comment_id: int) -> Response:
    parent = _comment(call, comment_id)
    if parent.thread.pull is not call.pull(number):
        raise not_found()
    if parent is not parent.thread.comments[0]:
        raise invalid(RESOURCE, "in_reply_to", "Replies to replies are not supported")
    return _post(call, parent.thread, parent.thread.pull.head_sha)


@routes.in_repository("GET", "/pulls/<int:number>/comments", "pull_requests=read")
def list_comments(call: RepositoryCall, number: int) -> Response:
    query = call.request.args
    since = Fields(query.to_dict()).time("since") or ""
    comments = [
        comment
        for comment in call.pull(number).review_comments
        if comment.review.state != "PENDING" and comment.updated_at >= since
    ]
    if sort := query.get("sort"):
        comments.sort(
            key=lambda comment: (comment.updated_at if sort == "updated" else comment.created_at, comment.id),
            reverse=query.get("direction") == "desc",
        )
    return call.page(comments, listed_comment_json)


@routes.in_repository("GET", "/pulls/comments/<int:comment_id>", "pull_requests=read")
def get_comment(call: RepositoryCall, comment_id: int) -> Json:
    return listed_comment_json(_comment(call, comment_id))


@routes.in_repository("PATCH", "/pulls/comments/<int:comment_id>", "pull_requests=write")
def update_comment(call: RepositoryCall, comment_id: int) -> Json:
    comment = _comment(call, comment_id)
    call.require_author_or_writer(comment.author, "pull_requests=write")
    former, body = comment.body, comment_text(call.body, RESOURCE)
    if body != former:
        comment.edit(body, call.actor)
        reviewing.announce_comment(call.world, "edited", comment, call.actor, changes={"body": {"from": former}})
    return listed_comment_json(comment)


@routes.in_repository("DELETE", "/pulls/comments/<int:comment_id>", "pull_requests=write")
def delete_comment(call: RepositoryCall, comment_id: int) -> Response:
    comment = _comment(call, comment_id)
    call.require_author_or_writer(comment.author, "pull_requests=write")
    reviewing.announce_comment(call.world, "deleted", comment, call.actor)
    reviewing.remove_comment(call.world, comment)
    return no_content()


def _comment(call: RepositoryCall, comment_id: int) -> ReviewComment:
    comment = call.find(ReviewComment, comment_id)
    if not comment.review.is_visible_to(call.caller.account):
        raise not_found()
    return comment


def _post(call: RepositoryCall, thread: Thread, commit: str) -> Response:
    """GitHub wraps every single comment in a review of its own, without a body."""
    body = comment_text(call.body, RESOURCE)
    if reviewing.has_pending_review(thread.pull, call.actor):
        raise invalid("PullRequestReview", "user_id", reviewing.ONE_PENDING_REVIEW)
    review = reviewing.start_review(call.world, thread.pull, call.actor, commit)
    comment = reviewing.add_comment(call.world, review, thread, body)
    reviewing.submit_review(call.world, review, "COMMENTED")
    return created(listed_comment_json(comment))
