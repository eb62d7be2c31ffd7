"""Finds the command in a comment."""

import re
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_DASHES = str.maketrans({"\u2013": "--", "\u2014": "--"})  # what a phone makes of two hyphens


@dataclass(frozen=True, slots=True)
class Command:
    name: str  # lower case; empty when only the prefix was typed
    text: str = ""  # the rest of the line

    @property
    def words(self) -> list[str]:
        return [word.rstrip(".,!") for word in self.text.translate(_DASHES).lower().split()]


def parse_command(body: str, app_slug: str) -> Command | None:
    """The first line that starts with the prefix and is not quoted, in code, in a list or hidden."""
    pattern = re.compile(
        rf"^[^\S\n]*(?:/headway|@{re.escape(app_slug)}(?:\[bot\])?)[,:]?(?:[^\S\n]+(\S+)(.*))?[^\S\n]*$",
        re.IGNORECASE | re.MULTILINE,
    )
    body = body.removeprefix("\ufeff")
    if not pattern.search(body.replace("\r", "\n")):
        return None
    tokens = _BLOCKS.parse(body)
    for opening, content in pairwise(tokens):
        if opening.type == "paragraph_open" and opening.level == 0:
            for found in pattern.finditer(content.content):
                before = content.content[: found.start()]
                if before.count("`") % 2 == 0 and before.rfind("<!--") <= before.rfind("-->"):
                    return Command((found[1] or "").lower().rstrip(".,!:"), (found[2] or "").strip())
    return None
