"""Branches and their rules as GraphQL objects."""

from collections.abc import Iterator

from headway_simulator.graph.commits import commit_node
from headway_simulator.graph.connections import listed
from headway_simulator.graph.viewer import Viewer
from headway_simulator.model.nodes import Json
from headway_simulator.model.protection import MERGE_METHODS, Protection
from headway_simulator.model.repositories import Repository


def ref_node(viewer: Viewer, repository: Repository, branch: str) -> Json | None:
    sha = repository.git.branch(branch)
    if sha is None:
        return None
    protections = repository.rules_on(branch)
    rules = [rule for each in protections if each.ruleset for rule in _ruleset_rules(each)]
    return {
        "name": branch,
        "target": commit_node(viewer, repository, sha),
        "refUpdateRule": next((_classic_rule(each) for each in protections if not each.ruleset), None),
        "rules": lambda arguments: listed(rules, dict, arguments),
    }


def _classic_rule(protection: Protection) -> Json:
    """This view tells neither a check's App nor whether the head must be up to date."""
    return {
        "requiredStatusCheckContexts": [check.name for check in protection.required_checks],
        "requiredApprovingReviewCount": protection.required_approvals or None,
        "requiresConversationResolution": protection.resolve_conversations,
    }


def _ruleset_rules(ruleset: Protection) -> Iterator[Json]:
    yield {"type": "DELETION", "parameters": None}
    if ruleset.required_checks or ruleset.up_to_date:
        checks = [{"context": check.name, "integrationId": check.app_id} for check in ruleset.required_checks]
        parameters: Json = {
            "__typename": "RequiredStatusChecksParameters",
            "requiredStatusChecks": checks,
            "strictRequiredStatusChecksPolicy": ruleset.up_to_date,
        }
        yield {"type": "REQUIRED_STATUS_CHECKS", "parameters": parameters}
    if ruleset.required_approvals or ruleset.resolve_conversations or ruleset.merge_methods != MERGE_METHODS:
        parameters = {
            "__typename": "PullRequestParameters",
            "requiredApprovingReviewCount": ruleset.required_approvals,
            "requiredReviewThreadResolution": ruleset.resolve_conversations,
            "allowedMergeMethods": [method.upper() for method in ruleset.merge_methods],
        }
        yield {"type": "PULL_REQUEST", "parameters": parameters}
    if ruleset.merge_queue:
        parameters = {"__typename": "MergeQueueParameters", "mergeMethod": ruleset.merge_methods[0].upper()}
        yield {"type": "MERGE_QUEUE", "parameters": parameters}
