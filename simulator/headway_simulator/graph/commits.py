"""Commits as GraphQL objects. Git is asked only for the fields that need it."""

from collections.abc import Mapping
from functools import partial

from headway_simulator.git.bare import Commit
from headway_simulator.graph.checks import check_suites, rollup_node
from headway_simulator.graph.connections import listed
from headway_simulator.graph.viewer import Viewer, actor_node
from headway_simulator.model.nodes import Json
from headway_simulator.model.repositories import Repository

_GITHUBS_SIGNATURE = {"__typename": "GpgSignature", "isValid": True, "wasSignedByGitHub": True}


def commit_node(viewer: Viewer, repository: Repository, sha: str) -> Json:
    def read() -> Commit:
        commit = repository.git.commit(sha)
        assert commit, "nothing is ever collected"
        return commit

    return {
        "__typename": "Commit",
        "oid": sha,
        "message": lambda _: read().message,
        "author": lambda _: _git_actor(viewer, read().author),
        "committer": lambda _: _git_actor(viewer, read().committer),
        "signature": _GITHUBS_SIGNATURE if sha in viewer.world.signed_commits else None,
        "parents": lambda arguments: listed(read().parents, partial(commit_node, viewer, repository), arguments),
        "checkSuites": partial(check_suites, viewer, repository, sha),
        "statusCheckRollup": lambda _: rollup_node(viewer, repository, sha),
    }


def _git_actor(viewer: Viewer, identity: Mapping[str, str]) -> Json:
    """The address alone decides, and here a bot is a User that keeps its suffix."""
    account = viewer.world.account_with_email(identity["email"])
    user = {**actor_node(account), "__typename": "User", "login": account.login} if account else None
    return {**identity, "user": user}
