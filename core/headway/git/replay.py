"""Applies an earlier change to another base, to tell what its author has done since.

Patch ids and diff text call some different changes equal. A three-way merge and a comparison of trees does not.
"""

from dataclasses import dataclass

from headway.git.repository import GitError, Repository, decode_path
from headway.model.change import Change

# Fixed, so that replaying twice writes nothing new.
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Headway"), ("EMAIL", "headway@localhost"), ("DATE", "2000-01-01T00:00:00Z"))
}


@dataclass(frozen=True)
class Replayed:
    tree: str
    conflicts: frozenset[str]
    is_clean: bool


def replay(repository: Repository, earlier: Change, base: str) -> Replayed | None:
    """None if the earlier commits are gone, or git is older than 2.38."""

    def commit_of(revision: str, *parent: str) -> str:
        return (
            repository.git("commit-tree", "-m", "replay", *parent, f"{revision}^{{tree}}", env=_IDENTITY)
            .decode()
            .strip()
        )

    try:
        if base == earlier.merge_base:
            return Replayed(repository.git("rev-parse", f"{earlier.head}^{{tree}}").decode().strip(), frozenset(), True)
        # `merge-tree --merge-base` needs git 2.40, so make a history in which git finds that base itself.
        root = commit_of(earlier.merge_base)
        sides = commit_of(base, "-p", root), commit_of(earlier.head, "-p", root)
        merged = repository.run(
            "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides, accept=(0, 1)
        )
    except GitError:
        return None
    tree, *conflicts = merged.stdout.split(b"\0")
    if not tree:  # a missing object exits with 1 too
        return None
    return Replayed(tree.decode(), frozenset(map(decode_path, filter(None, conflicts))), is_clean=merged.status == 0)


def is_same_change(repository: Repository, earlier: Change, change: Change, base_tip: str) -> bool:
    if repository.git("merge-base", "--all", base_tip, change.head).decode().split() != [change.merge_base]:
        return False
    replayed = replay(repository, earlier, change.merge_base)
    return replayed is not None and replayed.is_clean and replayed.tree == change.head_tree
