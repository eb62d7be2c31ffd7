"""Merge queues: each entry gets a commit on top of the one before it, and lands once that commit passes."""

from headway_simulator.branch_rules import check_state, required_checks, uses_merge_queue, violations
from headway_simulator.errors import Refusal
from headway_simulator.events import emit, emit_pull
from headway_simulator.git.bare import NO_COMMIT
from headway_simulator.merging import land
from headway_simulator.model.accounts import Account
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.queue_entries import MergeGroup, QueueEntry
from headway_simulator.pushes import catch_up_head, move_branch
from headway_simulator.shapes.repositories import simple_commit_json
from headway_simulator.web_commits import build_merge
from headway_simulator.world import World


def enqueue(world: World, pull: PullRequest, enqueuer: Account, expected_head: str | None) -> QueueEntry:
    """The entry has no commit until `advance_queues`, as GitHub builds it after it has answered."""
    if problem := _why_not_queueable(world, pull, expected_head):
        raise Refusal(422, f"Pull request {problem}")
    entry = QueueEntry(pull=pull, enqueuer=enqueuer, base_branch=pull.base_branch, head_sha=pull.pushed_sha)
    world.queue_entries.append(entry)
    emit_pull(world, "enqueued", pull, enqueuer)
    return entry


def entry_state(entry: QueueEntry) -> str:
    if entry.group is None:
        return "QUEUED"
    repository, sha = entry.pull.repository, entry.group.head_sha
    states = {check_state(repository, sha, check) for check in required_checks(entry.pull.rules)}
    if states & {"FAILURE", "ERROR"}:
        return "UNMERGEABLE"
    return "MERGEABLE" if states <= {"SUCCESS"} else "AWAITING_CHECKS"


def advance_queues(world: World) -> None:
    """Call after anything that may have changed a pull request, a branch or a check."""
    while any(_advance(world, entry) for entry in world.queue_entries):
        continue  # Each step can change what the others stand on, so start again from the front.


def _why_not_queueable(world: World, pull: PullRequest, expected_head: str | None) -> str | None:
    if pull.state != "open":
        return "is closed"
    if not uses_merge_queue(pull.rules):
        return f"cannot be queued: no merge queue is enabled for {pull.base_branch}"
    if expected_head not in (None, catch_up_head(pull)):
        return "head has changed, and does not match the expected head oid"
    if world.queue_entry(pull):
        return "is already in the queue"
    if pull.draft:
        return "is in draft"
    if not pull.repository.git.merges_cleanly(pull.base_tip, pull.pushed_sha):
        return "has merge conflicts"
    return " ".join(violations(pull, pull.pushed_sha, pull.rules)) or None


def _advance(world: World, entry: QueueEntry) -> bool:
    """Take the entry's next step, if it has one. Those before it have none, so each has its commit."""
    if reason := _reason_to_leave(entry):
        _remove(world, entry, reason)
        return True
    ahead = world.entries_ahead_of(entry)
    onto = ahead[-1].group.head_sha if ahead and ahead[-1].group else entry.pull.base_tip
    if entry.group is None or entry.group.base_sha != onto:
        _destroy_group(world, entry, "invalidated")
        _build_group(world, entry, onto)
        return True
    state = entry_state(entry)
    if state == "UNMERGEABLE":
        _remove(world, entry, "CI_FAILURE")
        return True
    if state == "MERGEABLE" and not ahead and land(world, entry.pull, onto, entry.group.head_sha, entry.enqueuer):
        _remove(world, entry, "MERGE")
        return True
    return False


def _reason_to_leave(entry: QueueEntry) -> str | None:
    pull = entry.pull
    if pull.merged_at:
        return "ALREADY_MERGED"
    if pull.state != "open" or pull.draft or pull.base_branch != entry.base_branch:
        return "MANUAL"
    if pull.pushed_sha != entry.head_sha:
        return "UNKNOWN_REMOVAL_REASON"
    return None if uses_merge_queue(pull.rules) else "QUEUE_CLEARED"


def _build_group(world: World, entry: QueueEntry, onto: str) -> None:
    pull = entry.pull
    method = next(rule.merge_methods[0] for rule in pull.rules if rule.merge_queue)
    sha = build_merge(world, pull, onto, method, entry.enqueuer)
    if sha is None:
        _remove(world, entry, "MERGE_CONFLICT")
        return
    branch = f"gh-readonly-queue/{entry.base_branch}/pr-{pull.number}-{onto}"
    entry.group = MergeGroup(branch, onto, sha)
    move_branch(world, pull.repository, _queue_bot(world), branch, pull.repository.git.branch(branch), sha)
    _announce(world, entry, entry.group, action="checks_requested")


def _remove(world: World, entry: QueueEntry, reason: str) -> None:
    world.queue_entries.remove(entry)
    emit_pull(world, "dequeued", entry.pull, _queue_bot(world), reason=reason)
    _destroy_group(world, entry, "merged" if reason == "MERGE" else "dequeued")


def _destroy_group(world: World, entry: QueueEntry, reason: str) -> None:
    group, entry.group = entry.group, None
    if group:
        move_branch(world, entry.pull.repository, _queue_bot(world), group.branch, group.head_sha, NO_COMMIT)
        _announce(world, entry, group, action="destroyed", reason=reason)


def _announce(world: World, entry: QueueEntry, group: MergeGroup, **about: str) -> None:
    def details() -> Json:
        commit = entry.pull.repository.git.commit(group.head_sha)
        assert commit
        shape = {
            "head_sha": group.head_sha,
            "head_ref": f"refs/heads/{group.branch}",
            "base_sha": group.base_sha,
            "base_ref": f"refs/heads/{entry.base_branch}",
            "head_commit": simple_commit_json(commit),
        }
        return {**about, "merge_group": shape}

    emit(world, "merge_group", entry.pull.repository, _queue_bot(world), details)


def _queue_bot(world: World) -> Account:
    return world.ensure_account("github-merge-queue[bot]", "Bot")
