"""Workflow runs that wait for a maintainer's approval, as those of a first-time contributor do."""

from headway_simulator.events import emit
from headway_simulator.model.accounts import App
from headway_simulator.model.checks import CheckSuite
from headway_simulator.model.repositories import Repository
from headway_simulator.shapes.checks import check_suite_json
from headway_simulator.world import World


def hold_workflow(world: World, repository: Repository, sha: str, workflow: str) -> None:
    commit = repository.git.commit(sha)
    if commit is None:
        raise ValueError(f"{repository.full_name} has no commit {sha}")
    actions = _actions_app(world)
    suite = CheckSuite(repository=repository, app=actions, head_sha=commit.sha, held_workflow=workflow)
    repository.suites.setdefault(commit.sha, []).append(world.keep(suite))
    details = {"action": "completed", "check_suite": check_suite_json(suite)}
    emit(world, "check_suite", repository, actions.bot, details.copy)


def release_workflows(world: World, repository: Repository, sha: str) -> None:
    suites = repository.suites.get(sha, [])
    for suite in [each for each in suites if each.held_workflow]:
        suites.remove(suite)
        world.forget(suite)


def _actions_app(world: World) -> App:
    registered = next((app for app in world.apps if app.slug == "github-actions"), None)
    return registered or world.add_app("GitHub Actions", world.ensure_account("github", "Organization"), {}, ())
