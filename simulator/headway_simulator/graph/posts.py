"""Comments, reviews and threads as GraphQL objects."""

from functools import partial

from headway_simulator.graph.commits import commit_node
from headway_simulator.graph.connections import connection
from headway_simulator.graph.viewer import Viewer, actor_node
from headway_simulator.model.issues import IssueComment
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import Review, ReviewComment, Thread


def issue_comment_node(viewer: Viewer, comment: IssueComment) -> Json:
    return {"__typename": "IssueComment", **_post_fields(viewer, comment)}


def review_node(viewer: Viewer, review: Review) -> Json:
    return {
        "__typename": "PullRequestReview",
        **_post_fields(viewer, review),
        "state": review.state,
        "submittedAt": review.submitted_at,
        "commit": commit_node(viewer, review.repository, review.commit),
        "comments": lambda arguments: connection(review.comments, partial(review_comment_node, viewer), arguments),
    }


def review_comment_node(viewer: Viewer, comment: ReviewComment) -> Json:
    thread = comment.thread
    return {
        "__typename": "PullRequestReviewComment",
        **_post_fields(viewer, comment),
        "state": "PENDING" if comment.review.state == "PENDING" else "SUBMITTED",
        "path": thread.original.path,
        "diffHunk": thread.diff_hunk,
        "commit": commit_node(viewer, comment.repository, thread.commit),
        "originalCommit": commit_node(viewer, comment.repository, thread.original_commit),
        "pullRequestReview": lambda _: review_node(viewer, comment.review),
    }


def thread_node(viewer: Viewer, thread: Thread) -> Json:
    original, current, resolver = thread.original, thread.current, thread.resolved_by
    comments = thread.comments_visible_to(viewer.account)
    return {
        "__typename": "PullRequestReviewThread",
        "id": thread.node_id,
        "isResolved": resolver is not None,
        "isOutdated": current is None,
        # The field's type is User, so it cannot name a bot.
        "resolvedBy": actor_node(resolver) if resolver and resolver.type == "User" else None,
        "viewerCanResolve": lambda _: resolver is None and viewer.may_resolve(thread),
        "viewerCanUnresolve": lambda _: resolver is not None and viewer.may_resolve(thread),
        "path": original.path,
        "line": current.line if current else None,
        "startLine": current.start_line if current else None,
        "originalLine": original.line,
        "originalStartLine": original.start_line,
        "diffSide": original.side,
        "startDiffSide": original.start_side,
        "subjectType": "FILE" if original.line is None else "LINE",
        "comments": partial(connection, comments, partial(review_comment_node, viewer)),
    }


def _post_fields(viewer: Viewer, post: IssueComment | Review | ReviewComment) -> Json:
    return {
        "id": post.node_id,
        "fullDatabaseId": str(post.id),  # a BigInt travels as a string
        "url": post.html_url,
        "body": post.body,
        "createdAt": post.created_at,
        "updatedAt": post.updated_at,
        "lastEditedAt": post.edited_at,
        "author": actor_node(post.author),
        "editor": actor_node(post.editor) if post.editor else None,
        "viewerDidAuthor": post.author is viewer.account,
    }
