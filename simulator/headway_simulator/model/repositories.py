"""A repository, and who may do what in it."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from headway_simulator.git.bare import BareRepository
from headway_simulator.model.accounts import Account, App
from headway_simulator.model.issues import Issue, Label
from headway_simulator.model.nodes import Node, Site, timestamp
from headway_simulator.model.protection import MERGE_METHODS, Protection, RequiredCheck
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
    merge_methods: tuple[str, ...] = MERGE_METHODS
    delete_branch_on_merge: bool = False
    protections: tuple[Protection, ...] = ()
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

    def is_writer(self, account: Account) -> bool:
        return account.type == "Bot" or ROLES.index(self.role_of(account)) >= ROLES.index("write")

    def protect(
        self,
        branch: str,
        *,
        required_checks: Iterable[str | tuple[str, int]] = (),
        required_approvals: int = 0,
        up_to_date: bool = False,
        resolve_conversations: bool = False,
        merge_queue: bool = False,
        merge_methods: Sequence[str] | None = None,
        ruleset: bool = False,
        bypass_apps: Iterable[App | int | str] = (),
    ) -> None:
        """Replace the branch's classic protection, or its ruleset. Where it has both, both apply."""
        methods = tuple(MERGE_METHODS if merge_methods is None else merge_methods)
        if not methods or set(methods) - set(MERGE_METHODS):
            raise ValueError(f"merge_methods must be some of {MERGE_METHODS}")
        if merge_methods and not (ruleset or merge_queue):
            raise ValueError(
                "classic protection cannot limit merge methods: use a ruleset, or the repository's setting"
            )
        checks = [RequiredCheck(each) if isinstance(each, str) else RequiredCheck(*each) for each in required_checks]
        protection = Protection(
            branch=branch,
            ruleset=ruleset,
            required_checks=tuple(checks),
            required_approvals=required_approvals,
            up_to_date=up_to_date,
            resolve_conversations=resolve_conversations,
            merge_queue=merge_queue,
            merge_methods=methods,
            bypass_apps=tuple(bypass_apps),
        )
        others = [each for each in self.protections if (each.branch, each.ruleset) != (branch, ruleset)]
        self.protections = (*others, protection)

    def unprotect(self, branch: str) -> None:
        self.protections = tuple(each for each in self.protections if each.branch != branch)

    def rules_on(self, branch: str) -> list[Protection]:
        return [each for each in self.protections if each.branch == branch]

    def check_runs(self, sha: str) -> list[CheckRun]:
        """Every run on a commit, oldest first."""
        return sorted((run for suite in self.suites.get(sha, []) for run in suite.runs), key=lambda r: r.id)

    def latest_statuses(self, sha: str) -> list[CommitStatus]:
        return list({status.context.lower(): status for status in self.statuses.get(sha, [])}.values())
