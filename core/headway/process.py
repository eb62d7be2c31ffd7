"""The one way to run a child process: a stated environment, a deadline, and no survivors."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

CHECK_INTERVAL = 0.2
MAX_OUTPUT = 64 * 1024 * 1024
STDERR_TAIL = 2000


class DeadlinePassed(Exception):
    pass


class Cancelled(Exception):
    pass


class TooMuchOutput(Exception):
    pass


@dataclass(frozen=True)
class Leash:
    """How long work may go on. Whoever waits for something calls `check` every `CHECK_INTERVAL`."""

    deadline: float
    is_cancelled: Callable[[], bool] = lambda: False

    @classmethod
    def of(cls, seconds: float) -> "Leash":
        return cls(time.time() + seconds)

    def check(self) -> None:
        if time.time() >= self.deadline:
            raise DeadlinePassed
        if self.is_cancelled():
            raise Cancelled


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: bytes
    stderr: str  # its tail


def run(
    argv: Sequence[str | Path],
    *,
    env: Mapping[str, str],
    leash: Leash,
    cwd: Path | None = None,
    stdin: bytes = b"",
) -> Finished:
    # Files rather than pipes: a grandchild that keeps one open cannot make us wait, nor fill our memory.
    with TemporaryFile() as given, TemporaryFile() as stdout, TemporaryFile() as stderr:
        given.write(stdin)
        given.seek(0)
        child = subprocess.Popen(
            argv, stdin=given, stdout=stdout, stderr=stderr, env=env, cwd=cwd, start_new_session=True
        )
        # `wait(timeout)` polls with sleeps of up to 50 ms; joining a thread returns at once.
        waiter = threading.Thread(target=child.wait, daemon=True)
        waiter.start()
        try:
            while True:
                waiter.join(CHECK_INTERVAL)
                if _size(stdout) + _size(stderr) > MAX_OUTPUT:
                    raise TooMuchOutput
                if not waiter.is_alive():
                    break
                leash.check()
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for zombies
                os.killpg(child.pid, signal.SIGKILL)
            waiter.join()
        stdout.seek(0)
        stderr.seek(max(0, _size(stderr) - STDERR_TAIL))
        return Finished(child.returncode, stdout.read(), stderr.read().decode(errors="replace").strip())


def inherited(*names: str) -> dict[str, str]:
    """Those of the named variables that this process has."""
    return {name: os.environ[name] for name in names if name in os.environ}


def network_variables() -> dict[str, str]:
    """What a child needs to get through the operator's proxy and to trust their certificates."""
    proxies = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
    return inherited(*proxies, *map(str.lower, proxies), "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
