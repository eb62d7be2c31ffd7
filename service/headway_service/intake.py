"""Stores deliveries durably. Those that arrive together share one commit, and so one disk sync."""

import threading
from concurrent.futures import Future
from queue import SimpleQueue

from headway.actions.intake import accept
from headway.model.events import Delivery
from headway.runtime import Runtime
from headway.store.database import Transaction
from headway.store.repositories import AppRow

_GITHUB_WAITS = 10  # seconds


class Intake:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._arrivals: SimpleQueue[tuple[Delivery, Future[None]]] = SimpleQueue()
        self._own_login: str | None = None
        threading.Thread(target=self._write_batches, name="intake", daemon=True).start()

    def store(self, delivery: Delivery) -> None:
        """Returns once it is on disk."""
        stored: Future[None] = Future()
        self._arrivals.put((delivery, stored))
        stored.result(_GITHUB_WAITS)

    def _write_batches(self) -> None:
        while True:
            batch = [self._arrivals.get()]
            try:
                with self._runtime.database.write() as tx:
                    batch += [self._arrivals.get() for _ in range(self._arrivals.qsize())]
                    accept(tx, [delivery for delivery, _ in batch], self._login(tx))
            except Exception as error:
                for _, stored in batch:
                    stored.set_exception(error)
            else:
                for _, stored in batch:
                    stored.set_result(None)

    def _login(self, tx: Transaction) -> str | None:
        app = self._runtime.app
        if self._own_login is None and app and (row := tx.get(AppRow, app.id)) and row.slug:
            self._own_login = f"{row.slug}[bot]"
        return self._own_login
