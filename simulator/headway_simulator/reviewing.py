"""Starting, submitting and deleting reviews and their comments, whichever route asks for it."""

from headway_simulator.anchors import follow_thread, place
from headway_simulator.events import emit_about_pull
from headway_simulator.model.accounts import Account
from headway_simulator.model.pulls import Anchor, PullRequest, Review, ReviewComment, Thread
from headway_simulator.shapes.pulls import review_comment_json, review_json
from headway_simulator.world import World

ONE_PENDING_REVIEW = "User can only have one pending review per pull request"


def has_pending_review(pull: PullRequest, author: Account) -> bool:
    return any(review.author is author and review.state == "PENDING" for review in pull.reviews)


def is_commit_of(pull: PullRequest, commit: str) -> bool:
    return commit == pull.head_sha or commit in pull.commits


def draft_thread(pull: PullRequest, commit: str, anchor: Anchor) -> Thread:
    """A thread that is stored only once it gets a comment. Raises `BadAnchor`."""
    placed, diff_hunk = place(pull.diff(commit), anchor)
    thread = Thread(
        pull=pull,
        original=placed,
        original_commit=commit,
        original_merge_base=pull.merge_base(commit),
        diff_hunk=diff_hunk,
        current=placed,
        commit=commit,
    )
    if commit != pull.head_sha:
        follow_thread(thread)
    return thread


def start_review(world: World, pull: PullRequest, author: Account, commit: str, body: str = "") -> Review:
    review = Review(repository=pull.repository, pull=pull, author=author, commit=commit, body=body)
    pull.reviews.append(world.keep(review))
    return review


def add_comment(world: World, review: Review, thread: Thread, body: str) -> ReviewComment:
    if not thread.comments:
        review.pull.threads.append(world.keep(thread))
    comment = ReviewComment(repository=review.repository, thread=thread, review=review, author=review.author, body=body)
    thread.comments.append(world.keep(comment))
    return comment


def remove_comment(world: World, comment: ReviewComment) -> None:
    thread = comment.thread
    thread.comments.remove(comment)
    world.forget(comment)
    if not thread.comments:
        thread.pull.threads.remove(thread)
        world.forget(thread)


def submit_review(world: World, review: Review, state: str) -> None:
    review.touch()
    review.state, review.submitted_at = state, review.updated_at
    announce_review(world, "submitted", review, review.author)
    for comment in review.comments:
        announce_comment(world, "created", comment, review.author)


def announce_review(world: World, action: str, review: Review, sender: Account, **extra: object) -> None:
    if review.state != "PENDING":
        review.pull.touch()
        shape = {**review_json(review), "state": review.state.lower(), "body": review.body or None}
        emit_about_pull(world, "pull_request_review", action, review.pull, sender, review=shape, **extra)


def announce_comment(world: World, action: str, comment: ReviewComment, sender: Account, **extra: object) -> None:
    if comment.review.state != "PENDING":
        pull, shape = comment.thread.pull, review_comment_json(comment)
        pull.touch()
        emit_about_pull(world, "pull_request_review_comment", action, pull, sender, comment=shape, **extra)
