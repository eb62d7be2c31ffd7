"""Prints results."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from headway.rules.text import visible
from headway_cli.client.api import Options


def show(options: Options, data: Any, words: Callable[[Any], str]) -> None:
    """Other people's text must not steer the terminal."""
    text = json.dumps(data) if options.json else visible(words(data))
    sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding, errors="replace"))
    sys.stdout.flush()


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> str:
    cells = [["-" if cell in (None, "") else " ".join(str(cell).split()) for cell in row] for row in rows]
    if not cells:
        return empty
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (headings, *cells))


def name_of(pull: dict[str, Any]) -> str:
    return f"{pull['repository']}#{pull['number']}"


def when(time: str | None) -> str | None:
    return time and f"{time[:19].replace('T', ' ')}Z"


def reason_lines(reasons: Iterable[dict[str, str]]) -> list[str]:
    return [f"  {reason['code']}: {reason['message']}" for reason in reasons]
