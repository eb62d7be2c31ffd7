"""Who asks a query, and how accounts appear in it."""

from dataclasses import dataclass

from headway_simulator.access import Caller
from headway_simulator.errors import not_found
from headway_simulator.model.accounts import Account
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest, Thread
from headway_simulator.model.repositories import Repository
from headway_simulator.world import AnyNode, World


@dataclass(frozen=True)
class Viewer:
    world: World
    caller: Caller

    @property
    def account(self) -> Account:
        return self.caller.actor

    def find(self, kind: type[AnyNode], node_id: str) -> AnyNode:
        """What the viewer cannot see does not exist."""
        node = self.world.nodes.get(node_id)
        holder = node.pull if isinstance(node, Thread) else node
        repository = holder if isinstance(holder, Repository) else getattr(holder, "repository", None)
        if not isinstance(node, kind) or (repository and not self.caller.sees(repository)):
            raise not_found(f"Could not resolve to a node with the global id of '{node_id}'")
        return node

    def may_manage(self, pull: PullRequest, needs: str) -> bool:
        """A person must be the pull request's author, or have write access."""
        return self.caller.may(pull.repository, needs, "read" if pull.author is self.account else "write")

    def may_resolve(self, thread: Thread) -> bool:
        # GitHub asks an App for Contents: write here, which Pull requests: write does not bring.
        return all(self.may_manage(thread.pull, needs) for needs in ("contents=write", "pull_requests=write"))


def actor_node(account: Account) -> Json:
    """GraphQL names a bot without the suffix that REST gives it."""
    login = account.login.removesuffix("[bot]")
    return {"__typename": account.type, "id": account.node_id, "databaseId": account.id, "login": login}
