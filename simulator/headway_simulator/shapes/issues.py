"""Issues, labels, conversation comments and reactions."""

from collections.abc import Sequence
from urllib.parse import quote

from headway_simulator.model.issues import REACTIONS, Issue, IssueComment, Label, Post, Reaction
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest
from headway_simulator.shapes.accounts import app_json, user_json
from headway_simulator.shapes.repositories import author_association


def label_json(label: Label) -> Json:
    return {
        "id": label.id,
        "node_id": label.node_id,
        "url": f"{label.repository.url}/labels/{quote(label.name, safe=':')}",
        "name": label.name,
        "color": label.color,
        "description": label.description,
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }


def issue_basics_json(issue: Issue) -> Json:
    """What an issue and a pull request have in common."""
    return {
        "id": issue.id,
        "node_id": issue.node_id,
        "number": issue.number,
        "html_url": issue.html_url,
        "comments_url": f"{issue.issue_url}/comments",
        "title": issue.title,
        "body": issue.body or None,
        "state": issue.state,
        "user": user_json(issue.author),
        "author_association": author_association(issue.repository, issue.author),
        "labels": [label_json(label) for label in issue.labels],
        "locked": False,
        "assignees": [],
        **dict.fromkeys(("assignee", "milestone", "active_lock_reason")),
        "created_at": issue.created_at,
        "updated_at": issue.updated_at,
        "closed_at": issue.closed_at,
    }


def issue_json(issue: Issue) -> Json:
    shape = {
        **issue_basics_json(issue),
        "url": issue.issue_url,
        "repository_url": issue.repository.url,
        "labels_url": f"{issue.issue_url}/labels{{/name}}",
        "events_url": f"{issue.issue_url}/events",
        "comments": len(issue.comments),
        "reactions": reaction_counts_json(issue.issue_url, []),
    }
    if isinstance(issue, PullRequest):
        shape["draft"] = issue.draft
        shape["pull_request"] = {
            "url": issue.url,
            "html_url": issue.html_url,
            "diff_url": f"{issue.html_url}.diff",
            "patch_url": f"{issue.html_url}.patch",
            "merged_at": issue.merged_at,
        }
    return shape


def post_json(post: Post) -> Json:
    return {
        "id": post.id,
        "node_id": post.node_id,
        "body": post.body,
        "user": user_json(post.author),
        "author_association": author_association(post.repository, post.author),
    }


def issue_comment_json(comment: IssueComment) -> Json:
    url = f"{comment.repository.url}/issues/comments/{comment.id}"
    return {
        **post_json(comment),
        "url": url,
        "html_url": comment.html_url,
        "issue_url": comment.issue.issue_url,
        "created_at": comment.created_at,
        "updated_at": comment.updated_at,
        "performed_via_github_app": app_json(comment.app) if comment.app else None,
        "reactions": reaction_counts_json(url, comment.reactions),
    }


def reaction_counts_json(url: str, reactions: Sequence[Reaction]) -> Json:
    contents = [reaction.content for reaction in reactions]
    counts = {content: contents.count(content) for content in REACTIONS}
    return {"url": f"{url}/reactions", "total_count": len(contents), **counts}


def reaction_json(reaction: Reaction) -> Json:
    return {
        "id": reaction.id,
        "node_id": reaction.node_id,
        "user": user_json(reaction.author),
        "content": reaction.content,
        "created_at": reaction.created_at,
    }
