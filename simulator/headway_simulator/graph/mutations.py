"""The fields of `Mutation`."""

from headway_simulator.errors import Refusal
from headway_simulator.events import emit_about_pull, emit_pull
from headway_simulator.graph.posts import thread_node
from headway_simulator.graph.repositories import pull_node, queue_entry_node
from headway_simulator.graph.viewer import Viewer
from headway_simulator.merge_queue import enqueue
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest, Thread
from headway_simulator.shapes.pulls import review_comment_json


def mutation_fields(viewer: Viewer) -> Json:
    return {
        "resolveReviewThread": lambda arguments: _set_resolved(viewer, arguments["input"], True),
        "unresolveReviewThread": lambda arguments: _set_resolved(viewer, arguments["input"], False),
        "convertPullRequestToDraft": lambda arguments: _set_draft(viewer, arguments["input"], True),
        "markPullRequestReadyForReview": lambda arguments: _set_draft(viewer, arguments["input"], False),
        "enqueuePullRequest": lambda arguments: _enqueue(viewer, arguments["input"]),
    }


def _set_resolved(viewer: Viewer, given: Json, resolved: bool) -> Json:
    """This leaves the pull request's `updatedAt` alone, so polling on that misses it."""
    thread = viewer.find(Thread, given["threadId"])
    if not viewer.may_resolve(thread):
        raise _forbidden(viewer)
    if resolved != (thread.resolved_by is not None):
        thread.resolved_by = viewer.account if resolved else None
        shape = {
            "node_id": thread.node_id,
            "comments": [review_comment_json(each) for each in thread.comments],
        }
        action = "resolved" if resolved else "unresolved"
        emit_about_pull(viewer.world, "pull_request_review_thread", action, thread.pull, viewer.account, thread=shape)
    return {"thread": thread_node(viewer, thread), "clientMutationId": given.get("clientMutationId")}


def _set_draft(viewer: Viewer, given: Json, draft: bool) -> Json:
    pull = viewer.find(PullRequest, given["pullRequestId"])
    if not viewer.may_manage(pull, "pull_requests=write"):
        raise _forbidden(viewer)
    if draft != pull.draft:
        pull.draft = draft
        pull.touch()
        emit_pull(viewer.world, "converted_to_draft" if draft else "ready_for_review", pull, viewer.account)
    return {"pullRequest": pull_node(viewer, pull), "clientMutationId": given.get("clientMutationId")}


def _enqueue(viewer: Viewer, given: Json) -> Json:
    pull = viewer.find(PullRequest, given["pullRequestId"])
    if not viewer.caller.may(pull.repository, "contents=write", "write") or pull.repository.archived:
        raise _forbidden(viewer)
    entry = enqueue(viewer.world, pull, viewer.account, given.get("expectedHeadOid"))
    return {"mergeQueueEntry": queue_entry_node(viewer, entry), "clientMutationId": given.get("clientMutationId")}


def _forbidden(viewer: Viewer) -> Refusal:
    if viewer.caller.app:
        return Refusal(403, "Resource not accessible by integration")
    return Refusal(403, f"{viewer.account.login} does not have the correct permissions.")
