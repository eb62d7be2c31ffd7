"""Reviews, with their batch of comments."""

from werkzeug import Response

from headway_simulator import reviewing
from headway_simulator.anchors import BadAnchor
from headway_simulator.errors import not_found, unprocessable
from headway_simulator.model.issues import MAX_BODY_CHARACTERS
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest, Review, ReviewComment, Thread
from headway_simulator.rest.fields import Fields
from headway_simulator.rest.review_comments import listed_comment_json, read_anchor
from headway_simulator.rest.routing import RepositoryCall, Routes
from headway_simulator.shapes.pulls import review_json

STATE_FOR_EVENT = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
BATCH_COMMENT_KEYS = ("path", "body", "position", "line", "side", "start_line", "start_side")
REVIEW = "/pulls/<int:number>/reviews/<int:review_id>"

routes = Routes()


@routes.in_repository("POST", "/pulls/<int:number>/reviews", "pull_requests=write")
def create_review(call: RepositoryCall, number: int) -> Json:
    pull = call.pull(number)
    event = call.body.optional("event", str, among=STATE_FOR_EVENT)
    commit = call.body.optional("commit_id", str) or pull.head_sha
    body = _text(call.body)
    if event:
        _check_event(call, pull, event, body)
    if reviewing.has_pending_review(pull, call.actor):
        raise unprocessable(reviewing.ONE_PENDING_REVIEW)
    if not reviewing.is_commit_of(pull, commit):
        raise unprocessable("The commitOID is not part of the pull request")
    # Every comment is checked before anything is stored: one bad anchor refuses the whole review.
    drafts = [_draft(pull, commit, fields) for fields in call.body.objects("comments")]
    review = reviewing.start_review(call.world, pull, call.actor, commit, body)
    for thread, text in drafts:
        reviewing.add_comment(call.world, review, thread, text)
    if event:
        reviewing.submit_review(call.world, review, STATE_FOR_EVENT[event])
    return review_json(review)


@routes.in_repository("GET", "/pulls/<int:number>/reviews", "pull_requests=read")
def list_reviews(call: RepositoryCall, number: int) -> Response:
    reviews = [review for review in call.pull(number).reviews if review.is_visible_to(call.caller.account)]
    return call.page(reviews, review_json)


@routes.in_repository("GET", REVIEW, "pull_requests=read")
def get_review(call: RepositoryCall, number: int, review_id: int) -> Json:
    return review_json(_review(call, number, review_id))


@routes.in_repository("GET", f"{REVIEW}/comments", "pull_requests=read")
def list_review_comments(call: RepositoryCall, number: int, review_id: int) -> Response:
    def shape(comment: ReviewComment) -> Json:
        # Unlike the other routes, this one always has the position, even when it is null.
        return {"position": None, **listed_comment_json(comment)}

    return call.page(_review(call, number, review_id).comments, shape)


@routes.in_repository("PUT", REVIEW, "pull_requests=write")
def update_review(call: RepositoryCall, number: int, review_id: int) -> Json:
    review = _review(call, number, review_id)
    call.require_author_or_writer(review.author, "pull_requests=write")
    former = review.body
    review.edit(_text(call.body, required=True), call.actor)
    reviewing.announce_review(call.world, "edited", review, call.actor, changes={"body": {"from": former}})
    return review_json(review)


@routes.in_repository("POST", f"{REVIEW}/events", "pull_requests=write")
def submit_pending_review(call: RepositoryCall, number: int, review_id: int) -> Json:
    review = _pending_review(call, number, review_id, "submit")
    event = call.body.required("event", str, among=STATE_FOR_EVENT)
    body = _text(call.body) or review.body
    _check_event(call, review.pull, event, body)
    review.body = body
    reviewing.submit_review(call.world, review, STATE_FOR_EVENT[event])
    return review_json(review)


@routes.in_repository("DELETE", REVIEW, "pull_requests=write")
def delete_pending_review(call: RepositoryCall, number: int, review_id: int) -> Json:
    review = _pending_review(call, number, review_id, "delete")
    for comment in review.comments:
        reviewing.remove_comment(call.world, comment)
    review.pull.reviews.remove(review)
    call.world.forget(review)
    return review_json(review)


@routes.in_repository("PUT", f"{REVIEW}/dismissals", "pull_requests=write", role="write")
def dismiss_review(call: RepositoryCall, number: int, review_id: int) -> Json:
    review = _review(call, number, review_id)
    call.body.required("message", str)
    if review.state not in ("APPROVED", "CHANGES_REQUESTED"):
        raise unprocessable(f"Can not dismiss a {review.state.lower()} pull request review")
    review.state = "DISMISSED"
    reviewing.announce_review(call.world, "dismissed", review, call.actor)
    return review_json(review)


def _review(call: RepositoryCall, number: int, review_id: int) -> Review:
    review = call.find(Review, review_id)
    if review.pull.number != number or not review.is_visible_to(call.caller.account):
        raise not_found()
    return review


def _pending_review(call: RepositoryCall, number: int, review_id: int, verb: str) -> Review:
    review = _review(call, number, review_id)
    if review.state != "PENDING":
        raise unprocessable(f"Can not {verb} a non-pending pull request review")
    return review


def _text(fields: Fields, required: bool = False) -> str:
    text = fields.optional("body", str) or ""
    if required and not text.strip():
        raise unprocessable("Body can't be blank")
    if len(text) > MAX_BODY_CHARACTERS:
        raise unprocessable(f"Body is too long (maximum is {MAX_BODY_CHARACTERS} characters)")
    return text


def _check_event(call: RepositoryCall, pull: PullRequest, event: str, body: str) -> None:
    if event != "APPROVE" and not body.strip():
        raise unprocessable(f"Body is required for the event {event}")
    if event != "COMMENT" and pull.author is call.actor:
        verb = "approve" if event == "APPROVE" else "request changes on"
        raise unprocessable(f"Can not {verb} your own pull request")


def _draft(pull: PullRequest, commit: str, fields: Fields) -> tuple[Thread, str]:
    if unknown := fields.unknown_keys(BATCH_COMMENT_KEYS):
        raise unprocessable(f"{unknown[0]}: Field is not defined on DraftPullRequestReviewThread")
    try:
        thread = reviewing.draft_thread(pull, commit, read_anchor(fields, pull.diff(commit)))
    except BadAnchor as error:
        raise unprocessable(f"Pull request review thread {error}") from error
    return thread, _text(fields, required=True)
