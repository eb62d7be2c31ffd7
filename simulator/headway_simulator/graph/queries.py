"""The fields of `Query`."""

from headway_simulator.errors import Refusal, not_found
from headway_simulator.graph.checks import check_run_node
from headway_simulator.graph.posts import issue_comment_node, review_comment_node, review_node, thread_node
from headway_simulator.graph.repositories import issue_node, label_node, pull_node, repository_node
from headway_simulator.graph.viewer import Viewer, actor_node
from headway_simulator.model.accounts import Account
from headway_simulator.model.checks import CheckRun
from headway_simulator.model.issues import Issue, IssueComment, Label
from headway_simulator.model.nodes import Json, Node
from headway_simulator.model.pulls import PullRequest, Review, ReviewComment, Thread
from headway_simulator.model.repositories import Repository


def query_fields(viewer: Viewer) -> Json:
    return {
        "viewer": {**actor_node(viewer.account), "login": viewer.account.login},
        "node": lambda arguments: _node(viewer, arguments["id"]),
        "nodes": lambda arguments: [_node_or_refusal(viewer, node_id) for node_id in arguments["ids"]],
        "repository": lambda arguments: _repository(viewer, arguments),
    }


def _repository(viewer: Viewer, arguments: Json) -> Json:
    name = f"{arguments['owner']}/{arguments['name']}"
    repository = viewer.world.repository(name)
    named = arguments["followRenames"] or viewer.world.name_is_taken(name)
    if repository is None or not named or not viewer.caller.sees(repository):
        raise not_found(f"Could not resolve to a Repository with the name '{name}'.")
    return repository_node(viewer, repository)


def _node_or_refusal(viewer: Viewer, node_id: str) -> Json | Refusal:
    """An exception in a list becomes a null with an error, and spares its neighbours."""
    try:
        return _node(viewer, node_id)
    except Refusal as refusal:
        return refusal


def _node(viewer: Viewer, node_id: str) -> Json:
    node, require = viewer.find(Node, node_id), viewer.caller.require
    match node:
        case Account():
            return actor_node(node)
        case Repository():
            return repository_node(viewer, node)
        case PullRequest():
            return pull_node(viewer, node)
        case Issue():
            require(node.repository, "issues=read")
            return issue_node(viewer, node)
        case Label():
            return label_node(node)
        case IssueComment():
            require(node.repository, "issues=read; pull_requests=read")
            return issue_comment_node(viewer, node)
        case Review() if node.is_visible_to(viewer.account):
            require(node.repository, "pull_requests=read")
            return review_node(viewer, node)
        case ReviewComment() if node.review.is_visible_to(viewer.account):
            require(node.repository, "pull_requests=read")
            return review_comment_node(viewer, node)
        case Thread() if node.comments_visible_to(viewer.account):
            require(node.pull.repository, "pull_requests=read")
            return thread_node(viewer, node)
        case CheckRun():
            return check_run_node(viewer, node)
    raise not_found(f"Could not resolve to a node with the global id of '{node_id}'")
