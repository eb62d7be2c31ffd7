"""Writes trees and commits straight into a bare repository."""

import tempfile
from collections.abc import Mapping, Sequence

from headway_simulator.git.bare import NO_COMMIT, BareRepository

Identity = Mapping[str, str]  # name and email


def write_commit(
    git: BareRepository, tree: str, parents: Sequence[str], message: str, author: Identity, committer: Identity
) -> str:
    date = f"{git.next_commit_time()} +0000"
    environment = {
        f"GIT_{role}_{key.upper()}": value
        for role, identity in (("AUTHOR", author), ("COMMITTER", committer))
        for key, value in {**identity, "date": date}.items()
    }
    options = [word for parent in parents for word in ("-p", parent)]
    text = message.replace("\0", "").strip() + "\n"
    return git.output("commit-tree", tree, *options, text=text, environment=environment)


def write_tree(git: BareRepository, start: str | None, files: Mapping[str, str | None]) -> str:
    """The tree of `start` with these files changed. None deletes one."""

    def entry(path: str, text: str | None) -> str:
        blob = f"0 {NO_COMMIT}" if text is None else f"100644 {git.output('hash-object', '-w', '--stdin', text=text)}"
        return f"{blob}\t{path}\0"

    entries = "".join(entry(path, text) for path, text in files.items())
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git.output("read-tree", start or "--empty", environment=index)
        git.output("update-index", "-z", "--index-info", text=entries, environment=index)
        return git.output("write-tree", environment=index)


def replay(git: BareRepository, onto: str, head: str, committer: Identity) -> str | None:
    """Rebase, leaving out merges and commits that change nothing. None on a conflict."""
    [start] = git.log("-1", onto)
    tip, tree = start.sha, start.tree
    for commit in git.log("--no-merges", "--topo-order", head, f"^{onto}"):
        # Before 2.40, merge-tree cannot be told the merge base. A sibling of the commit forces it.
        sibling = write_commit(git, tree, commit.parents, "sibling", committer, committer)
        picked = git.merged_tree(sibling, commit.sha)
        if picked is None:
            return None
        if picked != tree:
            tip, tree = write_commit(git, picked, [tip], commit.message, commit.author, committer), picked
    return tip
