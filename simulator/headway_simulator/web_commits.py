"""The commits that GitHub itself makes: for a bot, and for each method of merging."""

from collections.abc import Mapping, Sequence

from headway_simulator.git.authoring import replay, write_commit, write_tree
from headway_simulator.model.accounts import Account
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository
from headway_simulator.pushes import move_branch
from headway_simulator.world import World

GITHUB = {"name": "GitHub", "email": "noreply@github.com"}


def commit_files(
    world: World,
    repository: Repository,
    author: Account,
    branch: str,
    files: Mapping[str, str | None],
    message: str,
    start: str | None,
) -> str:
    git = repository.git
    tip = git.branch(branch)
    parent = tip or git.branch(repository.default_branch)
    if start is not None:
        commit = git.commit(start)
        if commit is None:
            raise ValueError(f"{repository.full_name} has no commit or branch {start!r}")
        parent = commit.sha
    sha = _sign(world, repository, write_tree(git, parent, files), [parent] if parent else [], message, author)
    if not move_branch(world, repository, author, branch, tip, sha):
        raise ValueError(f"{branch!r} cannot be written")
    return sha


def build_merge(
    world: World,
    pull: PullRequest,
    onto: str,
    method: str,
    merger: Account,
    title: str | None = None,
    body: str | None = None,
) -> str | None:
    """What the base branch would become, with no ref moved yet. None on a conflict."""
    repository, git, head = pull.repository, pull.repository.git, pull.pushed_sha
    if method == "rebase":
        return replay(git, onto, head, _identity(merger))  # GitHub does not sign these.
    tree = git.merged_tree(onto, head)
    if tree is None:
        return None
    if method == "merge":
        source = f"{pull.head_repository.owner.login}/{pull.head_branch}"
        title = title or f"Merge pull request #{pull.number} from {source}"
        message = f"{title}\n\n{pull.title if body is None else body}"
        return _sign(world, repository, tree, [onto, head], message, merger)
    if body is None:
        body = "\n\n".join(f"* {commit.message}" for commit in git.log(head, f"^{onto}"))
    title = title or f"{pull.title} (#{pull.number})"
    return _sign(world, repository, tree, [onto], f"{title}\n\n{body}", pull.author)


def _sign(
    world: World, repository: Repository, tree: str, parents: Sequence[str], message: str, author: Account
) -> str:
    sha = write_commit(repository.git, tree, parents, message, _identity(author), GITHUB)
    world.signed_commits.add(sha)
    return sha


def _identity(account: Account) -> dict[str, str]:
    return {"name": account.login, "email": account.email}
