"""All the state of one simulated GitHub, and the ways to find things in it."""

import re
import secrets
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from headway_simulator.git.bare import BareRepository
from headway_simulator.model.accounts import Account, AccountType, App, Installation, InstallationToken
from headway_simulator.model.checks import CheckSuite
from headway_simulator.model.nodes import Node, Site
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.queue_entries import QueueEntry
from headway_simulator.model.repositories import Repository
from headway_simulator.webhooks import Webhooks

AnyNode = TypeVar("AnyNode", bound=Node)


def slug_of(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


class World:
    def __init__(self, root: Path, site: Site) -> None:
        self.root = root
        self.site = site
        # Held for one API call, so that each sees one state; never while sleeping or moving a pack.
        self.lock = threading.RLock()
        self.webhooks = Webhooks(deadline=30 if site.enterprise else 10)
        self.nodes: dict[str, Node] = {}
        self.accounts: dict[str, Account] = {}  # by lower-case login
        self.repositories: dict[str, Repository] = {}  # by lower-case name, former names too
        self.apps: list[App] = []
        self.installations: list[Installation] = []
        self.user_tokens: dict[str, Account] = {}
        self.installation_tokens: dict[str, InstallationToken] = {}
        self.manifest_codes: dict[str, tuple[App, float]] = {}  # with the time at which each expires
        self.log_downloads: dict[str, str] = {}
        self.signed_commits: set[str] = set()  # by GitHub, which alone signs here
        self.queue_entries: list[QueueEntry] = []  # of all merge queues, oldest first
        self.browser_user: Account | None = None

    def keep(self, node: AnyNode) -> AnyNode:
        self.nodes[node.node_id] = node
        return node

    def forget(self, node: Node) -> None:
        del self.nodes[node.node_id]

    def find(self, kind: type[AnyNode], number: int) -> AnyNode | None:
        node = self.nodes.get(kind.node_id_for(number))
        return node if isinstance(node, kind) else None

    def account(self, login: str) -> Account | None:
        return self.accounts.get(login.lower())

    def account_with_email(self, email: str) -> Account | None:
        account = self.account(email.partition("@")[0].rpartition("+")[2])
        return account if account and account.email.lower() == email.lower() else None

    def repository(self, full_name: str) -> Repository | None:
        return self.repositories.get(full_name.lower())

    def installations_on(self, repository: Repository) -> list[Installation]:
        return [each for each in self.installations if repository in each.repositories]

    def queue(self, repository: Repository, branch: str) -> list[QueueEntry]:
        return [each for each in self.queue_entries if (each.pull.repository, each.base_branch) == (repository, branch)]

    def queue_entry(self, pull: PullRequest) -> QueueEntry | None:
        return next((each for each in self.queue_entries if each.pull is pull), None)

    def entries_ahead_of(self, entry: QueueEntry) -> list[QueueEntry]:
        queue = self.queue(entry.pull.repository, entry.base_branch)
        return queue[: queue.index(entry)]

    def ensure_account(self, login: str, kind: AccountType) -> Account:
        if existing := self.account(login):
            return existing
        account = self.keep(Account(site=self.site, login=login, type=kind))
        self.accounts[login.lower()] = self.user_tokens[account.token] = account
        return account

    def add_repository(
        self, owner: Account, name: str, default_branch: str, private: bool, parent: Repository | None = None
    ) -> Repository:
        # The folder is not named after the repository, which can be renamed and its name reused.
        folder = self.root / f"{secrets.token_hex(6)}.git"
        git = BareRepository(folder, default_branch, fork_of=parent.git if parent else None)
        repository = Repository(
            owner=owner, name=name, git=git, default_branch=default_branch, private=private, parent=parent
        )
        self.repositories[repository.full_name.lower()] = repository
        return self.keep(repository)

    def name_is_taken(self, full_name: str) -> bool:
        holder = self.repository(full_name)
        return holder is not None and holder.full_name.lower() == full_name.lower()

    def add_app(self, name: str, owner: Account, permissions: Mapping[str, str], events: Iterable[str]) -> App:
        slug = slug_of(name)
        app = App(
            name=name,
            slug=slug,
            owner=owner,
            bot=self.ensure_account(f"{slug}[bot]", "Bot"),
            permissions={"metadata": "read", **permissions},
            events=list(events),
        )
        self.apps.append(app)
        return self.keep(app)

    def ensure_suite(self, repository: Repository, app: App, sha: str) -> CheckSuite:
        suites = repository.suites.setdefault(sha, [])
        suite = next((each for each in suites if each.app is app and not each.held_workflow), None)
        if suite is None:
            suite = self.keep(CheckSuite(repository=repository, app=app, head_sha=sha))
            suites.append(suite)
        return suite
