"""Looks people's rights up, several at once and while other work goes on."""

import time
from collections.abc import Iterable
from concurrent.futures import Executor, Future

from headway.github.repository import RepositoryClient
from headway.model.actor import Role
from headway.model.feedback import Observation
from headway.model.snapshot import Discussion

_TRUSTED_FOR = 15 * 60  # seconds; commands, new comments and merges always get a fresh look


class Roles:
    def __init__(self, github: RepositoryClient, pool: Executor) -> None:
        self._github = github
        self._pool = pool
        self._lookups: dict[str, Future[Role]] = {}

    def look_up(self, logins: Iterable[str]) -> None:
        for login in set(logins) - set(self._lookups):
            self._lookups[login] = self._pool.submit(self._github.role_of, login)

    def look_up_speakers(self, discussion: Discussion, before: Observation) -> None:
        """A bot is heard by its name alone."""
        known = {comment.key for comment in before.discussion.everything_said()}
        recent = {login for login, (_, at) in before.roles.items() if time.time() - at < _TRUSTED_FOR}
        self.look_up(
            comment.author.login
            for comment in discussion.everything_said()
            if not comment.author.is_bot and (comment.key not in known or comment.author.login not in recent)
        )

    def results(self) -> dict[str, Role]:
        return {login: lookup.result() for login, lookup in self._lookups.items()}
