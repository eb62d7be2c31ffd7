"""A place in the code."""

from dataclasses import dataclass
from typing import NamedTuple

from headway.model.diff import Side


class Span(NamedTuple):
    first: int
    last: int

    def numbers(self) -> range:
        return range(self.first, self.last + 1)

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


@dataclass(frozen=True, slots=True)
class Anchor:
    commit: str
    path: str
    side: Side = Side.NEW
    span: Span | None = None  # None for the file as a whole
    quote: str = ""  # the code that stands there; empty when there are no such lines
    digest: str = ""  # of that code before redaction, apart from white space

    def __str__(self) -> str:
        return f"{self.path}:{self.span}" if self.span else self.path
