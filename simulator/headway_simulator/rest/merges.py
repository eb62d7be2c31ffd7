"""Merging a pull request."""

import re

from headway_simulator.branch_rules import is_behind, uses_merge_queue, violations
from headway_simulator.errors import Refusal
from headway_simulator.merging import land
from headway_simulator.model.nodes import Json
from headway_simulator.model.protection import MERGE_METHODS
from headway_simulator.model.pulls import PullRequest
from headway_simulator.pushes import catch_up_head
from headway_simulator.rest.routing import RepositoryCall, Routes
from headway_simulator.web_commits import build_merge

NOT_MERGEABLE = "Pull Request is not mergeable"
_METHOD_NAMES = {"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}

routes = Routes()


@routes.in_repository("PUT", "/pulls/<int:number>/merge", "contents=write", role="write")
def merge_pull(call: RepositoryCall, number: int) -> Json:
    pull = call.pull(number)
    method = call.body.optional("merge_method", str, among=MERGE_METHODS) or "merge"
    title, body = call.body.optional("commit_title", str), call.body.optional("commit_message", str)
    expected_head = call.body.optional("sha", str)
    if expected_head is not None and not re.fullmatch(r"[0-9a-f]{40}", expected_head):
        raise Refusal(422, "The sha parameter must be exactly 40 characters and contain only [0-9a-f].")
    if pull.state != "open":
        raise Refusal(405, NOT_MERGEABLE)
    if expected_head not in (None, catch_up_head(pull)):
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    onto = pull.base_tip
    _check_pull(pull, onto, method)
    _check_rules(call, pull, method)
    sha = build_merge(call.world, pull, onto, method, call.actor, title, body)
    if sha is None:
        raise Refusal(405, "This branch can't be rebased")
    if not land(call.world, pull, onto, sha, call.actor):
        raise Refusal(405, "Base branch was modified. Review and try the merge again.")
    return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}


def _check_pull(pull: PullRequest, onto: str, method: str) -> None:
    """What no one may bypass."""
    if pull.draft:
        raise Refusal(405, "Pull Request is still a draft")
    if method not in pull.repository.merge_methods:
        raise Refusal(405, f"{_METHOD_NAMES[method]} are not allowed on this repository.")
    if not pull.repository.git.merges_cleanly(onto, pull.pushed_sha):
        raise Refusal(405, NOT_MERGEABLE)


def _check_rules(call: RepositoryCall, pull: PullRequest, method: str) -> None:
    rules = [rule for rule in pull.rules if rule.binds(call.caller.app)]
    problems = list(violations(pull, pull.pushed_sha, rules))
    if is_behind(pull, pull.pushed_sha, rules):
        problems.append("Head branch is out of date.")
    if uses_merge_queue(rules):
        problems.append("Changes must be made through the merge queue")
    elif any(method not in rule.merge_methods for rule in rules):
        problems.append(f"{_METHOD_NAMES[method]} are not allowed on this branch.")
    if problems:
        heading = ["Repository rule violations found"] if any(rule.ruleset for rule in rules) else []
        raise Refusal(405, "\n\n".join([*heading, *problems]))
