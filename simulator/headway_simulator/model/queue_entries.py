"""A pull request's place in a merge queue, and the commit that the queue builds for it."""

from dataclasses import dataclass

from headway_simulator.model.accounts import Account
from headway_simulator.model.pulls import PullRequest


@dataclass(frozen=True)
class MergeGroup:
    branch: str
    base_sha: str  # the group before it, or the tip of the base branch
    head_sha: str


@dataclass(eq=False, kw_only=True)
class QueueEntry:
    pull: PullRequest
    enqueuer: Account
    # Copies, by which a later push or retarget is noticed.
    base_branch: str
    head_sha: str
    group: MergeGroup | None = None
