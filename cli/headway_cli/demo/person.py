"""Someone who uses GitHub through its API and through git."""

import os
import subprocess
from pathlib import Path
from typing import Any

from headway_cli.demo.service import loopback_session
from headway_cli.failure import Failure


class Person:
    def __init__(self, login: str, token: str, api_url: str) -> None:
        self.login = login
        self.token = token
        self._api_url = api_url
        self._http = loopback_session()
        self._http.headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, path: str, /, **body: Any) -> Any:
        reply = self._http.request(method, path if "://" in path else f"{self._api_url}{path}", json=body or None)
        if not reply.ok:
            raise Failure(f"{method} {path} was answered with {reply.status_code}: {reply.text}")
        return reply.json() if reply.content else None

    def listing(self, path: str, inside: str | None = None, **params: str) -> list[dict[str, Any]]:
        items = []
        reply = self._http.get(f"{self._api_url}{path}", params={"per_page": "100", **params})
        while True:
            reply.raise_for_status()
            items += reply.json()[inside] if inside else reply.json()
            if "next" not in reply.links:
                return items
            reply = self._http.get(reply.links["next"]["url"])


def git(folder: Path, *arguments: str, env: dict[str, str] | None = None) -> str:
    """Without the user's own configuration and hooks, and outside whatever repository we were started in."""
    isolated = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        isolated |= {f"GIT_{role}_NAME": "maintainer", f"GIT_{role}_EMAIL": "maintainer@example.com"}
    finished = subprocess.run(
        ["git", "-C", folder, *arguments], env=isolated | (env or {}), capture_output=True, check=False
    )
    if finished.returncode:
        raise Failure(finished.stderr.decode(errors="replace").strip())
    return finished.stdout.decode(errors="replace").strip()
