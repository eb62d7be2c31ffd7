"""Reads pull requests through GraphQL, by the repository's node id, which survives a rename."""

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from headway.github.app import InstallationClient
from headway.github.documents import document
from headway.model.change import LinkedIssue, Purpose
from headway.model.events import RepositoryRef
from headway.model.snapshot import (
    REVIEW_LABEL,
    Account,
    Branch,
    Comment,
    Glance,
    Labelling,
    Snapshot,
    Survey,
    Thread,
)

Json = dict[str, Any]


def read_survey(client: InstallationClient, repository: RepositoryRef) -> Survey:
    home = client.graphql(document("Survey"), id=repository.node_id, label=REVIEW_LABEL)["node"]
    pulls = _all(client, home["page"], "Survey", id=repository.node_id, label=REVIEW_LABEL)
    return Survey(home["nameWithOwner"], _default_branch(home), bool(home["label"]), tuple(map(_glance, pulls)))


def read_snapshot(client: InstallationClient, repository: RepositoryRef, number: int) -> Snapshot:
    home = client.graphql(document("Snapshot"), id=repository.node_id, number=number)["node"]
    pull = home["pullRequest"]
    glance = _glance(pull)
    # Another repository's issue may be private, and a review of this one could repeat it in public.
    issues = tuple(
        LinkedIssue(issue["number"], issue["title"], issue["body"])
        for issue in _nodes(pull["closingIssuesReferences"])
        if issue["repository"]["databaseId"] == repository.id
    )
    labellings = [
        Labelling(event["id"], _account(event["actor"]))
        for event in _nodes(pull["timelineItems"])
        if _is_review_label(event["label"])
    ]
    threads = _all(client, pull["reviewThreads"], "MoreThreads", id=pull["id"])
    return Snapshot(
        glance=glance,
        full_name=home["nameWithOwner"],
        default_branch=_default_branch(home) or glance.base,
        url=pull["url"],
        author=_account(pull["author"]),
        is_open=pull["state"] == "OPEN",
        is_merged=pull["state"] == "MERGED",
        is_draft=pull["isDraft"],
        purpose=Purpose(pull["title"], pull["body"], issues),
        labelling=labellings[-1] if labellings and glance.is_labelled else None,
        comments=tuple(map(_comment, _all(client, pull["comments"], "MoreRemarks", id=pull["id"]))),
        threads=tuple(thread for node in threads if (thread := _thread(client, node)).comments),
    )


def _all(client: InstallationClient, page: Json, operation: str, **variables: Any) -> Iterator[Json]:
    """The nodes of a first page and of those after it."""
    while True:
        yield from _nodes(page)
        if not page["pageInfo"]["hasNextPage"]:
            return
        page = client.graphql(document(operation), after=page["pageInfo"]["endCursor"], **variables)["node"]["page"]


def _nodes(connection: Json | None) -> list[Json]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def _default_branch(home: Json) -> Branch | None:
    branch = home["defaultBranchRef"]
    return Branch(branch["name"], branch["target"]["oid"]) if branch else None


def _is_review_label(label: Json) -> bool:
    return str(label["name"]).casefold() == REVIEW_LABEL


def _glance(pull: Json) -> Glance:
    # `baseRefOid` is not the branch's tip, and serves only once the branch is deleted.
    tip = pull["baseRef"]["target"]["oid"] if pull["baseRef"] else pull["baseRefOid"]
    watched = (
        "updatedAt",
        "isDraft",
        "headRefOid",
        "baseRefName",
        "labels",
        "commentCount",
        "reviewCount",
        "resolutions",
    )
    return Glance(
        number=pull["number"],
        head=pull["headRefOid"],
        base=Branch(pull["baseRefName"], tip),
        is_labelled=any(map(_is_review_label, _nodes(pull["labels"]))),
        updated_at=timestamp(pull["updatedAt"]),
        fingerprint=hashlib.sha256(json.dumps([pull[key] for key in watched]).encode()).hexdigest()[:16],
    )


def _thread(client: InstallationClient, node: Json) -> Thread:
    comments = _all(client, node["comments"], "MoreThreadComments", id=node["id"])
    return Thread(
        id=node["id"],
        comments=tuple(_comment(comment) for comment in comments if comment["state"] != "PENDING"),
        is_resolved=node["isResolved"],
        is_outdated=node["isOutdated"],
        path=node["path"],
        line=node["line"],
    )


def _comment(node: Json) -> Comment:
    return Comment(
        id=int(node["fullDatabaseId"]),
        author=_account(node["author"]),
        body=node["body"],
        created_at=timestamp(node["createdAt"]),
        url=node["url"],
        is_own=node["viewerDidAuthor"],
        edited_by_other=node["editor"] not in (None, node["author"]),
    )


def _account(actor: Json | None) -> Account:
    if actor is None:
        return Account("ghost")
    return Account(f"{actor['login']}[bot]" if actor["__typename"] == "Bot" else actor["login"])


def timestamp(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
