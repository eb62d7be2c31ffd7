"""Repositories, forks, and people's rights in them."""

import re

from werkzeug import Response

from headway_simulator.errors import Refusal, invalid, not_found
from headway_simulator.events import emit
from headway_simulator.model.nodes import Json
from headway_simulator.replies import JsonResponse
from headway_simulator.rest.routing import Call, RepositoryCall, Routes
from headway_simulator.shapes.accounts import profile_json, user_json
from headway_simulator.shapes.repositories import MERGE_SETTINGS, full_repository_json

routes = Routes()


@routes.at_root("GET", "/user")
def get_user(call: Call) -> Json:
    if call.caller.app:
        raise Refusal(403, "Resource not accessible by integration")
    return profile_json(call.actor)


@routes.in_repository("GET", "", "metadata=read")
def get_repository(call: RepositoryCall) -> Json:
    return full_repository_json(call.repository)


@routes.in_repository("PATCH", "", "administration=write", role="admin")
def update_repository(call: RepositoryCall) -> Json:
    repository = call.repository
    name = call.body.optional("name", str) or repository.name
    branch = call.body.optional("default_branch", str) or repository.default_branch
    archived = call.body.optional("archived", bool)
    merge_methods = _merge_methods(call)
    delete_on_merge = call.body.optional("delete_branch_on_merge", bool)
    if name != repository.name:
        _check_name(call, repository.owner.login, name)
    if branch != repository.default_branch and not repository.git.branch(branch):
        raise invalid("Repository", "default_branch")
    repository.touch()
    repository.merge_methods = merge_methods
    if delete_on_merge is not None:
        repository.delete_branch_on_merge = delete_on_merge
    if name != repository.name:
        former, repository.name = repository.name, name
        call.world.repositories[repository.full_name.lower()] = repository
        _announce(call, "renamed", changes={"repository": {"name": {"from": former}}})
    if branch != repository.default_branch:
        former, repository.default_branch = repository.default_branch, branch
        repository.git.set_default_branch(branch)
        _announce(call, "edited", changes={"default_branch": {"from": former}})
    if archived is not None and archived != repository.archived:
        repository.archived = archived
        _announce(call, "archived" if archived else "unarchived")
    return full_repository_json(repository)


@routes.in_repository("POST", "/forks", "administration=write")
def create_fork(call: RepositoryCall) -> Response:
    parent = call.repository
    forks = (each for each in call.world.repositories.values() if each.parent is parent)
    fork = next((each for each in forks if each.owner is call.actor), None)
    if fork is None:
        name = call.body.optional("name", str) or parent.name
        _check_name(call, call.actor.login, name)
        fork = call.world.add_repository(call.actor, name, parent.default_branch, parent.private, parent)
    return JsonResponse(full_repository_json(fork), 202)


@routes.in_repository("GET", "/collaborators/<login>/permission", "metadata=read")
def get_permission(call: RepositoryCall, login: str) -> Json:
    account = call.world.account(login)
    # Bots such as `Copilot`, whose login has no suffix, are not known to this route.
    if account is None or (account.type == "Bot" and not account.login.endswith("[bot]")):
        raise not_found(f"{login} is not a user")
    role = call.repository.role_of(account)
    permission = {"maintain": "write", "triage": "read"}.get(role, role)
    role_name = "" if role == "none" else role
    return {
        "permission": permission,
        "role_name": role_name,
        "user": {**user_json(account), "role_name": role_name},
    }


def _merge_methods(call: RepositoryCall) -> tuple[str, ...]:
    asked = {method: call.body.optional(setting, bool) for method, setting in MERGE_SETTINGS.items()}
    present = call.repository.merge_methods
    methods = tuple(method for method, allow in asked.items() if (method in present if allow is None else allow))
    if not methods:
        raise invalid("Repository", "merge_commit_allowed", "Sorry, you need to allow at least one merge strategy.")
    return methods


def _check_name(call: RepositoryCall, owner: str, name: str) -> None:
    if not re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII):
        raise invalid("Repository", "name")
    if call.world.name_is_taken(f"{owner}/{name}"):
        raise invalid("Repository", "name", "name already exists on this account")


def _announce(call: RepositoryCall, action: str, **extra: object) -> None:
    emit(call.world, "repository", call.repository, call.actor, lambda: {"action": action, **extra})
