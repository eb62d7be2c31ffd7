"""Check suites, check runs and commit statuses."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from headway_simulator.model.accounts import Account, App
from headway_simulator.model.nodes import Json, WideNode, timestamp
from headway_simulator.model.repositories import Repository

PASSING = ("success", "neutral", "skipped")
WORST_FIRST = ("action_required", "cancelled", "timed_out", "failure", *PASSING)


@dataclass(eq=False, repr=False, kw_only=True)
class CheckSuite(WideNode):
    PREFIX = "CS"

    repository: Repository
    app: App
    head_sha: str
    head_branch: str | None = None
    rerequested: bool = False
    held_workflow: str | None = None  # the name of a workflow that awaits a maintainer's approval
    runs: list[CheckRun] = field(default_factory=list)

    @property
    def workflow(self) -> str | None:
        return self.held_workflow or next((run.workflow for run in self.runs if run.workflow), None)

    @property
    def status(self) -> str:
        if self.held_workflow:
            return "completed"
        statuses = {run.status for run in latest_runs(self.runs)}
        if self.rerequested or statuses <= {"queued"}:
            return "queued"
        return "completed" if statuses == {"completed"} else "in_progress"

    @property
    def conclusion(self) -> str | None:
        if self.held_workflow:
            return "action_required"
        if self.status != "completed":
            return None
        return min((run.conclusion for run in latest_runs(self.runs) if run.conclusion), key=WORST_FIRST.index)


@dataclass(eq=False, repr=False, kw_only=True)
class CheckRun(WideNode):
    PREFIX = "CR"

    suite: CheckSuite
    name: str
    status: str = "queued"
    conclusion: str | None = None
    started_at: str = field(default_factory=timestamp)
    completed_at: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[Json] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)
    workflow: str | None = None
    log: str | None = None

    @property
    def repository(self) -> Repository:
        return self.suite.repository

    @property
    def state(self) -> str:
        """In the terms of a commit status."""
        return "PENDING" if self.conclusion is None else "SUCCESS" if self.conclusion in PASSING else "FAILURE"

    @property
    def html_url(self) -> str:
        return f"{self.repository.html_url}/runs/{self.id}"


@dataclass(eq=False, repr=False, kw_only=True)
class CommitStatus(WideNode):
    PREFIX = "SC"

    repository: Repository
    sha: str
    creator: Account
    app: App | None
    state: str
    context: str
    description: str | None
    target_url: str | None


def latest_runs(oldest_first: Iterable[CheckRun]) -> list[CheckRun]:
    newest = {(run.suite.app, run.workflow, run.name): run for run in oldest_first}
    return sorted(newest.values(), key=lambda run: run.id)
