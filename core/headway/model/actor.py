"""Who asks for something, and what they may ask for."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """A person's access to a repository, as GitHub reports it."""

    ADMIN = "admin"
    MAINTAINER = "maintainer"
    STRANGER = "stranger"


class Right(StrEnum):
    REVIEW = "review"
    FORWARD = "forward"
    DISMISS = "dismiss"
    MERGE = "merge"
    WAIVE = "waive"
    ADMINISTER = "administer"


@dataclass(frozen=True, slots=True)
class Actor:
    name: str
    rights: frozenset[Right]
    worker_id: int | None = None  # a worker's token, or the admin acting for a worker
    is_agent: bool = False  # that, or a worker's own GitHub login
    uses_workers_login: bool = False
