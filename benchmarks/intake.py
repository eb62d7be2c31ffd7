"""How fast deliveries are stored, with the jobs running, against a route that only checks the signature."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean, median

from sqlalchemy import select

from benchmarks.figures import COUNT, RATIO, Figure, Unsound
from benchmarks.load import Burst, send_burst
from benchmarks.signature_only import SignatureOnly
from benchmarks.workload import Workload, running_workload
from headway.config.settings import Settings
from headway.store.database import Database
from headway.store.deliveries import DeliveryRow
from headway_cli.demo.service import Service
from headway_service.webhooks import WEBHOOK_PATH

EVENT = "pull_request"
PULL_REQUESTS = 10
PAYLOAD_BYTES = 25_000
SMALLEST_RATIO = 0.5
_WARM_UP_SECONDS = 0.3


def measure(quick: bool) -> Iterator[Figure]:
    rounds, seconds = (1, 3) if quick else (3, 10)  # longer than rereads are put off in a flood
    # In this process the senders would wait for the simulator, which holds the same GIL.
    with running_workload(files=3) as workload, ProcessPoolExecutor(1, get_context("spawn")) as sender:
        service, secret = workload.stage.service, workload.stage.app.webhook_secret or ""
        bodies = payloads(workload)

        def burst_to(server: Service, seconds: float) -> Burst:
            burst = sender.submit(send_burst, server.port, WEBHOOK_PATH, EVENT, bodies, secret, seconds).result()
            if burst.refusals:
                raise Unsound(f"Deliveries were refused: {set(burst.refusals)}")
            workload.repo.settle()
            return burst

        folder = service.data_dir.parent / "signature-only"
        with SignatureOnly(folder, {"HEADWAY_WEBHOOK_SECRET": secret}) as yardstick, workload.github_latency():
            for server in (yardstick, service):
                burst_to(server, _WARM_UP_SECONDS)
            # In turns, so that whatever else the machine does slows both alike.
            pairs = [(burst_to(yardstick, seconds), burst_to(service, seconds)) for _ in range(rounds)]
        verified, stored = zip(*pairs, strict=True)
        lost = _count_lost(service, stored)

    size = f"{mean(map(len, bodies)) / 1000:.0f} KB"
    yield from _rate_and_p99("intake", f"Deliveries of {size} stored a second", stored)
    yield Figure("intake_lost", "  acknowledged, but not in the database", lost, COUNT, at_most=0)
    yield from _rate_and_p99("signature_only", "Deliveries a second, signature only", verified)
    ratio = median(durable.rate / plain.rate for plain, durable in pairs)
    yield Figure("intake_ratio", "Stored against signature only", ratio, RATIO, at_least=SMALLEST_RATIO)


def payloads(workload: Workload) -> list[bytes]:
    """What the simulator sent for new pull requests, whose descriptions make up the size."""

    def opened(description: str) -> bytes:
        workload.open_pull(3, description)
        delivery = next(one for one in reversed(workload.stage.github.webhooks.sent) if one.event == EVENT)
        return json.dumps(delivery.payload, separators=(",", ":")).encode()

    description = "x" * (PAYLOAD_BYTES - len(opened("")))
    return [opened(description) for _ in range(PULL_REQUESTS)]


def _count_lost(service: Service, bursts: Sequence[Burst]) -> int:
    service.stop(kill=True)  # so that nothing is written on the way out
    database = Database(Settings(data_dir=service.data_dir, database_url=None).database)
    with database.read() as session:
        kept = set(session.scalars(select(DeliveryRow.guid)))
    database.engine.dispose()
    return sum(guid not in kept for burst in bursts for guid in burst.acknowledged)


def _rate_and_p99(key: str, label: str, bursts: Sequence[Burst]) -> list[Figure]:
    return [
        Figure(f"{key}_per_second", label, median(burst.rate for burst in bursts), COUNT),
        Figure(f"{key}_p99_ms", "  p99", 1000 * median(burst.p99_seconds for burst in bursts), "{:.0f} ms"),
    ]
