"""The hand-over through Redis: RQ jobs that each say "run the next task of this lane"."""

import threading
import time

import structlog
from redis import Redis
from rq import Queue, SimpleWorker
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from headway.config.settings import Settings
from headway.model.tasks import Lane
from headway_jobs.dispatch import lane_widths
from headway_jobs.execution import Executor

log = structlog.get_logger()

_executor: Executor | None = None  # RQ finds a job's function by name, so it cannot be given one


def run_next(lane: str) -> None:
    assert _executor is not None, "start these workers with `headway runner`"
    _executor.run_next(Lane(lane))


class Queues:
    def __init__(self, url: str, prefix: str) -> None:
        self._url = url
        self._prefix = prefix
        self._redis = Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5)
        self._queues = {lane: self._queue(lane, self._redis) for lane in Lane}

    def waiting(self, lane: Lane) -> int:
        return self._queues[lane].count

    def nudge(self, lane: Lane) -> None:
        # Deadlines and retries live in the database, so RQ needs no timeout and keeps no result.
        self._queues[lane].enqueue(run_next, str(lane), job_timeout=-1, result_ttl=0, failure_ttl=3600)

    def start_workers(self, executor: Executor, settings: Settings) -> None:
        """In threads, which share tokens, connections and imports; a forking worker would start cold each time."""
        global _executor  # noqa: PLW0603
        _executor = executor
        for lane, width in lane_widths(settings).items():
            for _ in range(width):
                threading.Thread(target=self._work, args=(lane,), name=lane, daemon=True).start()

    def _queue(self, lane: Lane, connection: Redis) -> Queue:
        return Queue(f"{self._prefix}-{lane}", connection=connection, serializer=JSONSerializer)

    def _work(self, lane: Lane) -> None:
        while True:  # a worker gives up when Redis stays away
            try:
                connection = Redis.from_url(self._url, socket_connect_timeout=5)
                worker = _ThreadWorker(
                    [self._queue(lane, connection)], connection=connection, serializer=JSONSerializer
                )
                worker.work(logging_level="WARNING")
            except Exception as error:
                log.warning("a worker lost Redis", cause=str(error))
            time.sleep(1)


class _ThreadWorker(SimpleWorker):
    """Signals belong to the main thread."""

    death_penalty_class = TimerDeathPenalty
    max_connection_wait_time = 2.0

    def _install_signal_handlers(self) -> None:
        pass
