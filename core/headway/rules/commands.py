"""Finds the commands in a comment."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

MAX_COMMANDS = 30  # in one comment

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_DASHES = str.maketrans({"\u2013": "--", "\u2014": "--"})  # what a phone makes of two hyphens


@dataclass(frozen=True, slots=True)
class Command:
    name: str  # lower case; empty when only the prefix was typed
    text: str = ""  # the rest of the line

    @property
    def words(self) -> list[str]:
        return [word.rstrip(".,!") for word in self.text.translate(_DASHES).lower().split()]


def split_commands(body: str, app_slug: str) -> tuple[list[Command], str]:
    """The commands, and the rest of the text. A command starts a line that is not quoted, in code or hidden."""
    pattern = re.compile(rf"\s*(?:/headway|@{re.escape(app_slug)}(?:\[bot\])?)[,:]?(?:\s+(\S+)(.*)|\s*)", re.IGNORECASE)
    lines = re.split(r"\r\n?|\n", body.removeprefix("\ufeff"))
    candidates = {number: found for number, line in enumerate(lines) if (found := pattern.fullmatch(line))}
    if not candidates:
        return [], body
    candidates = dict(list(candidates.items())[:MAX_COMMANDS])
    commands = {}
    for token in _BLOCKS.parse("\n".join(lines)):
        if token.type == "inline" and token.map:
            first, end = token.map
            for number in candidates.keys() & range(first, end):
                if not _is_enclosed("\n".join(lines[first:number]), "\n".join(lines[number:end])):
                    name, text = candidates[number].groups("")
                    commands[number] = Command(name.lower().rstrip(".,!:"), text.strip())
    rest = "\n".join(line for number, line in enumerate(lines) if number not in commands)
    return [commands[number] for number in sorted(commands)], rest.strip() if commands else body


def _is_enclosed(before: str, after: str) -> bool:
    """By a code span or an HTML comment that begins earlier in the paragraph."""
    ticks = len(re.findall("`+", before))
    return (ticks % 2 == 1 and "`" in after) or before.rfind("<!--") > before.rfind("-->")
