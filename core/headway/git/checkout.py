"""Writes a commit's files to a folder, for a reviewer that is a program."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from headway.git.diff import changed_files
from headway.git.repository import Repository


def check_out(
    repository: Repository, commit: str, into: Path, *, trusted: str, is_configuration: Callable[[str], bool]
) -> None:
    """Files that tools would obey are as the `trusted` commit has them, or absent if it has none."""
    replacements = "".join(
        f"{file.new_mode} {file.new_blob}\t{file.path}\0"  # mode 0 removes the entry
        for file in changed_files(repository, commit, trusted, renames=False)
        if is_configuration(file.path)
    )
    into.mkdir(parents=True)
    with TemporaryDirectory() as scratch:
        env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": str(into)}
        repository.git("read-tree", commit, env=env)
        if replacements:
            repository.git("update-index", "-z", "--index-info", stdin=replacements.encode(), env=env)
        # A symlink becomes a small file that names its target, so nothing outside can be reached.
        repository.git("-c", "core.symlinks=false", "checkout-index", "--all", env=env)
