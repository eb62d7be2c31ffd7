"""Paging by cursor, in both directions."""

import base64
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from headway_simulator.errors import Refusal
from headway_simulator.model.nodes import Json

Item = TypeVar("Item")


def by_id(node: Any) -> str:
    return f"{node.id:020}"


def connection(
    items: Iterable[Item],
    shape: Callable[[Item], Json],
    arguments: Json,
    key: Callable[[Item], str] = by_id,
    descending: bool = False,
) -> Json:
    """A cursor holds its item's sort key, so it still works after that item is deleted."""
    ordered = sorted(items, key=key, reverse=descending)
    keys = [key(item) for item in ordered]

    def precedes(one: str, other: str) -> bool:
        return one > other if descending else one < other

    start, end = 0, len(ordered)
    if after := _decode(arguments.get("after")):
        start = sum(not precedes(after, each) for each in keys)
    if before := _decode(arguments.get("before")):
        end = sum(precedes(each, before) for each in keys)
    if first := arguments.get("first"):
        end = min(end, start + first)
    if last := arguments.get("last"):
        start = max(start, end - last)
    return {
        "totalCount": len(ordered),
        "nodes": lambda _: [shape(item) for item in ordered[start:end]],
        "pageInfo": {
            "hasPreviousPage": start > 0,
            "hasNextPage": end < len(ordered),
            "startCursor": _encode(keys[start]) if start < end else None,
            "endCursor": _encode(keys[end - 1]) if start < end else None,
        },
    }


def listed(items: Iterable[Item], shape: Callable[[Item], Json], arguments: Json) -> Json:
    """A connection of things that have an order but no ids."""
    return connection(enumerate(items), lambda entry: shape(entry[1]), arguments, key=lambda entry: f"{entry[0]:020}")


def _encode(key: str) -> str:
    return base64.b64encode(f"cursor:{key}".encode()).decode()


def _decode(cursor: str | None) -> str | None:
    if cursor is None:
        return None
    try:
        _, key = base64.b64decode(cursor, validate=True).decode().split("cursor:")
    except ValueError as error:
        raise Refusal(422, f"`{cursor}` does not appear to be a valid cursor.") from error
    return key
