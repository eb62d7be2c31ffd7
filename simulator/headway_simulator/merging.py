"""Lands a pull request on its base branch, whether directly or from a merge queue."""

from headway_simulator.anchors import follow_threads
from headway_simulator.events import emit_pull
from headway_simulator.git.bare import NO_COMMIT
from headway_simulator.model.accounts import Account
from headway_simulator.model.pulls import PullRequest
from headway_simulator.pushes import close_pull, move_branch, open_pulls_from, record_push, show_pushed_head
from headway_simulator.world import World


def land(world: World, pull: PullRequest, onto: str, sha: str, merger: Account) -> bool:
    """Move the base from `onto` to `sha`. False if a push moved it first."""
    repository, ref = pull.repository, f"refs/heads/{pull.base_branch}"
    if not repository.git.swap_ref(ref, onto, sha):
        return False
    show_pushed_head(pull)
    pull.base_sha = onto
    close_pull(world, pull, merger, merged_as=sha)
    if sha != onto:
        record_push(world, repository, merger, ref, onto, sha)
    if repository.delete_branch_on_merge and _head_is_spare(pull):
        _retarget_dependants(world, pull, merger)
        move_branch(world, repository, merger, pull.head_branch, pull.pushed_sha, NO_COMMIT)
    return True


def _head_is_spare(pull: PullRequest) -> bool:
    repository, branch = pull.repository, pull.head_branch
    kept = branch == repository.default_branch or repository.rules_on(branch) or open_pulls_from(repository, branch)
    return pull.head_repository is repository and not kept


def _retarget_dependants(world: World, merged: PullRequest, sender: Account) -> None:
    """Only GitHub's own deletion does this. One through the API or git closes them."""
    for pull in merged.repository.open_pulls:
        if pull.base_branch == merged.head_branch:
            changes = {"base": {"ref": {"from": pull.base_branch}, "sha": {"from": pull.base_sha}}}
            pull.base_branch = merged.base_branch
            pull.base_sha = pull.base_tip
            pull.touch()
            follow_threads(pull)
            emit_pull(world, "edited", pull, sender, changes=changes)
