"""Serves the application with granian, in this one process."""

from collections.abc import Callable
from typing import Any

from flask import Flask
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server import MTServer

_MAX_REQUESTS = 2048  # at once; a thread exists only while a request needs it
_DRAIN_SECONDS = 3


class _OneProcessServer(MTServer):
    """Granian's usual form adds a supervisor and a helper process: 45 MB, and an orphan after `kill -9`.

    Its threaded form refuses to start under the GIL, where several workers would gain nothing. We have one.
    """

    on_stopping: Callable[[], None]

    def _check_gil(self) -> None:
        pass

    def _stop_workers(self) -> None:
        """Granian would wait without limit, for a long poll or a client that never finishes its request."""
        self.on_stopping()
        workers: list[Any] = self.wrks
        for worker in workers:
            worker.terminate()
            worker.join(_DRAIN_SECONDS)


def serve_forever(
    app: Flask, host: str, port: int, on_ready: Callable[[], None], on_stopping: Callable[[], None] = lambda: None
) -> None:
    """Returns after SIGINT or SIGTERM. Its threads may live on, so the caller ends the process."""
    server = _OneProcessServer(
        "headway",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        backpressure=_MAX_REQUESTS,
        blocking_threads=_MAX_REQUESTS,
        log_level=LogLevels.error,
    )
    server.on_stopping = on_stopping
    server.on_startup(on_ready)
    server.serve(target_loader=lambda: app, wrap_loader=False)
