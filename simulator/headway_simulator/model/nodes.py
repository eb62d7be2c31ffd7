"""Identity and time, which every stored thing has."""

import base64
import itertools
import time
from dataclasses import dataclass, field
from typing import Any, ClassVar

Json = dict[str, Any]

_narrow_ids = itertools.count(1001)
_wide_ids = itertools.count(5_000_000_001)


def timestamp(seconds: float | None = None) -> str:
    """GitHub's format, with its one-second resolution. Defaults to now."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() if seconds is None else seconds))


@dataclass(frozen=True)
class Site:
    web_url: str
    enterprise: bool

    @property
    def api_url(self) -> str:
        return f"{self.web_url}/api/v3" if self.enterprise else self.web_url

    @property
    def graphql_url(self) -> str:
        return f"{self.web_url}/api/graphql" if self.enterprise else f"{self.web_url}/graphql"


@dataclass(eq=False, repr=False, kw_only=True)
class Node:
    PREFIX: ClassVar[str]

    id: int = field(default_factory=_narrow_ids.__next__)
    created_at: str = field(default_factory=timestamp)
    updated_at: str = field(default_factory=timestamp)

    @classmethod
    def node_id_for(cls, number: int) -> str:
        return f"{cls.PREFIX}_{base64.urlsafe_b64encode(str(number).encode()).decode().rstrip('=')}"

    @property
    def node_id(self) -> str:
        return self.node_id_for(self.id)

    def touch(self) -> None:
        self.updated_at = timestamp()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"


@dataclass(eq=False, repr=False, kw_only=True)
class WideNode(Node):
    """A thing of which GitHub has so many that its ids exceed 32 bits."""

    id: int = field(default_factory=_wide_ids.__next__)
