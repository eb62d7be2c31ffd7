"""How soon a worker hears, and what workers and idle pull requests cost."""

import socket
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from statistics import median, quantiles

import psutil

from benchmarks.figures import COUNT, RATIO, SECONDS, Figure, Unsound
from benchmarks.intake import EVENT, payloads
from benchmarks.load import send_burst
from benchmarks.workload import Workload, running_workload
from headway.config.settings import Settings
from headway_jobs.sweep import INSTALLATIONS_INTERVAL
from headway_service.webhooks import WEBHOOK_PATH
from tests.support.worker import Worker, path_of

WAITING_WORKERS = 500
IDLE_PULL_REQUESTS = 100
_IDLE_SWEEP_SECONDS = 1


def measure(quick: bool) -> Iterator[Figure]:
    with running_workload(files=3) as workload:
        pull = workload.open_pull(3)
        worker = Worker(workload.repo).claim(pull)
        lags = []
        with workload.github_latency(), ThreadPoolExecutor(1) as pool:
            for number in range(10 if quick else 40):
                waiting = pool.submit(lambda: (worker.next(timeout=10), time.time()))
                pull.comment(f"Remark {number}", settle=False)
                message, heard_at = waiting.result()
                if not message or f"Remark {number}" not in message["text"]:
                    raise Unsound(f"The worker did not get remark {number}.")
                worker.ack(message)
                workload.repo.settle()
                lags.append(heard_at - workload.stage.github.webhooks.sent[-1].sent_at)
        p95 = quantiles(lags, n=20, method="inclusive")[-1]
        yield Figure("feedback_p95_seconds", "Comment to waiting worker, p95", p95, SECONDS, at_most=0.25)
        yield _client_start(worker)
        if not quick:
            yield _intake_beside_waiting_workers(workload)
    if not quick:
        yield _idle_calls()


def _client_start(worker: Worker) -> Figure:
    def timed() -> float:
        started = time.perf_counter()
        worker.ask("pr", "ls")
        return time.perf_counter() - started

    seconds = median(timed() for _ in range(9))
    return Figure("client_seconds", "`headway pr ls`, start to exit", seconds, SECONDS, at_most=0.2)


def _intake_beside_waiting_workers(workload: Workload) -> Figure:
    service, secret, bodies = workload.stage.service, workload.stage.app.webhook_secret or "", payloads(workload)
    tokens = [Worker(workload.repo).token for _ in range(WAITING_WORKERS)]
    with ProcessPoolExecutor(1, get_context("spawn")) as sender:

        def rate(waiting: list[str]) -> float:
            with ExitStack() as polls:
                for token in waiting:
                    connection = polls.enter_context(socket.create_connection(("127.0.0.1", service.port)))
                    request = (
                        f"GET /api/v1/messages/next?timeout=12 HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer {token}"
                    )
                    connection.sendall(f"{request}\r\n\r\n".encode())
                started = time.monotonic()
                time.sleep(3 if waiting else 0)
                if psutil.Process(service.processes[0].pid).num_threads() < len(waiting):
                    raise Unsound("The workers are not all waiting.")
                burst = sender.submit(send_burst, service.port, WEBHOOK_PATH, EVENT, bodies, secret, 3).result()
                workload.repo.settle()
                time.sleep(max(0, started + 13 - time.monotonic()) if waiting else 0)  # until the polls have ended
                return burst.rate

        rate([])
        ratio = median(rate(tokens) / rate([]) for _ in range(3))
    return Figure(
        "intake_ratio_waiting",
        f"Intake with {WAITING_WORKERS} workers waiting, against none",
        ratio,
        RATIO,
        at_least=0.9,
    )


def _idle_calls() -> Figure:
    """Counted on a quick sweep, and scaled to the default intervals."""
    with running_workload(files=1) as workload:
        stage, worker = workload.stage, Worker(workload.repo)
        for _ in range(IDLE_PULL_REQUESTS):
            worker.call("PUT", f"{path_of(workload.open_pull(1))}/claim")
        stage.service.stop()
        stage.service.env["HEADWAY_SWEEP_SECONDS"] = str(_IDLE_SWEEP_SECONDS)
        restarted = len(stage.github.requests)
        stage.service.start()
        time.sleep(4 * _IDLE_SWEEP_SECONDS)
        workload.repo.settle()
        listings = sum("/installation" in one.path and one.kind == "rest" for one in stage.github.requests[restarted:])
        settled = len(stage.github.requests)
        time.sleep(6 * _IDLE_SWEEP_SECONDS)
        queries = [one.request_body["query"] for one in stage.github.requests[settled:] if one.kind == "graphql"]
        sweeps = sum(query.startswith("query Survey") for query in queries)
        if not sweeps:
            raise Unsound("No sweep ran.")
        per_sweep = stage.api_calls(settled) / sweeps
    hourly = (
        per_sweep * 3600 / Settings.model_fields["sweep_seconds"].default + listings * 3600 / INSTALLATIONS_INTERVAL
    )
    label = f"API calls an hour, {IDLE_PULL_REQUESTS} claimed pull requests idle"
    return Figure("idle_api_calls_per_hour", label, hourly, COUNT, at_most=24)
