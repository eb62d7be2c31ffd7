"""Confines a program with bubblewrap, so that it can read the checkout and the system's programs alone."""

import os
import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from headway import process
from headway.model.review import ReviewFailed

CHECKOUT = "/src"
HOME = "/home/reviewer"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_NETWORK = (
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/ssl/certs",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
)
_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")


def find_program(name: str) -> str | None:
    # A version manager's shim is a script that needs the operator's home folder.
    folders = [folder for folder in os.get_exec_path() if Path(folder).is_absolute() and Path(folder).name != "shims"]
    return shutil.which(name, path=os.pathsep.join(folders))


def sandbox_problem() -> str | None:
    """Why bubblewrap cannot be used here, if it cannot."""
    if (bwrap := shutil.which("bwrap")) is None:
        return "bubblewrap is not installed (it exists for Linux only)"
    return _try_out(bwrap)


def confined(
    argv: Sequence[str], *, checkout: Path, mounts: Sequence[str], hidden: Sequence[Path], network: bool
) -> list[str]:
    """The command that runs `argv`, whose first word is an absolute path, in the sandbox."""
    if problem := sandbox_problem():
        raise ReviewFailed(
            f"The reviewer was not run, because it needs a sandbox and {problem}. Headway's operator can "
            "mend that, or exempt a reviewer that they trust with `sandbox: none`."
        )
    named_files = [word for word in argv[1:] if word.startswith("/") and os.path.isfile(word)]  # noqa: PTH113
    shown = [
        *_SYSTEM,
        *(_NETWORK if network else ()),
        *map(str, _installation(Path(argv[0]))),
        *named_files,
        *mounts,
    ]
    options = [*_ISOLATION, *(["--share-net"] if network else [])]
    options += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", HOME]
    bound: list[Path] = []
    for path in sorted(set(map(Path, shown))):
        if path.exists() and not any(path.is_relative_to(outer) for outer in bound):
            options += ["--ro-bind", str(path), str(path)]
            bound.append(path)
    for secret in (path.resolve() for path in hidden if path.exists()):
        for outer in bound:
            if secret.is_relative_to(outer.resolve()):
                inside = str(outer / secret.relative_to(outer.resolve()))
                options += ["--tmpfs", inside] if secret.is_dir() else ["--ro-bind", os.devnull, inside]
    options += ["--ro-bind", str(checkout), CHECKOUT, "--chdir", CHECKOUT]
    return [str(shutil.which("bwrap")), *options, "--", *argv]


def _installation(program: Path) -> Iterator[Path]:
    """The program with its libraries and its interpreter, but not the folder around them."""
    pending, seen = [program], set()
    while pending:
        path = pending.pop()
        if path in seen or not path.is_file():
            continue
        seen.add(path)
        prefix = path.parent.parent
        if path.parent.name == "bin" and prefix not in (Path("/"), Path.home()):
            yield from (path.parent, prefix / "lib", prefix / "lib64", prefix / "pyvenv.cfg")
        else:
            yield path
        if path.is_symlink():
            pending.append(Path(os.path.normpath(path.parent / path.readlink())))
            continue
        with path.open("rb") as file:
            first_line = file.readline(500)
        if first_line.startswith(b"#!") and (words := os.fsdecode(first_line[2:]).split()):
            pending.append(Path(words[0]))


@cache
def _try_out(bwrap: str) -> str | None:
    argv = [bwrap, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    finished = process.run(argv, env={"PATH": SYSTEM_PATH}, leash=process.Leash.of(20))
    return f"bubblewrap does not work here ({finished.stderr})" if finished.status else None
