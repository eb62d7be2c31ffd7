"""Rereads one pull request, and acts on how it now stands."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from headway.actions.claims import end_claim_if_closed
from headway.actions.messages import refresh_messages
from headway.actions.observe import observe
from headway.actions.publish import tend_threads
from headway.actions.request_review import review_if_due
from headway.actions.track import Groundwork, track
from headway.git.repository import GitError
from headway.github.errors import Rejected
from headway.github.repository import RepositoryClient
from headway.model.actor import Role
from headway.model.events import RepositoryRef
from headway.model.feedback import Observation
from headway.model.posts import REVIEW_CHECK
from headway.model.snapshot import Snapshot
from headway.model.tasks import Task
from headway.render.markdown import fenced
from headway.store.deliveries import HintRow, forget_hints, hints_for
from headway.store.observations import ObservationRow
from headway.store.posts import DisplayRow, check_key
from headway.store.repositories import RepositoryRow
from headway.store.signals import pull_topic
from headway.store.subjects import PullRow, find_pull, handled_commands, open_pulls
from headway_jobs.commands import Order, carry_out, new_orders
from headway_jobs.groundwork import lay_groundwork
from headway_jobs.job import Job, PutOff
from headway_jobs.roles import Roles

_PATIENCE = 8  # seconds for which GitHub's API may trail its own webhook
_QUIET_ATTEMPTS = 3
_FETCH_RETRY = 60


@dataclass(frozen=True)
class _Memory:
    """What was stored when the sync began."""

    repository: RepositoryRef
    pull: PullRow | None
    hints: Sequence[HintRow]
    handled: set[str]
    listening_since: float
    observation: Observation

    @property
    def is_asked(self) -> bool:
        return any(row.hint.is_asked for row in self.hints)


def sync(job: Job, repository_id: int, number: int) -> None:
    memory = _remember(job, repository_id, number)
    try:
        snapshot, orders = _read(job, memory, number)
    except Rejected as rejection:
        if rejection.status != 404 or not (memory.is_asked or job.lease.attempt > _QUIET_ATTEMPTS):
            raise
        with job.write() as tx:  # there is no such pull request
            forget_hints(tx, memory.hints)
            tx.signal(pull_topic(repository_id, number))
        return
    github = job.runtime.github(replace(memory.repository, full_name=snapshot.full_name))
    head, author, known = snapshot.glance.head, snapshot.author.login, memory.pull
    with job.read() as session:
        has_check = session.get(DisplayRow, check_key(repository_id, head, REVIEW_CHECK)) is not None
        has_check = has_check or any(one.asked_head == head for one in open_pulls(session, repository_id, head=head))
    is_wanted = any((orders, snapshot.health, snapshot.glance.is_labelled, has_check, known and known.asked_head))

    with ThreadPoolExecutor(8) as pool:  # rights are looked up while git fetches
        lookups = Roles(github, pool)
        lookups.look_up(order.login for order in orders)
        if snapshot.health:
            lookups.look_up_speakers(snapshot.discussion, memory.observation)
        # An author's rights are looked up once for each head, and only where they matter.
        unvetted = [] if known and known.head == head and known.change else [author]
        lookups.look_up(unvetted if is_wanted else ())
        ground, fetch_failed = _groundwork(job, github, snapshot, is_wanted)
        lookups.look_up(unvetted if ground.change else ())
    roles = lookups.results()

    with job.write() as tx:
        tx.get_one(RepositoryRow, repository_id).full_name = snapshot.full_name
        pull = track(tx, repository_id, snapshot, ground)
        if author in roles:
            pull.author_is_maintainer = roles[author] is not Role.STRANGER
        if snapshot.health:
            observe(
                tx,
                pull,
                snapshot,
                app_slug=job.app.registration.slug,
                roles={**memory.observation.roles, **{login: (role, tx.now) for login, role in roles.items()}},
                reopened=[row.hint.reopened_thread for row in memory.hints if row.hint.reopened_thread],
            )
        end_claim_if_closed(tx, pull)
        seen_before = {comment.key: comment.version for comment in memory.observation.discussion.everything_said()}
        for order in orders:
            carry_out(tx, job.runtime.config, pull, order, roles[order.login], seen_before)
        review_if_due(tx, job.runtime.config, pull)
        tend_threads(tx, pull, snapshot.discussion.threads)
        refresh_messages(tx, pull)
        if has_check:
            tx.owe(Task.CHECK, repository_id, head)
        forget_hints(tx, memory.hints)
        tx.signal(pull_topic(repository_id, number))
    if fetch_failed:
        raise PutOff(_FETCH_RETRY)


def resync(job: Job, repository_id: int, number: int) -> None:
    with job.write() as tx:
        tx.owe(Task.SYNC, repository_id, number)


def route_to_pulls(job: Job, repository_id: int, sha: str) -> None:
    """A check event names no pull request from a fork, so they are found by their head."""
    with job.write() as tx:
        clicks = hints_for(tx, repository_id, number=None, sha=sha)
        for pull in open_pulls(tx, repository_id, head=sha):
            own_clicks = clicks if pull.is_admitted else []
            tx.add_all(row.copy_for(pull.number) for row in own_clicks)
            if own_clicks or pull.is_attended:
                tx.owe(Task.SYNC, repository_id, pull.number)
        forget_hints(tx, clicks)


def _remember(job: Job, repository_id: int, number: int) -> _Memory:
    with job.read() as session:
        pull = find_pull(session, repository_id, number)
        observed = session.get(ObservationRow, pull.id) if pull else None
        return _Memory(
            repository=job.repository(session, repository_id),
            pull=pull,
            hints=hints_for(session, repository_id, number=number),
            handled=handled_commands(session, pull.id) if pull else set(),
            listening_since=job.listening_since(session, repository_id),
            observation=observed.observation if observed else Observation(),
        )


def _read(job: Job, memory: _Memory, number: int, *, attended: bool = False) -> tuple[Snapshot, list[Order]]:
    attended = attended or memory.is_asked or bool(memory.pull and memory.pull.is_attended)
    snapshot = job.runtime.github(memory.repository).snapshot(number, attended=attended)
    _wait_if_trailing(snapshot, memory.hints)
    orders = new_orders(snapshot, memory.hints, memory.handled, memory.listening_since, job.app.registration.slug)
    if not attended and any(order.needs_observation for order in orders):
        return _read(job, memory, number, attended=True)
    return snapshot, orders


def _wait_if_trailing(snapshot: Snapshot, hints: Sequence[HintRow]) -> None:
    """A snapshot that does not yet show what an event said, or what was pushed, is read again."""
    shown = {comment.id for comment in snapshot.discussion.everything_said()}
    ages = [
        time.time() - row.received_at
        for row in hints
        if snapshot.is_trailing
        or row.hint.replaced_head == snapshot.glance.head
        or (row.hint.new_comment and row.hint.new_comment not in shown)
    ]
    if ages and max(ages) < _PATIENCE:
        raise PutOff(max(0.25, min(ages)))


def _groundwork(job: Job, github: RepositoryClient, snapshot: Snapshot, is_wanted: bool) -> tuple[Groundwork, bool]:
    """And whether the fetch failed so often that the check should say so."""
    if not snapshot.is_open:
        return Groundwork(), False
    try:
        return lay_groundwork(job.runtime.mirror(github.repository), job.runtime.config, snapshot, is_wanted), False
    except GitError as error:
        github.installation.forget_token()
        if job.lease.attempt <= _QUIET_ATTEMPTS:
            raise
        problem = (
            "Headway could not fetch the commits, and tries again every minute. If this lasts, its operator "
            f"should check that the App may read the repository's contents.\n\n{fenced(str(error))}"
        )
        return Groundwork(problem=problem), True
