"""Repositories and commits."""

from headway_simulator.git.bare import Commit
from headway_simulator.model.accounts import Account
from headway_simulator.model.nodes import Json
from headway_simulator.model.repositories import Repository
from headway_simulator.shapes.accounts import user_json

MERGE_SETTINGS = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}

_PLAIN_LINKS = (
    *("contributors", "deployments", "downloads", "events", "forks", "hooks", "languages", "merges"),
    *("stargazers", "subscribers", "subscription", "tags", "teams"),
)
_LINKS = {
    **{f"{name}_url": name for name in _PLAIN_LINKS},
    "archive_url": "{archive_format}{/ref}",
    "assignees_url": "assignees{/user}",
    "blobs_url": "git/blobs{/sha}",
    "branches_url": "branches{/branch}",
    "collaborators_url": "collaborators{/collaborator}",
    "comments_url": "comments{/number}",
    "commits_url": "commits{/sha}",
    "compare_url": "compare/{base}...{head}",
    "contents_url": "contents/{+path}",
    "git_commits_url": "git/commits{/sha}",
    "git_refs_url": "git/refs{/sha}",
    "git_tags_url": "git/tags{/sha}",
    "issue_comment_url": "issues/comments{/number}",
    "issue_events_url": "issues/events{/number}",
    "issues_url": "issues{/number}",
    "keys_url": "keys{/key_id}",
    "labels_url": "labels{/name}",
    "milestones_url": "milestones{/number}",
    "notifications_url": "notifications{?since,all,participating}",
    "pulls_url": "pulls{/number}",
    "releases_url": "releases{/id}",
    "statuses_url": "statuses/{sha}",
    "trees_url": "git/trees{/sha}",
}
_NOT_MODELLED = {
    **dict.fromkeys(("description", "homepage", "language", "license", "mirror_url")),
    **dict.fromkeys(("forks", "forks_count", "open_issues", "open_issues_count", "size"), 0),
    **dict.fromkeys(("stargazers_count", "watchers", "watchers_count"), 0),
    **dict.fromkeys(("disabled", "has_discussions", "has_downloads", "has_pages"), False),
    **dict.fromkeys(("has_projects", "has_wiki", "is_template"), False),
    "has_issues": True,
}


def repository_name_json(repository: Repository) -> Json:
    return {
        "id": repository.id,
        "node_id": repository.node_id,
        "name": repository.name,
        "full_name": repository.full_name,
        "private": repository.private,
    }


def repository_json(repository: Repository) -> Json:
    url, html_url = repository.url, repository.html_url
    return {
        **repository_name_json(repository),
        "owner": user_json(repository.owner),
        "fork": repository.parent is not None,
        "default_branch": repository.default_branch,
        "visibility": "private" if repository.private else "public",
        "archived": repository.archived,
        "topics": [],
        "url": url,
        "html_url": html_url,
        "clone_url": f"{html_url}.git",
        "git_url": f"git://127.0.0.1/{repository.full_name}.git",
        "ssh_url": f"git@127.0.0.1:{repository.full_name}.git",
        "svn_url": html_url,
        "created_at": repository.created_at,
        "updated_at": repository.updated_at,
        "pushed_at": repository.pushed_at,
        **{name: f"{url}/{path}" for name, path in _LINKS.items()},
        **_NOT_MODELLED,
    }


def full_repository_json(repository: Repository) -> Json:
    parent = {"parent": repository_json(repository.parent)} if repository.parent else {}
    return {
        **repository_json(repository),
        **parent,
        **{setting: method in repository.merge_methods for method, setting in MERGE_SETTINGS.items()},
        "delete_branch_on_merge": repository.delete_branch_on_merge,
        "network_count": 0,
        "subscribers_count": 0,
    }


def author_association(repository: Repository, author: Account) -> str:
    """A relationship, not rights: a collaborator who may only read is a COLLABORATOR too."""
    if author is repository.owner:
        return "OWNER"
    return "COLLABORATOR" if author.login in repository.collaborators else "NONE"


def simple_commit_json(commit: Commit) -> Json:
    return {
        "id": commit.sha,
        "tree_id": commit.tree,
        "message": commit.message,
        "timestamp": commit.date,
        "author": commit.author,
        "committer": commit.committer,
    }


def push_commit_json(repository: Repository, commit: Commit) -> Json:
    return {
        **simple_commit_json(commit),
        "distinct": True,
        "url": f"{repository.html_url}/commit/{commit.sha}",
    }


def commit_json(repository: Repository, commit: Commit) -> Json:
    def link(sha: str) -> Json:
        return {
            "sha": sha,
            "url": f"{repository.url}/commits/{sha}",
            "html_url": f"{repository.html_url}/commit/{sha}",
        }

    unsigned = {
        "verified": False,
        "reason": "unsigned",
        "signature": None,
        "payload": None,
        "verified_at": None,
    }
    return {
        **link(commit.sha),
        "node_id": f"C_{commit.sha}",
        "comments_url": f"{repository.url}/commits/{commit.sha}/comments",
        "author": None,
        "committer": None,
        "parents": [link(parent) for parent in commit.parents],
        "commit": {
            "author": {**commit.author, "date": commit.date},
            "committer": {**commit.committer, "date": commit.date},
            "message": commit.message,
            "tree": {"sha": commit.tree, "url": f"{repository.url}/git/trees/{commit.tree}"},
            "url": f"{repository.url}/git/commits/{commit.sha}",
            "comment_count": 0,
            "verification": unsigned,
        },
    }
