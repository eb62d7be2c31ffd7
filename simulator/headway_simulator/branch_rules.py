"""Holds a pull request against the rules on its base branch."""

from collections.abc import Iterable, Iterator, Sequence

from headway_simulator.model.checks import latest_runs
from headway_simulator.model.protection import Protection, RequiredCheck
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository

_CHECK_PROBLEMS = {"FAILURE": "failing", "ERROR": "errored", "PENDING": "in progress", "EXPECTED": "expected"}


def violations(pull: PullRequest, head: str, rules: Sequence[Protection]) -> Iterator[str]:
    """Why the checks, reviews and conversations do not allow a merge yet."""
    for check in required_checks(rules):
        if problem := _CHECK_PROBLEMS.get(check_state(pull.repository, head, check)):
            yield f'Required status check "{check.name}" is {problem}.'
    decision = review_decision(pull, rules)
    if decision == "CHANGES_REQUESTED":
        yield "Changes were requested by reviewers with write access."
    elif decision == "REVIEW_REQUIRED":
        yield f"At least {_required_approvals(rules)} approving review is required by reviewers with write access."
    if any(rule.resolve_conversations for rule in rules) and _has_open_conversation(pull):
        yield "A conversation must be resolved before this pull request can be merged."


def is_behind(pull: PullRequest, head: str, rules: Sequence[Protection]) -> bool:
    """A merge queue brings the change up to date itself."""
    strict = any(rule.up_to_date for rule in rules) and not uses_merge_queue(rules)
    return strict and pull.merge_base(head) != pull.base_tip


def uses_merge_queue(rules: Iterable[Protection]) -> bool:
    return any(rule.merge_queue for rule in rules)


def required_checks(rules: Iterable[Protection]) -> list[RequiredCheck]:
    return list(dict.fromkeys(check for rule in rules for check in rule.required_checks))


def check_state(repository: Repository, sha: str, check: RequiredCheck) -> str:
    """The worst among the runs and the status of that name, which must all pass."""
    runs, statuses = latest_runs(repository.check_runs(sha)), repository.latest_statuses(sha)
    states = {run.state for run in runs if run.name == check.name and check.accepts(run.suite.app)}
    states |= {each.state.upper() for each in statuses if each.context == check.name and check.accepts(each.app)}
    return worst_state(states) or "EXPECTED"


def worst_state(states: set[str]) -> str | None:
    return next((state for state in ("FAILURE", "ERROR", "PENDING", "SUCCESS") if state in states), None)


def review_decision(pull: PullRequest, rules: Sequence[Protection]) -> str | None:
    """None where no approval is required, whatever the reviews say."""
    required = _required_approvals(rules)
    if not required:
        return None
    newest = {
        review.author: review.state
        for review in pull.reviews
        if review.state not in ("PENDING", "COMMENTED") and pull.repository.is_writer(review.author)
    }
    verdicts = list(newest.values())
    if "CHANGES_REQUESTED" in verdicts:
        return "CHANGES_REQUESTED"
    return "APPROVED" if verdicts.count("APPROVED") >= required else "REVIEW_REQUIRED"


def _required_approvals(rules: Iterable[Protection]) -> int:
    return max((rule.required_approvals for rule in rules), default=0)


def _has_open_conversation(pull: PullRequest) -> bool:
    return any(thread.resolved_by is None and thread.comments_visible_to(None) for thread in pull.threads)
