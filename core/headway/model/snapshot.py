"""A pull request as one read of GitHub showed it."""

from dataclasses import dataclass

from headway.model.change import Purpose

REVIEW_LABEL = "headway:review"


@dataclass(frozen=True, slots=True)
class Account:
    login: str  # as REST spells it, so a bot's ends in "[bot]"

    @property
    def is_bot(self) -> bool:
        return self.login.endswith("[bot]")


@dataclass(frozen=True, slots=True)
class Actor:
    """Someone who asks for something, with the rights that were looked up for them."""

    login: str
    is_maintainer: bool


@dataclass(frozen=True, slots=True)
class Comment:
    id: int
    author: Account
    body: str
    created_at: float
    url: str = ""
    is_own: bool = False
    edited_by_other: bool = False


@dataclass(frozen=True, slots=True)
class Thread:
    id: str
    comments: tuple[Comment, ...]
    is_resolved: bool = False
    is_outdated: bool = False
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Labelling:
    """The event that put the review label on."""

    id: str
    actor: Account


@dataclass(frozen=True, slots=True)
class Branch:
    name: str
    tip: str


@dataclass(frozen=True, slots=True)
class Glance:
    """The little that a survey reads of each open pull request."""

    number: int
    head: str
    base: Branch
    is_labelled: bool
    updated_at: float
    fingerprint: str  # differs whenever a sync might have something to do


@dataclass(frozen=True, slots=True)
class Survey:
    full_name: str
    default_branch: Branch | None
    has_label: bool
    pulls: tuple[Glance, ...]


@dataclass(frozen=True, slots=True)
class Snapshot:
    glance: Glance
    full_name: str
    default_branch: Branch
    url: str
    author: Account
    is_open: bool
    is_merged: bool
    is_draft: bool
    purpose: Purpose
    labelling: Labelling | None
    comments: tuple[Comment, ...]
    threads: tuple[Thread, ...]
