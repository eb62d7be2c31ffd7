"""A diff as GitHub shows it, parsed from git's output."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# GitHub joins hunks that a single hidden line separates.
DIFF_OPTIONS = ("-r", "-z", "-M", "--raw", "--no-abbrev", "--patch", "-U3", "--inter-hunk-context=1")
MAX_FILE_LINES = 20_000
MAX_FILE_BYTES = 500_000

_RAW_ENTRY = re.compile(rb":\d+ \d+ (\w+) (\w+) (?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0")
_HUNK_HEADER = re.compile(r"@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@")
_STATUSES = {b"A": "added", b"D": "removed", b"M": "modified", b"T": "changed", None: "renamed"}


class Row(NamedTuple):
    """One line of code in a patch. Positions count from the first hunk header, which is 0."""

    position: int
    hunk_position: int
    old: int | None
    new: int | None


@dataclass(frozen=True)
class FileDiff:
    path: str
    previous_path: str | None
    status: str
    blob: str
    hunks: bytes

    @cached_property
    def additions(self) -> int:
        return self.hunks.count(b"\n+")

    @cached_property
    def deletions(self) -> int:
        return self.hunks.count(b"\n-")

    @cached_property
    def too_large(self) -> bool:
        return len(self.hunks) > MAX_FILE_BYTES or self.hunks.count(b"\n") > MAX_FILE_LINES

    @cached_property
    def patch(self) -> str:
        return self.hunks.decode(errors="replace").removesuffix("\n")

    @cached_property
    def lines(self) -> list[str]:
        # Not `splitlines`: git breaks lines at line feeds alone.
        return self.patch.split("\n")

    @cached_property
    def rows(self) -> list[Row]:
        rows = []
        hunk = old = new = 0
        for position, line in enumerate(self.lines):
            if header := _HUNK_HEADER.match(line):
                hunk, old, new = position, int(header[1]), int(header[3])
            elif line.startswith((" ", "-", "+")):
                in_old, in_new = line[0] != "+", line[0] != "-"
                rows.append(Row(position, hunk, old if in_old else None, new if in_new else None))
                old, new = old + in_old, new + in_new
        return rows

    def row_at(self, side: str, line: int) -> Row | None:
        return next((row for row in self.rows if (row.old if side == "LEFT" else row.new) == line), None)

    def follow(self, old_line: int) -> int | None:
        """Where a line of the old file is in the new one, or None if it was changed."""
        shift = 0
        for row in self.rows:
            if row.old is not None and row.old >= old_line:
                return row.new if row.old == old_line else old_line + shift
            shift += (row.old is None) - (row.new is None)
        return old_line + shift


@dataclass(frozen=True)
class Diff:
    files: dict[str, FileDiff]
    text: bytes


def parse_diff(output: bytes) -> Diff:
    """Paths come from the raw entries, which need no unquoting; the patches follow in the same order."""
    entries = []
    offset = 0
    while entry := _RAW_ENTRY.match(output, offset):
        entries.append(entry.groups())
        offset = entry.end()
    text = output[offset + 1 :]
    sections = iter(text.split(b"\ndiff --git "))
    files = {}
    for old_blob, new_blob, previous_path, status, raw_path in entries:
        hunks = _hunks(next(sections))
        if status == b"T":  # Git prints a file that became a link as a deletion and an addition.
            hunks += _hunks(next(sections))
        path = raw_path.decode(errors="replace")
        files[path] = FileDiff(
            path=path,
            previous_path=previous_path.decode(errors="replace") if previous_path else None,
            status=_STATUSES[status],
            blob=(old_blob if status == b"D" else new_blob).decode(),
            hunks=hunks,
        )
    return Diff(files, text)


def _hunks(section: bytes) -> bytes:
    start = section.find(b"\n@@ ")
    return section[start + 1 :].removesuffix(b"\n") + b"\n" if start >= 0 else b""
