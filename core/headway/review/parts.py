"""Splits a large change into parts that keep related files together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from headway.model.diff import FileDiff, Hunk, Line

LINE_OVERHEAD = 13  # two numbers, a sign and spaces
_TEST_AFFIX = re.compile(r"^test_|[_.-](test|spec)s?$|(?<=[a-z])Tests?$")


def split(files: Sequence[FileDiff], limit: int) -> list[list[FileDiff]]:
    """A file stays with its tests and its header, and then with its folder, as far as the limit allows."""
    parts: list[list[FileDiff]] = []
    room = 0
    for family in _families(files):
        pieces = [piece for file in family for piece in _pieces(file, limit)]
        if room < sum(map(_size, pieces)) <= limit:
            room = 0
        for piece in pieces:
            if _size(piece) > room:
                parts.append([])
                room = limit
            parts[-1].append(piece)
            room -= _size(piece)
    return parts


def _families(files: Sequence[FileDiff]) -> list[list[FileDiff]]:
    """Files of one name in one folder, such as a source and its header, with the tests for that name."""
    families: dict[tuple[str, str], list[FileDiff]] = {}
    homes: dict[str, tuple[str, str]] = {}
    for file in sorted(files, key=lambda file: (_is_test(file), file.path)):
        path = PurePosixPath(file.path)
        name = _TEST_AFFIX.sub("", path.stem).lower()
        key = (str(path.parent), name)
        home = homes.setdefault(name, key)
        families.setdefault(home if _is_test(file) and key not in families else key, []).append(file)
    return [families[key] for key in sorted(families)]


def _is_test(file: FileDiff) -> bool:
    path = PurePosixPath(file.path)
    return bool(_TEST_AFFIX.search(path.stem)) or not {"test", "tests", "spec", "__tests__"}.isdisjoint(path.parts)


def _pieces(file: FileDiff, limit: int) -> Iterator[FileDiff]:
    """The file itself or, if it is over the limit, copies of it that share out its lines."""
    if _size(file) <= limit:
        yield file
        return
    hunks: list[Hunk] = []
    room = limit
    for hunk in file.hunks:
        lines: list[Line] = []
        for line in hunk.lines:
            cost = len(line.text) + LINE_OVERHEAD
            if cost > room and (hunks or lines):
                yield replace(file, hunks=(*hunks, Hunk(hunk.heading, tuple(lines))) if lines else tuple(hunks))
                hunks, lines, room = [], [], limit
            lines.append(line)
            room -= cost
        hunks.append(Hunk(hunk.heading, tuple(lines)))
    yield replace(file, hunks=tuple(hunks))


def _size(file: FileDiff) -> int:
    return len(file.path) + sum(len(line.text) + LINE_OVERHEAD for line in file.lines())
