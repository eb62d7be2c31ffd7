"""What follows from a push: events, check suites, and pull requests that move, merge or close."""

from headway_simulator.anchors import follow_threads
from headway_simulator.events import emit, emit_pull
from headway_simulator.git.bare import NO_COMMIT
from headway_simulator.model.accounts import Account
from headway_simulator.model.nodes import Json, timestamp
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository
from headway_simulator.shapes.checks import check_suite_json
from headway_simulator.shapes.repositories import push_commit_json
from headway_simulator.world import World

MAX_COMMITS_IN_EVENT = 2048


def move_branch(world: World, repository: Repository, pusher: Account, branch: str, old: str | None, new: str) -> bool:
    """A push that GitHub makes itself. False if the branch is no longer at `old`."""
    ref, old = f"refs/heads/{branch}", old or NO_COMMIT
    moved = repository.git.swap_ref(ref, old, new)
    if moved:
        record_push(world, repository, pusher, ref, old, new)
    return moved


def record_push(world: World, repository: Repository, pusher: Account, ref: str, old: str, new: str) -> None:
    repository.pushed_at = timestamp()
    emit(world, "push", repository, pusher, lambda: _push_details(repository, pusher, ref, old, new))
    if not ref.startswith("refs/heads/"):
        return
    branch = ref.removeprefix("refs/heads/")
    if new != NO_COMMIT:
        _open_suites(world, repository, pusher, branch, new)
    for pull in open_pulls_from(repository, branch):
        if new == NO_COMMIT:
            close_pull(world, pull, pusher)
        else:
            before = old if pull.pushed_sha == new else pull.pushed_sha
            move_head(pull, new)
            emit_pull(world, "synchronize", pull, pusher, before=before, after=new)
    for pull in repository.open_pulls:
        if pull.base_branch == branch:
            _follow_base(world, pull, pusher, old, new)


def move_head(pull: PullRequest, sha: str) -> None:
    pull.repository.git.copy_commit_from(pull.head_repository.git, sha)
    pull.pushed_sha = sha
    if not pull.trailing:
        show_pushed_head(pull)


def catch_up_head(pull: PullRequest) -> str:
    """The branch's real tip. Git moves it a moment before the push is recorded."""
    tip = pull.head_repository.git.branch(pull.head_branch)
    if tip and tip != pull.pushed_sha:
        move_head(pull, tip)
    return pull.pushed_sha


def show_pushed_head(pull: PullRequest) -> None:
    ref = f"refs/pull/{pull.number}/head"
    if pull.repository.git.ref(ref) != pull.pushed_sha:
        pull.repository.git.set_ref(ref, pull.pushed_sha)
        pull.head_sha, pull.base_sha = pull.pushed_sha, pull.base_tip
        pull.touch()
        follow_threads(pull)


def close_pull(world: World, pull: PullRequest, sender: Account, merged_as: str | None = None) -> None:
    pull.touch()
    pull.state, pull.closed_at = "closed", pull.updated_at
    if merged_as:
        pull.merged_at, pull.merged_by, pull.merge_commit_sha = pull.closed_at, sender, merged_as
    emit_pull(world, "closed", pull, sender)


def open_pulls_from(repository: Repository, branch: str) -> list[PullRequest]:
    targets = [repository, repository.parent] if repository.parent else [repository]
    pulls = [pull for target in targets for pull in target.open_pulls]
    return [pull for pull in pulls if pull.head_repository is repository and pull.head_branch == branch]


def _follow_base(world: World, pull: PullRequest, pusher: Account, old: str, new: str) -> None:
    if new == NO_COMMIT:
        close_pull(world, pull, pusher)
    elif old != NO_COMMIT and pull.head_sha in pull.repository.git.commits_between(old, new):
        pull.base_sha = old
        close_pull(world, pull, pusher, merged_as=pull.head_sha)
    else:
        follow_threads(pull)


def _open_suites(world: World, repository: Repository, pusher: Account, branch: str, sha: str) -> None:
    for installation in world.installations_on(repository):
        has_suite = any(suite.app is installation.app for suite in repository.suites.get(sha, []))
        if installation.grants("checks", "write") and not has_suite:
            suite = world.ensure_suite(repository, installation.app, sha)
            suite.head_branch = branch
            details = {"action": "requested", "check_suite": check_suite_json(suite)}
            emit(world, "check_suite", repository, pusher, details.copy, only_to=installation.app)


def _push_details(repository: Repository, pusher: Account, ref: str, old: str, new: str) -> Json:
    git = repository.git
    created, deleted = old == NO_COMMIT, new == NO_COMMIT
    known = ["--not", f"--exclude={ref}", "--glob=refs/*"] if created else [f"^{old}"]
    commits = [] if deleted else git.log(f"-{MAX_COMMITS_IN_EVENT}", new, *known)
    head = None if deleted else git.commit(new)
    return {
        "ref": ref,
        "before": old,
        "after": new,
        "created": created,
        "deleted": deleted,
        "forced": not (created or deleted) and git.merge_base(old, new) != old,
        "base_ref": None,
        "compare": f"{repository.html_url}/compare/{old[:12]}...{new[:12]}",
        "commits": [push_commit_json(repository, commit) for commit in commits],
        "head_commit": push_commit_json(repository, head) if head else None,
        "pusher": {"name": pusher.login, "email": None},
    }
