"""Reactions to comments. They send no webhook and move no `updated_at`."""

from werkzeug import Response

from headway_simulator.model.issues import REACTIONS, IssueComment, Post, Reaction
from headway_simulator.model.pulls import ReviewComment
from headway_simulator.replies import JsonResponse
from headway_simulator.rest.issues import READ_EITHER, WRITE_EITHER
from headway_simulator.rest.routing import RepositoryCall, Routes, created
from headway_simulator.shapes.issues import reaction_json

routes = Routes()


@routes.in_repository("POST", "/issues/comments/<int:comment_id>/reactions", WRITE_EITHER)
def react_to_issue_comment(call: RepositoryCall, comment_id: int) -> Response:
    return _react(call, call.find(IssueComment, comment_id))


@routes.in_repository("POST", "/pulls/comments/<int:comment_id>/reactions", "pull_requests=write")
def react_to_review_comment(call: RepositoryCall, comment_id: int) -> Response:
    return _react(call, call.find(ReviewComment, comment_id))


@routes.in_repository("GET", "/issues/comments/<int:comment_id>/reactions", READ_EITHER)
def list_issue_comment_reactions(call: RepositoryCall, comment_id: int) -> Response:
    return _list(call, call.find(IssueComment, comment_id))


@routes.in_repository("GET", "/pulls/comments/<int:comment_id>/reactions", "pull_requests=read")
def list_review_comment_reactions(call: RepositoryCall, comment_id: int) -> Response:
    return _list(call, call.find(ReviewComment, comment_id))


def _react(call: RepositoryCall, post: Post) -> Response:
    content = call.body.required("content", str, among=REACTIONS)
    for reaction in post.reactions:
        if reaction.author is call.actor and reaction.content == content:
            return JsonResponse(reaction_json(reaction))
    post.reactions.append(Reaction(author=call.actor, content=content))
    return created(reaction_json(post.reactions[-1]))


def _list(call: RepositoryCall, post: Post) -> Response:
    content = call.request.args.get("content")
    return call.page([each for each in post.reactions if content in (None, each.content)], reaction_json)
