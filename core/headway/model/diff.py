"""The one form of a diff, for prompts, anchors and pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

SYMLINK_MODE = "120000"
SUBMODULE_MODE = "160000"

FileStatus = Literal["added", "deleted", "modified", "renamed"]


class Side(StrEnum):
    NEW = "new"
    OLD = "old"


class Line(NamedTuple):
    sign: str  # "+", "-" or " "
    old: int | None
    new: int | None
    text: str  # without its "\n", but with the "\r" of a CRLF ending
    unterminated: bool = False

    def number(self, side: Side) -> int | None:
        return self.new if side is Side.NEW else self.old


@dataclass(frozen=True, slots=True)
class Hunk:
    heading: str
    lines: tuple[Line, ...]

    def numbered(self, side: Side) -> dict[int, Line]:
        return {number: line for line in self.lines if (number := line.number(side)) is not None}


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    old_path: str
    status: FileStatus
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    hunks: tuple[Hunk, ...] = ()
    # Why there are no hunks although the content changed.
    unreadable: Literal["binary", "too large"] | None = None
    # GitHub shows no patch, and so takes no inline comment, for some files that Headway can read.
    takes_comments: bool = True

    def lines(self) -> Iterator[Line]:
        return (line for hunk in self.hunks for line in hunk.lines)

    def added_lines(self) -> dict[int, str]:
        return {line.new: line.text for line in self.lines() if line.sign == "+" and line.new}


@dataclass(frozen=True)
class Diff:
    files: tuple[FileDiff, ...]

    @cached_property
    def by_path(self) -> dict[str, FileDiff]:
        return {file.path: file for file in self.files}

    @cached_property
    def by_old_path(self) -> dict[str, FileDiff]:
        return {file.old_path: file for file in self.files if file.status != "added"}

    def find(self, path: str) -> FileDiff | None:
        """The file of that name, or else the one that was renamed from it."""
        return self.by_path.get(path) or self.by_old_path.get(path)


def decode(content: bytes) -> str:
    return content.decode(errors="replace")


def split_lines(text: str) -> list[str]:
    """Lines as git counts them. `str.splitlines` would also break at a form feed or U+2028."""
    return text.removesuffix("\n").split("\n") if text else []
