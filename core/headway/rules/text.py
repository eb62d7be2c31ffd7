"""Text that a model or a terminal is to read."""

import re

# Characters that could fake a line break, steer a terminal or reorder what a reader sees.
_INVISIBLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text.replace("\r\n", "\n"))


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} […]"
