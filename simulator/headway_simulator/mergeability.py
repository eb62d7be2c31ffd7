"""Whether a pull request could be merged, and how its checks stand."""

from headway_simulator.branch_rules import is_behind, violations, worst_state
from headway_simulator.model.checks import latest_runs
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository


def is_mergeable(pull: PullRequest) -> bool | None:
    if pull.state != "open" or not pull.repository.mergeability_known:
        return None
    return pull.repository.git.merges_cleanly(pull.base_tip, pull.head_sha)


def merge_state(pull: PullRequest) -> str:
    """The same for every viewer, also for one who may bypass the rules."""
    repository, head = pull.repository, pull.head_sha
    mergeable = is_mergeable(pull)
    if not mergeable:
        return "UNKNOWN" if mergeable is None else "DIRTY"
    if is_behind(pull, head, pull.rules):
        return "BEHIND"
    if any(violations(pull, head, pull.rules)):
        return "BLOCKED"
    held = any(suite.held_workflow for suite in repository.suites.get(head, []))
    return "CLEAN" if not held and rollup_state(repository, head) in (None, "SUCCESS") else "UNSTABLE"


def rollup_state(repository: Repository, sha: str) -> str | None:
    """None when the commit has neither check runs nor statuses."""
    states = {status.state.upper() for status in repository.latest_statuses(sha)}
    return worst_state(states | {run.state for run in latest_runs(repository.check_runs(sha))})
