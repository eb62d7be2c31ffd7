"""Whether a pull request could be merged, and how its checks stand."""

from headway_simulator.model.checks import PASSING, latest_runs
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository


def is_mergeable(pull: PullRequest) -> bool | None:
    if pull.state != "open" or not pull.repository.mergeability_known:
        return None
    return pull.repository.git.merges_cleanly(pull.base_tip, pull.head_sha)


def merge_state(pull: PullRequest) -> str:
    mergeable = is_mergeable(pull)
    if not mergeable:
        return "UNKNOWN" if mergeable is None else "DIRTY"
    if pull.repository.require_up_to_date and pull.merge_base() != pull.base_tip:
        return "BEHIND"
    return "CLEAN" if rollup_state(pull.repository, pull.head_sha) in (None, "SUCCESS") else "UNSTABLE"


def rollup_state(repository: Repository, sha: str) -> str | None:
    """None when the commit has neither check runs nor statuses."""
    states = {status.state.upper() for status in repository.latest_statuses(sha)}
    for run in latest_runs(repository.check_runs(sha)):
        states.add("PENDING" if run.conclusion is None else "SUCCESS" if run.conclusion in PASSING else "FAILURE")
    return next((state for state in ("FAILURE", "ERROR", "PENDING", "SUCCESS") if state in states), None)
