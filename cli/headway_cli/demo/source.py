"""The change that the demo reviews: a sample, or two commits of a local repository."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from headway_cli.demo.person import git
from headway_cli.failure import Failure

# The repository may belong to another user, as in a container. It is only read.
_ANY_OWNER = "[safe]\n\tdirectory = *\n"

_BEFORE = '''"""Prices a shopping cart."""


def total(prices: list[int]) -> int:
    """In cents."""
    return sum(prices)
'''
_AFTER = '''"""Prices a shopping cart."""

COUPONS = {"WELCOME": 10, "LOYAL": 25}


def total(prices: list[int], coupons: list[str] = []) -> int:
    """In cents."""
    subtotal = sum(prices)
    for coupon in coupons:
        if coupon is "":
            continue
        subtotal -= subtotal * COUPONS[coupon] // 100
    return max(sub_total, 0)
'''


@dataclass(frozen=True)
class Source:
    name: str
    folder: Path
    base: str
    head: str
    env: dict[str, str]

    def message(self) -> tuple[str, str]:
        title, _, body = git(self.folder, "log", "-1", "--format=%s%n%b", self.head, env=self.env).partition("\n")
        return title[:250] or "Untitled", body[:60_000]

    def copy_into(self, bare: Path, base_branch: str, head_branch: str) -> None:
        refspecs = [f"{self.base}:refs/heads/{base_branch}", f"{self.head}:refs/heads/{head_branch}"]
        git_dir = git(self.folder, "rev-parse", "--absolute-git-dir", env=self.env)
        git(bare, "fetch", "--quiet", "--no-tags", "--update-shallow", git_dir, *refspecs, env=self.env)


def sample_source(scratch: Path) -> Source:
    folder = scratch / "shop"
    folder.mkdir()
    git(folder, "init", "--quiet")
    for content, message in ((_BEFORE, "Price a cart"), (_AFTER, "Take coupons off the total")):
        (folder / "cart.py").write_text(content)
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message", message)
    return local_source(scratch, folder, "HEAD~", "HEAD")


def commit_scripted_fix(sample: Source) -> str:
    fixed = (
        _AFTER.replace("list[str] = []", "tuple[str, ...] = ()")
        .replace(' is ""', ' == ""')
        .replace("sub_total", "subtotal")
    )
    (sample.folder / "cart.py").write_text(fixed)
    git(sample.folder, "commit", "--quiet", "--all", "--message", "Mend what the review found")
    return git(sample.folder, "rev-parse", "HEAD")


def local_source(scratch: Path, folder: Path, base: str | None, head: str) -> Source:
    (scratch / "gitconfig").write_text(_ANY_OWNER)
    env = {"GIT_CONFIG_GLOBAL": str(scratch / "gitconfig")}
    try:
        git(folder, "rev-parse", "--git-dir", env=env)
    except Failure:
        raise Failure(f"{folder} is not a git repository.") from None

    def resolve(ref: str) -> str | None:
        with suppress(Failure):
            return git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", env=env)
        return None

    def unmerged(base_sha: str) -> bool:
        return bool(git(folder, "rev-list", "-1", f"{base_sha}..{head_sha}", env=env))

    if not (head_sha := resolve(head)):
        raise Failure(f"--head {head} is not a commit in {folder}.")
    if base is None:
        guesses = filter(None, map(resolve, ("origin/HEAD", "main", "master", f"{head_sha}~")))
        if not (base_sha := next(filter(unmerged, guesses), None)):
            raise Failure(f"{head} has no parent to compare it with. Name a --base.")
    elif not (base_sha := resolve(base)):
        raise Failure(f"--base {base} is not a commit in {folder}.")
    elif not unmerged(base_sha):
        raise Failure(f"{base} already holds {head}, so there is nothing to review. Name an earlier --base.")
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.resolve().name.removesuffix(".git")).strip("-")
    return Source(name or "repository", folder, base_sha, head_sha, env)
