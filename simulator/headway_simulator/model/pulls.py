"""Pull requests, their reviews and their threads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from headway_simulator.git.diff import Diff
from headway_simulator.model.accounts import Account
from headway_simulator.model.issues import Issue, Post
from headway_simulator.model.nodes import WideNode
from headway_simulator.model.protection import Protection

if TYPE_CHECKING:
    from headway_simulator.model.repositories import Repository


@dataclass(eq=False, repr=False, kw_only=True)
class PullRequest(Issue):
    PREFIX = "PR"

    head_repository: Repository
    head_branch: str
    head_sha: str  # what the API shows, which can trail `pushed_sha`
    pushed_sha: str
    base_branch: str
    base_sha: str  # as on GitHub, pushes to the base branch do not move it
    draft: bool = False
    merged_at: str | None = None
    merged_by: Account | None = None
    merge_commit_sha: str | None = None
    trailing: bool = False
    reviews: list[Review] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"{self.repository.url}/pulls/{self.number}"

    @property
    def html_url(self) -> str:
        return f"{self.repository.html_url}/pull/{self.number}"

    @property
    def base_tip(self) -> str:
        live = self.repository.git.branch(self.base_branch) if self.state == "open" else None
        return live or self.base_sha

    @property
    def rules(self) -> list[Protection]:
        return self.repository.rules_on(self.base_branch)

    @property
    def commits(self) -> list[str]:
        return self.repository.git.commits_between(self.base_tip, self.head_sha)

    @property
    def review_comments(self) -> list[ReviewComment]:
        return sorted((comment for thread in self.threads for comment in thread.comments), key=lambda c: c.id)

    def merge_base(self, commit: str | None = None) -> str:
        return self.repository.git.merge_base(self.base_tip, commit or self.head_sha)

    def diff(self, commit: str | None = None) -> Diff:
        """The three-dot diff of the head, or of an earlier commit."""
        return self.repository.git.diff(self.merge_base(commit), commit or self.head_sha)


@dataclass(frozen=True)
class Anchor:
    """Where a thread sits. Without a line, it is about the whole file."""

    path: str
    line: int | None = None
    side: str = "RIGHT"
    start_line: int | None = None
    start_side: str | None = None
    position: int = 1


@dataclass(eq=False, repr=False, kw_only=True)
class Review(Post):
    PREFIX = "PRR"

    pull: PullRequest
    commit: str
    state: str = "PENDING"
    submitted_at: str | None = None

    @property
    def html_url(self) -> str:
        return f"{self.pull.html_url}#pullrequestreview-{self.id}"

    @property
    def comments(self) -> list[ReviewComment]:
        return [comment for comment in self.pull.review_comments if comment.review is self]

    def is_visible_to(self, account: Account | None) -> bool:
        return self.state != "PENDING" or self.author is account


@dataclass(eq=False, repr=False, kw_only=True)
class Thread(WideNode):
    PREFIX = "PRRT"

    pull: PullRequest
    original: Anchor
    original_commit: str
    original_merge_base: str
    diff_hunk: str
    current: Anchor | None  # None once outdated
    commit: str  # the last head on which it was current
    resolved_by: Account | None = None
    comments: list[ReviewComment] = field(default_factory=list)

    def comments_visible_to(self, account: Account | None) -> list[ReviewComment]:
        return [comment for comment in self.comments if comment.review.is_visible_to(account)]


@dataclass(eq=False, repr=False, kw_only=True)
class ReviewComment(Post):
    PREFIX = "PRRC"

    thread: Thread
    review: Review

    @property
    def html_url(self) -> str:
        return f"{self.thread.pull.html_url}#discussion_r{self.id}"
