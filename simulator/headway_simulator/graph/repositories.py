"""Repositories, issues and pull requests as GraphQL objects."""

import re
from functools import partial

from headway_simulator.errors import not_found
from headway_simulator.graph.commits import commit_node
from headway_simulator.graph.connections import by_id, connection
from headway_simulator.graph.posts import issue_comment_node, review_node, thread_node
from headway_simulator.graph.viewer import Viewer, actor_node
from headway_simulator.mergeability import is_mergeable, merge_state
from headway_simulator.model.issues import Issue, Label, LabeledEvent
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository

_CLOSING_REFERENCE = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)?(?:#|/issues/)(\d+)\b",
    re.IGNORECASE,
)


def repository_node(viewer: Viewer, repository: Repository) -> Json:
    def label(arguments: Json) -> Json | None:
        found = repository.labels.get(arguments["name"].lower())
        return label_node(found) if found else None

    def pull_request(arguments: Json) -> Json:
        pull = repository.issues.get(arguments["number"])
        if not isinstance(pull, PullRequest):
            raise not_found(f"Could not resolve to a PullRequest with the number of {arguments['number']}.")
        return pull_node(viewer, pull)

    return {
        "__typename": "Repository",
        "id": repository.node_id,
        "databaseId": repository.id,
        "name": repository.name,
        "nameWithOwner": repository.full_name,
        "url": repository.html_url,
        "isArchived": repository.archived,
        "isPrivate": repository.private,
        "defaultBranchRef": lambda _: _ref_node(viewer, repository, repository.default_branch),
        "label": label,
        "pullRequest": pull_request,
        "pullRequests": partial(_pulls, viewer, repository),
    }


def label_node(label: Label) -> Json:
    named = {"name": label.name, "color": label.color, "description": label.description}
    return {"__typename": "Label", "id": label.node_id, **named}


def issue_node(viewer: Viewer, issue: Issue) -> Json:
    return {
        "__typename": "Issue",
        "id": issue.node_id,
        "number": issue.number,
        "url": issue.html_url,
        "title": issue.title,
        "body": issue.body or "",
        "repository": lambda _: repository_node(viewer, issue.repository),
    }


def pull_node(viewer: Viewer, pull: PullRequest) -> Json:
    viewer.caller.require(pull.repository, "pull_requests=read")
    head = pull.head_repository
    return {
        **issue_node(viewer, pull),
        "__typename": "PullRequest",
        "fullDatabaseId": str(pull.id),
        "state": _state(pull),
        "isDraft": pull.draft,
        "merged": pull.merged_at is not None,
        "createdAt": pull.created_at,
        "updatedAt": pull.updated_at,
        "closedAt": pull.closed_at,
        "mergedAt": pull.merged_at,
        "author": actor_node(pull.author),
        "isCrossRepository": pull.head_repository is not pull.repository,
        "headRefName": pull.head_branch,
        "headRefOid": pull.head_sha,
        "headRef": lambda _: _ref_node(viewer, head, pull.head_branch) if viewer.caller.sees(head) else None,
        "headRepository": lambda _: repository_node(viewer, head) if viewer.caller.sees(head) else None,
        "baseRefName": pull.base_branch,
        "baseRefOid": pull.base_sha,
        "baseRef": lambda _: _ref_node(viewer, pull.repository, pull.base_branch),
        "mergeable": lambda _: {True: "MERGEABLE", False: "CONFLICTING", None: "UNKNOWN"}[is_mergeable(pull)],
        "mergeStateStatus": lambda _: merge_state(pull),
        "labels": partial(connection, pull.labels, label_node),
        "timelineItems": partial(connection, pull.labeled_events, _labeled_event_node),
        "comments": partial(connection, pull.comments, partial(issue_comment_node, viewer)),
        "closingIssuesReferences": partial(_closing_issues, viewer, pull),
        "commits": partial(_commits, viewer, pull),
        "reviews": partial(_reviews, viewer, pull),
        "reviewThreads": partial(_threads, viewer, pull),
    }


def _state(pull: PullRequest) -> str:
    return "MERGED" if pull.merged_at else pull.state.upper()


def _ref_node(viewer: Viewer, repository: Repository, branch: str) -> Json | None:
    sha = repository.git.branch(branch)
    return {"name": branch, "target": commit_node(viewer, repository, sha)} if sha else None


def _labeled_event_node(event: LabeledEvent) -> Json:
    return {
        "__typename": "LabeledEvent",
        "id": event.node_id,
        "createdAt": event.created_at,
        "actor": actor_node(event.actor),
        "label": label_node(event.label),
    }


def _pulls(viewer: Viewer, repository: Repository, arguments: Json) -> Json:
    viewer.caller.require(repository, "pull_requests=read")
    order = arguments.get("orderBy") or {"field": "CREATED_AT", "direction": "ASC"}
    pulls = [
        pull
        for pull in repository.pulls
        if _state(pull) in (arguments.get("states") or [_state(pull)])
        and arguments.get("headRefName") in (None, pull.head_branch)
        and arguments.get("baseRefName") in (None, pull.base_branch)
    ]

    def key(pull: PullRequest) -> str:
        return (pull.updated_at if order["field"] == "UPDATED_AT" else pull.created_at) + by_id(pull)

    return connection(pulls, partial(pull_node, viewer), arguments, key, order["direction"] == "DESC")


def _closing_issues(viewer: Viewer, pull: PullRequest, arguments: Json) -> Json:
    # GitHub reads the keywords only in a pull request to the default branch.
    text = (pull.body or "") if pull.base_branch == pull.repository.default_branch else ""
    issues = set()
    for full_name, number in _CLOSING_REFERENCE.findall(text):
        repository = viewer.world.repository(full_name) if full_name else pull.repository
        issue = repository.issues.get(int(number)) if repository else None
        if issue and not isinstance(issue, PullRequest) and viewer.caller.may(issue.repository, "issues=read"):
            issues.add(issue)
    return connection(issues, partial(issue_node, viewer), arguments)


def _commits(viewer: Viewer, pull: PullRequest, arguments: Json) -> Json:
    def shape(entry: tuple[int, str]) -> Json:
        return {"commit": commit_node(viewer, pull.repository, entry[1])}

    return connection(enumerate(pull.commits), shape, arguments, key=lambda entry: f"{entry[0]:020}")


def _reviews(viewer: Viewer, pull: PullRequest, arguments: Json) -> Json:
    reviews = [
        review
        for review in pull.reviews
        if review.is_visible_to(viewer.account) and review.state in (arguments.get("states") or [review.state])
    ]
    return connection(reviews, partial(review_node, viewer), arguments)


def _threads(viewer: Viewer, pull: PullRequest, arguments: Json) -> Json:
    threads = [thread for thread in pull.threads if thread.comments_visible_to(viewer.account)]
    return connection(threads, partial(thread_node, viewer), arguments)
