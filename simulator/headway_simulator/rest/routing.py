"""How a route is declared, and what its handler is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from werkzeug import Request, Response
from werkzeug.routing import Rule

from headway_simulator.access import Caller
from headway_simulator.errors import Refusal, not_found
from headway_simulator.git.bare import Commit
from headway_simulator.model.accounts import Account
from headway_simulator.model.issues import Issue
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository
from headway_simulator.replies import JsonResponse
from headway_simulator.rest.fields import Fields
from headway_simulator.world import AnyNode, World

Handler = TypeVar("Handler", bound=Callable[..., Response | Json | list[Json]])
Item = TypeVar("Item")


@dataclass
class Call:
    world: World
    caller: Caller
    request: Request
    body: Fields
    api_version: str

    @property
    def actor(self) -> Account:
        return self.caller.actor

    @property
    def per_page(self) -> int:
        asked = self.request.args.get("per_page", 30, type=int)
        return min(asked, 100) if asked > 0 else 30

    def link(self, relation: str, **query: object) -> str:
        url = self.world.site.web_url + quote(self.request.path)
        return f'<{url}?{urlencode({**self.request.args, **query})}>; rel="{relation}"'

    def page(self, items: Sequence[Item], shape: Callable[[Item], Json], key: str = "", **extra: Any) -> Response:
        """One page with its `Link` header: a list, or with `key` an object that also has the total."""
        size, number = self.per_page, max(self.request.args.get("page", 1, type=int), 1)
        last = -(-len(items) // size)
        pages = {"prev": number - 1, "first": 1} if number > 1 else {}
        if number < last:
            pages |= {"next": number + 1, "last": last}
        links = ", ".join(self.link(relation, page=page) for relation, page in pages.items())
        shown = [shape(item) for item in items[(number - 1) * size : number * size]]
        document = {"total_count": len(items), key: shown, **extra} if key else shown
        return JsonResponse(document, headers={"Link": links} if links else None)


@dataclass
class RepositoryCall(Call):
    repository: Repository

    def issue(self, number: int) -> Issue:
        if number not in self.repository.issues:
            raise not_found()
        return self.repository.issues[number]

    def pull(self, number: int) -> PullRequest:
        issue = self.issue(number)
        if not isinstance(issue, PullRequest):
            raise not_found()
        return issue

    def find(self, kind: type[AnyNode], number: int) -> AnyNode:
        node = self.world.find(kind, number)
        if node is None or getattr(node, "repository", None) is not self.repository:
            raise not_found()
        return node

    def commit(self, sha_or_branch: str) -> Commit:
        commit = self.repository.git.commit(sha_or_branch)
        if commit is None:
            raise Refusal(422, f"No commit found for SHA: {sha_or_branch}")
        return commit

    def require_author_or_writer(self, author: Account, needs: str) -> None:
        self.caller.require(self.repository, needs, "read" if author is self.actor else "write")


@dataclass(frozen=True)
class RepositoryRoute:
    handler: Callable[..., Any]
    needs: str
    role: str


class Routes:
    def __init__(self) -> None:
        self.rules: list[Rule] = []

    def at_root(self, method: str, path: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.rules.append(Rule(path, methods=[method], endpoint=handler))
            return handler

        return register

    def in_repository(self, method: str, path: str, needs: str, role: str = "read") -> Callable[[Handler], Handler]:
        """A route below `/repos/OWNER/NAME`, for an App with a permission or a person with a role."""

        def register(handler: Handler) -> Handler:
            route = RepositoryRoute(handler, needs, role)
            self.rules.append(Rule(f"/repository{path}", methods=[method], endpoint=route))
            return handler

        return register


def created(document: Json) -> Response:
    return JsonResponse(document, 201)


def no_content() -> Response:
    return Response(b"", 204)
