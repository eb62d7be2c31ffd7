"""Failures on demand."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from headway_simulator.model.accounts import App
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest
from headway_simulator.pushes import show_pushed_head
from headway_simulator.world import World


@dataclass(eq=False)
class Fault:
    method: str
    pattern: re.Pattern[str]
    status: int
    remaining: int | None
    after_write: bool
    headers: Mapping[str, str]
    body: Json | None
    delay: float
    app: App | None


@dataclass(eq=False)
class Interruption:
    method: str
    pattern: re.Pattern[str]
    action: Callable[[], object]
    app: App | None


class Faults:
    def __init__(self, world: World) -> None:
        self._world = world
        self._lock = threading.Lock()
        self._faults: list[Fault] = []
        self._interruptions: list[Interruption] = []

    def fail(
        self,
        method: str,
        pattern: str,
        status: int = 502,
        times: int | None = 1,
        after_write: bool = False,
        headers: Mapping[str, str] | None = None,
        *,
        body: Json | None = None,
        delay: float = 0.0,
        app: App | None = None,
    ) -> None:
        """Answer an App's next `times` matching requests with `status`, `delay` seconds late.

        With `after_write` the request takes effect first. People's requests are never hit.
        """
        fault = Fault(method.upper(), re.compile(pattern), status, times, after_write, headers or {}, body, delay, app)
        with self._lock:
            self._faults.append(fault)

    def before(self, method: str, pattern: str, action: Callable[[], object], *, app: App | None = None) -> None:
        """Run `action` once, just before an App's next matching request is handled. It may push or call the API."""
        with self._lock:
            self._interruptions.append(Interruption(method.upper(), re.compile(pattern), action, app))

    def clear(self) -> None:
        with self._lock:
            self._faults.clear()
            self._interruptions.clear()

    def run_interruptions(self, method: str, path: str, app: App) -> None:
        with self._lock:
            due = [
                each
                for each in self._interruptions
                if each.method == method and each.app in (None, app) and each.pattern.search(path)
            ]
            self._interruptions = [each for each in self._interruptions if each not in due]
        for interruption in due:
            interruption.action()

    def take(self, method: str, path: str, app: App) -> Fault | None:
        with self._lock:
            for fault in self._faults:
                applies = fault.remaining != 0 and fault.method == method and fault.app in (None, app)
                if applies and fault.pattern.search(path):
                    if fault.remaining is not None:
                        fault.remaining -= 1
                    return fault
        return None

    @contextmanager
    def trail(self, full_name: str, number: int) -> Iterator[None]:
        """Keep the API's head and `refs/pull/N/head` where they are, while pushes send their webhooks."""
        pull = self._world.repositories[full_name.lower()].issues[number]
        if not isinstance(pull, PullRequest):
            raise ValueError(f"{full_name}#{number} is not a pull request")
        pull.trailing = True
        try:
            yield
        finally:
            with self._world.lock:
                pull.trailing = False
                show_pushed_head(pull)
