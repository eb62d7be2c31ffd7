"""A bare copy of a repository: a disposable cache, fetched only for a missing commit."""

import fcntl
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from headway import process
from headway.git.repository import Repository

_FETCH_TIMEOUT = 30 * 60
# This file outranks every `.gitattributes`, so no commit can change how its own files are read.
_ATTRIBUTES = "* -text -ident -filter -working-tree-encoding !diff !merge\n"


class Mirror(Repository):
    def __init__(self, git_dir: Path, url: str, token: Callable[[], str]) -> None:
        super().__init__(git_dir)
        self._url = url
        self._token = token

    def require(self, commits: Mapping[str, str]) -> None:
        """Have each commit. Its name becomes a ref, which tells later fetches what we already have."""
        if not self._missing(commits):
            return
        with self._lock():
            if not self._exists():
                self.git("init", "--quiet", "--bare", "--template=")
                (self.git_dir / "info").mkdir(exist_ok=True)
                (self.git_dir / "info" / "attributes").write_text(_ATTRIBUTES)
            if missing := self._missing(commits):
                self._fetch(missing)

    def keep(self, name: str, sha: str) -> None:
        """Protect a commit from being pruned after a force-push."""
        self.git("update-ref", f"refs/headway/{name}", sha)

    def tidy(self) -> None:
        """Merge packs once there are many. Replaced heads stay, for later rounds to compare with."""
        if self._exists():
            with self._lock():
                self.git(
                    "-c", "gc.autoDetach=false", "-c", "gc.cruftPacks=true",
                    "gc", "--auto", "--quiet", "--prune=3.months.ago", timeout=_FETCH_TIMEOUT,
                )  # fmt: skip

    def _exists(self) -> bool:
        return (self.git_dir / "info" / "attributes").exists()

    def _missing(self, commits: Mapping[str, str]) -> dict[str, str]:
        present = self.sizes(commits.values()) if self._exists() else {}
        return {name: sha for name, sha in commits.items() if sha not in present}

    def _fetch(self, commits: Mapping[str, str]) -> None:
        # In the environment the token shows in no argument list, error message or file, and sending
        # it up front saves the round trip of a 401.
        credentials = b64encode(f"x-access-token:{self._token()}".encode()).decode()
        env = {
            **process.network_variables(),
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "http.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {credentials}",
        }
        self.git(
            # A kept pack appears whole or not at all, so a commit that is present has its trees.
            "-c", "fetch.unpackLimit=1",
            "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
            "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head",
            "--no-recurse-submodules", "--update-shallow", self._url,
            *(f"+{sha}:refs/headway/{name}" for name, sha in commits.items()),
            env=env, timeout=_FETCH_TIMEOUT,
        )  # fmt: skip

    @contextmanager
    def _lock(self) -> Iterator[None]:
        self.git_dir.mkdir(parents=True, exist_ok=True)
        with (self.git_dir / "headway.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
