"""Which changed files are reviewed. Every other one has a reason that the check shows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from headway.model.diff import Diff, FileDiff

LOCK_FILES = frozenset(
    {
        "bun.lock", "bun.lockb", "Cargo.lock", "composer.lock", "deno.lock", "flake.lock", "Gemfile.lock",
        "go.sum", "go.work.sum", "gradle.lockfile", "mix.lock", "npm-shrinkwrap.json", "package-lock.json",
        "Package.resolved", "packages.lock.json", "pdm.lock", "Pipfile.lock", "pixi.lock", "pnpm-lock.yaml",
        "Podfile.lock", "poetry.lock", "pubspec.lock", "pylock.toml", "uv.lock", "yarn.lock",
    }
)  # fmt: skip
# By name only. A "generated" header would let the author of a change choose what is read.
GENERATED_ENDINGS = (
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
)
# Formats that hold media or data. A binary of any other name may be a program, and blocks approval.
ASSET_SUFFIXES = frozenset(
    {
        "7z", "ai", "avi", "avif", "bin", "bmp", "bz2", "dat", "db", "docx", "eot", "flac", "gif", "gz", "heic",
        "icns", "ico", "jpeg", "jpg", "m4a", "mo", "mov", "mp3", "mp4", "npy", "npz", "odt", "ogg", "otf",
        "parquet", "pdf", "png", "pptx", "psd", "sqlite", "tar", "tgz", "tif", "tiff", "ttf", "wav", "webm",
        "webp", "woff", "woff2", "xlsx", "xz", "zip", "zst",
    }
)  # fmt: skip


@dataclass(frozen=True)
class Scope:
    files: tuple[FileDiff, ...]
    left_out: dict[str, str]
    unread: dict[str, str]  # no rule covers these, so they block approval


def matcher(patterns: Sequence[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


def decide_scope(
    diff: Diff,
    *,
    include: Sequence[str],
    exclude: Sequence[str],
    generated: Collection[str],
    longest_line: int,
) -> Scope:
    included, excluded = matcher(include), matcher(exclude)

    def rule_for(path: str, file: FileDiff) -> str | None:
        name = PurePosixPath(path).name
        chosen = excluded.check_file(path).include
        if chosen or (include and not included.match_file(path)):
            return "path filter"
        if file.unreadable and name.rpartition(".")[2].lower() in ASSET_SUFFIXES:
            return "media or data"
        if chosen is False:
            return None
        if name in LOCK_FILES:
            return "lock file"
        return "generated" if path in generated or name.endswith(GENERATED_ENDINGS) else None

    files = []
    left_out = {}
    unread: dict[str, str] = {}
    for file in diff.files:
        rule = rule_for(file.path, file)
        # Renaming code to a name that is left out must not hide its removal.
        if rule and (file.status != "renamed" or rule_for(file.old_path, file)):
            left_out[file.path] = rule
        elif file.unreadable and file.status != "deleted":
            unread[file.path] = file.unreadable
        elif any(len(line.text) > longest_line for line in file.lines()):
            unread[file.path] = "a line is too long"
        else:
            files.append(file)
    return Scope(tuple(files), left_out, unread)
