"""Reads what decides a merge: the branch's rules, its queue, and who made the commits."""

from typing import Any

from headway.github.app import FORBIDDEN, InstallationClient
from headway.github.documents import document
from headway.model.events import RepositoryRef
from headway.model.merging import MergeMethod
from headway.model.snapshot import BranchRules, QueueEntry

Json = dict[str, Any]

_METHODS: tuple[MergeMethod, ...] = ("merge", "squash", "rebase")
_SETTINGS = ("mergeCommitAllowed", "squashMergeAllowed", "rebaseMergeAllowed")


def branch_rules(home: Json, pull: Json) -> BranchRules | None:
    """Classic protection and rulesets both apply. None unless both were read whole."""
    branch = pull["protection"]
    if not branch or FORBIDDEN in branch or (branch["rules"] and branch["rules"]["pageInfo"]["hasNextPage"]):
        return None
    classic = branch["refUpdateRule"] or {}
    rules = [rule for rule in (branch["rules"] or {}).get("nodes") or () if rule]
    checks: list[tuple[str, int | None]] = [(name, None) for name in classic.get("requiredStatusCheckContexts") or ()]
    approvals = classic.get("requiredApprovingReviewCount") or 0
    requires_resolution = bool(classic.get("requiresConversationResolution"))
    methods = [method for method, setting in zip(_METHODS, _SETTINGS, strict=True) if home[setting]]
    for rule in rules:
        parameters = rule["parameters"] or {}
        checks += [(one["context"], one["integrationId"]) for one in parameters.get("requiredStatusChecks", ())]
        approvals = max(approvals, parameters.get("requiredApprovingReviewCount", 0))
        requires_resolution |= parameters.get("requiredReviewThreadResolution", False)
        allowed = (
            ["SQUASH", "REBASE"] if rule["type"] == "REQUIRED_LINEAR_HISTORY" else parameters.get("allowedMergeMethods")
        )
        methods = [method for method in methods if not allowed or method.upper() in allowed]
    return BranchRules(tuple(checks), approvals, requires_resolution, pull["isMergeQueueEnabled"], tuple(methods))


def read_queue(client: InstallationClient, repository: RepositoryRef, branch: str) -> list[QueueEntry]:
    """In order. GitHub builds at most 100 groups at once."""
    queue = client.graphql(document("Queue"), id=repository.node_id, branch=branch)["node"]["mergeQueue"]
    nodes = sorted(filter(None, queue["entries"]["nodes"] if queue else ()), key=lambda node: node["position"])
    return [
        QueueEntry(
            node["pullRequest"]["number"], node["pullRequest"]["headRefOid"], (node["headCommit"] or {}).get("oid")
        )
        for node in nodes
    ]


def are_commits_by(client: InstallationClient, pull_id: str, head: str, login: str) -> bool:
    """Anyone can put any author on a commit, so only one that GitHub made and signed for that account counts."""
    commits = client.graphql(document("Authorship"), id=pull_id)["node"]["commits"]
    listed = [node["commit"] for node in commits["nodes"]]

    def is_own(commit: Json) -> bool:
        author, signature = (commit["author"] or {}).get("user") or {}, commit["signature"] or {}
        return author.get("login") == login and bool(signature.get("isValid") and signature.get("wasSignedByGitHub"))

    return (
        len(listed) == commits["totalCount"] and any(one["oid"] == head for one in listed) and all(map(is_own, listed))
    )
