"""The GraphQL documents in `queries/`."""

import re
from functools import cache
from importlib.resources import files

_DEFINITION = re.compile(r"^(?:query|mutation|fragment) (\w+).*?(?=^\w|\Z)", re.MULTILINE | re.DOTALL)


@cache
def document(operation: str) -> str:
    """The operation with exactly the fragments that it uses, since GitHub refuses an unused one."""
    source = "\n".join(file.read_text("utf-8") for file in (files("headway.github") / "queries").iterdir())
    definitions = {found[1]: found[0] for found in _DEFINITION.finditer(source)}
    needed = [operation]
    for name in needed:
        needed += sorted(set(re.findall(r"\.\.\.(\w+)", definitions[name])) - set(needed))
    return "".join(definitions[name] for name in needed)
