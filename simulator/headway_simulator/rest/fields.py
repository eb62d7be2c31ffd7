"""Reads the fields of a request's body, and answers 422 for one that is missing or wrong."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, TypeVar

from headway_simulator.errors import Refusal
from headway_simulator.model.nodes import timestamp

Value = TypeVar("Value")


def _invalid_request(problem: str) -> Refusal:
    return Refusal(422, f"Invalid request.\n\n{problem}")


class Fields:
    def __init__(self, values: Any) -> None:
        self.raw = values

    def __contains__(self, name: str) -> bool:
        return name in self._values

    @property
    def _values(self) -> dict[str, Any]:
        if not isinstance(self.raw, dict):
            raise _invalid_request(f"{self.raw!r} is not an object.")
        return self.raw

    def unknown_keys(self, known: Collection[str]) -> list[str]:
        return [name for name in self._values if name not in known]

    def optional(
        self,
        name: str,
        kind: type[Value],
        *,
        among: Collection[Value] | None = None,
        limit: int | None = None,
    ) -> Value | None:
        """`limit` is the most characters of a string, or items of a list."""
        value: Any = self._values.get(name)
        if value is None:
            return None
        if type(value) is not kind:
            raise _invalid_request(f"For 'properties/{name}', {value!r} is not of type {kind.__name__}.")
        if among is not None and value not in among:
            raise _invalid_request(f"For 'properties/{name}', {value!r} is not a member of {list(among)}.")
        if limit is not None and isinstance(value, str | list) and len(value) > limit:
            raise _invalid_request(f"For 'properties/{name}', only {limit} allowed; {len(value)} were supplied.")
        return value

    def required(
        self,
        name: str,
        kind: type[Value],
        *,
        among: Collection[Value] | None = None,
        limit: int | None = None,
    ) -> Value:
        value = self.optional(name, kind, among=among, limit=limit)
        if value is None:
            raise _invalid_request(f'"{name}" wasn\'t supplied.')
        return value

    def objects(self, name: str, limit: int | None = None) -> list["Fields"]:
        return [Fields(item) for item in self.optional(name, list, limit=limit) or []]

    def time(self, name: str) -> str | None:
        text = self.optional(name, str)
        try:
            return None if text is None else timestamp(datetime.fromisoformat(text).timestamp())
        except ValueError as error:
            raise _invalid_request(f"For 'properties/{name}', {text!r} is not a valid date-time.") from error
