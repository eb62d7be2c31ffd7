"""Is a rebased head the change that was approved? On real git."""

from types import SimpleNamespace

import pytest

from headway.git.replay import is_same_change
from headway.git.repository import Repository
from headway.model.change import Change
from headway_cli.demo.person import git

BLOCK = b"a\nb\nc\nd\ne\nf\ng\n"
BASE = {"code.py": b"if x:\n    one()\n", "twice": BLOCK + b"middle\n" + BLOCK, "shared": BLOCK * 3}


@pytest.fixture
def work(tmp_path):
    def commit(files, start=None):
        if start:
            git(tmp_path, "checkout", "--quiet", "--detach", start)
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        git(tmp_path, "add", "--all")
        git(tmp_path, "commit", "--quiet", "--allow-empty", "--message", "Work")
        return git(tmp_path, "rev-parse", "HEAD")

    def merge(one, other, message="Merge"):
        git(tmp_path, "checkout", "--quiet", "--detach", one)
        git(tmp_path, "merge", "--quiet", "--message", message, other)
        return git(tmp_path, "rev-parse", "HEAD")

    def same(approved, its_base, head, base):
        repository = Repository(tmp_path / ".git")
        earlier = approved if isinstance(approved, Change) else repository.change(approved, its_base)
        return is_same_change(repository, earlier, repository.change(head, base), base)

    git(tmp_path, "init", "--quiet")
    old = commit(BASE)
    return SimpleNamespace(commit=commit, merge=merge, same=same, old=old, new=commit({"shared": b"top\n" + BLOCK * 3}))


@pytest.mark.parametrize(
    ("approved", "pushed"),
    [
        ({"code.py": b"if x:\n    one()\n    two()\n"}, {"code.py": b"if x:\n    one()\ntwo()\n"}),
        ({"new": b'"rm -rf /tmp"\n'}, {"new": b'"rm -rf / tmp"\n'}),
        ({"new": b"a\n"}, {"new": b"a\r\n"}),
        ({"new": b"a\n"}, {"new": b"a"}),
        ({"twice": BASE["twice"].replace(b"d", b"X", 1)}, {"twice": BLOCK + b"middle\n" + BLOCK.replace(b"d", b"X")}),
        ({"new": b"a\0safe\n"}, {"new": b"a\0evil\n"}),
        ({"new": b"\0\1\2" * 99}, {"new": b"\0\2\1" * 99}),
        ({"new": b"a\n"}, {"new": b"a\n", "extra": b""}),
        ({"shared": b"mine\n" + BLOCK * 3}, {"shared": b"top\nmine\n" + BLOCK * 3}),
    ],
    ids=[
        "indentation",
        "space",
        "line ends",
        "final newline",
        "moved hunk",
        "after NUL",
        "binary",
        "extra",
        "conflict",
    ],
)
def test_a_different_change_is_refused(work, approved, pushed):
    assert not work.same(work.commit(approved, work.old), work.old, work.commit(pushed, work.new), work.new)


def test_a_clean_rebase_and_a_clean_merge_of_the_base_are_accepted(work):
    approved = work.commit({"shared": BLOCK * 3 + b"mine\n"}, work.old)
    rebased = work.commit({"shared": b"top\n" + BLOCK * 3 + b"mine\n"}, work.new)
    assert work.same(approved, work.old, rebased, work.new)
    assert work.same(approved, work.old, work.merge(approved, work.new), work.new)
    assert work.same(approved, work.old, work.commit({}, approved), work.old)


def test_a_retargeted_stack_that_brings_its_parent_along_is_refused(work):
    parent = work.commit({"parent": b"unreviewed\n"}, work.old)
    child = work.commit({"child": b"reviewed\n"}, parent)
    assert not work.same(child, parent, child, work.new)


def test_several_merge_bases_and_a_missing_commit_are_refused(work):
    side = work.commit({"side": b"a\n"}, work.old)
    base, crossed = work.merge(work.new, side), work.merge(side, work.new)
    head = work.commit({"mine": b"a\n"}, crossed)
    assert not work.same(head, base, work.commit({}, head), base)
    assert not work.same(Change("1" * 40, work.old, "a..b"), None, side, work.new)
