"""Issues, their labels and their conversation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from headway_simulator.model.accounts import Account, App
from headway_simulator.model.nodes import WideNode

if TYPE_CHECKING:
    from headway_simulator.model.repositories import Repository

MAX_BODY_CHARACTERS = 65_536
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


@dataclass(eq=False, repr=False, kw_only=True)
class Label(WideNode):
    PREFIX = "LA"

    repository: Repository
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class LabeledEvent(WideNode):
    PREFIX = "LE"

    actor: Account
    label: Label


@dataclass(eq=False, repr=False, kw_only=True)
class Issue(WideNode):
    PREFIX = "I"

    repository: Repository
    number: int
    author: Account
    title: str
    body: str | None = None
    state: str = "open"
    closed_at: str | None = None
    labels: list[Label] = field(default_factory=list)
    labeled_events: list[LabeledEvent] = field(default_factory=list)
    comments: list[IssueComment] = field(default_factory=list)

    @property
    def issue_url(self) -> str:
        return f"{self.repository.url}/issues/{self.number}"

    @property
    def html_url(self) -> str:
        return f"{self.repository.html_url}/issues/{self.number}"


@dataclass(eq=False, repr=False, kw_only=True)
class Reaction(WideNode):
    PREFIX = "REA"

    author: Account
    content: str


@dataclass(eq=False, repr=False, kw_only=True)
class Post(WideNode):
    """Text that someone wrote and may edit: a comment of either kind, or a review."""

    repository: Repository
    author: Account
    body: str
    editor: Account | None = None
    edited_at: str | None = None
    reactions: list[Reaction] = field(default_factory=list)

    def edit(self, body: str, editor: Account) -> None:
        self.touch()
        self.body, self.editor, self.edited_at = body, editor, self.updated_at


@dataclass(eq=False, repr=False, kw_only=True)
class IssueComment(Post):
    PREFIX = "IC"

    issue: Issue
    app: App | None

    @property
    def html_url(self) -> str:
        return f"{self.issue.html_url}#issuecomment-{self.id}"
