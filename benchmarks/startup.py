"""From starting `headway serve` to its first answer."""

import shutil
import time
from collections.abc import Iterator

from benchmarks.figures import Figure, median_and_worst
from benchmarks.workload import running_workload
from headway_cli.demo.service import Service

TARGET_SECONDS = 1.5


def measure(quick: bool) -> Iterator[Figure]:
    with running_workload(files=3) as workload:
        workload.open_pull(3)
        for database in ("existing", "fresh"):
            is_fresh = database == "fresh"
            seconds = [_restart(workload.stage.service, is_fresh) for _ in range(2 if quick else 7)]
            label = f"Start to first answer, {database} database"
            yield from median_and_worst(f"start_seconds_{database}_database", label, seconds, TARGET_SECONDS)


def _restart(service: Service, is_fresh: bool) -> float:
    service.stop()
    if is_fresh:
        shutil.rmtree(service.data_dir)
    started = time.perf_counter()
    service.start()
    return time.perf_counter() - started
