"""A repository, and who may do what in it."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from headway_simulator.git.bare import BareRepository
from headway_simulator.model.accounts import Account
from headway_simulator.model.issues import Issue, Label
from headway_simulator.model.nodes import Node, Site, timestamp
from headway_simulator.model.pulls import PullRequest

if TYPE_CHECKING:
    from headway_simulator.model.checks import CheckRun, CheckSuite, CommitStatus

ROLES = ("none", "read", "triage", "write", "maintain", "admin")


@dataclass(eq=False, repr=False, kw_only=True)
class Repository(Node):
    PREFIX = "R"

    owner: Account
    name: str
    git: BareRepository
    default_branch: str
    private: bool
    collaborators: dict[str, str] = field(default_factory=dict)
    parent: Repository | None = None
    archived: bool = False
    require_up_to_date: bool = False
    mergeability_known: bool = True
    pushed_at: str = field(default_factory=timestamp)
    labels: dict[str, Label] = field(default_factory=dict)  # by lower-case name
    issues: dict[int, Issue] = field(default_factory=dict)  # pull requests too, as they share numbers
    suites: dict[str, list[CheckSuite]] = field(default_factory=dict)  # by commit
    statuses: dict[str, list[CommitStatus]] = field(default_factory=dict)  # by commit
    push_lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def site(self) -> Site:
        return self.owner.site

    @property
    def path(self) -> Path:
        return self.git.path

    @property
    def full_name(self) -> str:
        return f"{self.owner.login}/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.site.api_url}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.site.web_url}/{self.full_name}"

    @property
    def pulls(self) -> list[PullRequest]:
        return [issue for issue in self.issues.values() if isinstance(issue, PullRequest)]

    @property
    def open_pulls(self) -> list[PullRequest]:
        return [pull for pull in self.pulls if pull.state == "open"]

    def role_of(self, account: Account | None) -> str:
        if account is self.owner:
            return "admin"
        everyone = "none" if self.private else "read"
        return self.collaborators.get(account.login, everyone) if account else everyone

    def check_runs(self, sha: str) -> list[CheckRun]:
        """Every run on a commit, oldest first."""
        return sorted((run for suite in self.suites.get(sha, []) for run in suite.runs), key=lambda r: r.id)

    def latest_statuses(self, sha: str) -> list[CommitStatus]:
        return list({status.context.lower(): status for status in self.statuses.get(sha, [])}.values())
