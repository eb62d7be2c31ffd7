"""How soon `Headway ready` turns green once the last reason has cleared."""

from collections.abc import Iterator

from benchmarks.figures import Figure, Unsound, median_and_worst
from benchmarks.workload import running_workload
from headway.model.posts import READY_CHECK
from tests.support.ci import CI


def measure(quick: bool) -> Iterator[Figure]:
    with running_workload(files=3) as workload:
        github, ci = workload.stage.github, CI(workload.repo)
        workload.model.finds()
        workload.repo.push_to("main", {".github/headway.yml": "gate: true\nauto_review: true\n"})
        seconds = []
        for _ in range(3 if quick else 9):
            pull = workload.open_pull(3)
            run = ci.reports(pull.head, None)
            with workload.github_latency():
                ci.finishes(run, "success")
            if pull.state_of(name=READY_CHECK) != "success":
                raise Unsound(f"{pull} did not become ready.")
            own = f"{workload.stage.app.slug}[bot]"
            cleared = next(one for one in reversed(github.requests) if one.path.endswith(f"/check-runs/{run['id']}"))
            green = next(one for one in reversed(github.requests) if one.actor == own and "/check-runs" in one.path)
            seconds.append(green.finished_at - cleared.finished_at)
    yield from median_and_worst("ready_seconds", "Last check passed to `Headway ready` green", seconds, at_most=0.3)
