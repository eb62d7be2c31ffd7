"""Rereads one pull request, and acts on how it now stands."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from headway.actions.publish import tend_threads
from headway.actions.request_review import review_if_due
from headway.actions.track import Groundwork, track
from headway.git.repository import GitError
from headway.github.repository import RepositoryClient
from headway.model.posts import REVIEW_CHECK
from headway.model.snapshot import Actor, Snapshot
from headway.model.tasks import Task
from headway.render.markdown import fenced
from headway.store.deliveries import HintRow, forget_hints, hints_for
from headway.store.posts import DisplayRow, check_key
from headway.store.repositories import RepositoryRow
from headway.store.subjects import find_pull, handled_commands, open_pulls
from headway_jobs.commands import carry_out, new_orders
from headway_jobs.groundwork import lay_groundwork
from headway_jobs.job import Job, PutOff

_PATIENCE = 8  # seconds for which GitHub's API may trail its own webhook
_QUIET_FETCH_ATTEMPTS = 3
_FETCH_RETRY = 60


def sync(job: Job, repository_id: int, number: int) -> None:
    with job.read() as session:
        repository = job.repository(session, repository_id)
        hints = hints_for(session, repository_id, number=number)
        since = job.listening_since(session, repository_id)
        known = find_pull(session, repository_id, number)
        handled = handled_commands(session, known.id) if known else set()
    snapshot = _read_snapshot(job.runtime.github(repository), number, hints)
    repository = replace(repository, full_name=snapshot.full_name)
    github, head = job.runtime.github(repository), snapshot.glance.head
    orders = new_orders(snapshot, hints, handled, since, job.app.registration.slug)
    with job.read() as session:
        has_check = session.get(DisplayRow, check_key(repository_id, head, REVIEW_CHECK)) is not None
        is_shared = any(other.asked_head == head for other in open_pulls(session, repository_id, head=head))
    is_wanted = bool(orders or snapshot.glance.is_labelled or has_check or is_shared or (known and known.asked_head))

    with ThreadPoolExecutor(4) as lookups:  # rights are looked up while git fetches
        rights = {login: lookups.submit(github.is_maintainer, login) for login in {order.login for order in orders}}
        author = snapshot.author.login
        # An author's rights are looked up once for each head, and only where they matter.
        is_new_head = not (known and known.head == head and known.change)
        if is_wanted and is_new_head and author not in rights:
            rights[author] = lookups.submit(github.is_maintainer, author)
        ground, fetch_failed = _groundwork(job, github, snapshot, is_wanted)
        if ground.change and is_new_head and author not in rights:
            rights[author] = lookups.submit(github.is_maintainer, author)
    maintainers = {login for login, lookup in rights.items() if lookup.result()}

    with job.write() as tx:
        tx.get_one(RepositoryRow, repository_id).full_name = snapshot.full_name
        pull = track(tx, repository_id, snapshot, ground)
        if author in rights:
            pull.author_is_maintainer = author in maintainers
        for order in orders:
            carry_out(tx, job.runtime.config, pull, order, Actor(order.login, order.login in maintainers))
        review_if_due(tx, job.runtime.config, pull)
        tend_threads(tx, pull, snapshot.threads)
        if has_check or is_shared:
            tx.owe(Task.CHECK, repository_id, head)
        forget_hints(tx, hints)
    if fetch_failed:
        raise PutOff(_FETCH_RETRY)


def route_to_pulls(job: Job, repository_id: int, sha: str) -> None:
    """A check event names no pull request from a fork, so they are found by their head."""
    with job.write() as tx:
        hints = hints_for(tx, repository_id, number=None, sha=sha)
        for pull in open_pulls(tx, repository_id, head=sha):
            if pull.is_admitted:
                tx.add_all(
                    HintRow(
                        guid=row.guid,
                        repository_id=repository_id,
                        number=pull.number,
                        sha=sha,
                        hint=row.hint,
                        received_at=row.received_at,
                    )
                    for row in hints
                )
                tx.owe(Task.SYNC, repository_id, pull.number)
        forget_hints(tx, hints)


def _read_snapshot(github: RepositoryClient, number: int, hints: Sequence[HintRow]) -> Snapshot:
    """A snapshot that does not yet show what an event said is read again."""
    snapshot = github.snapshot(number)
    shown = {comment.id for comment in snapshot.comments}
    shown |= {comment.id for thread in snapshot.threads for comment in thread.comments}
    ages = [
        time.time() - row.received_at
        for row in hints
        if row.hint.replaced_head == snapshot.glance.head
        or (row.hint.new_comment and row.hint.new_comment not in shown)
    ]
    if ages and max(ages) < _PATIENCE:
        raise PutOff(max(0.25, min(ages)))
    return snapshot


def _groundwork(job: Job, github: RepositoryClient, snapshot: Snapshot, is_wanted: bool) -> tuple[Groundwork, bool]:
    """And whether the fetch failed so often that the check should say so."""
    if not snapshot.is_open:
        return Groundwork(), False
    try:
        return lay_groundwork(job.runtime.mirror(github.repository), job.runtime.config, snapshot, is_wanted), False
    except GitError as error:
        github.installation.forget_token()
        if job.lease.attempt <= _QUIET_FETCH_ATTEMPTS:
            raise
        problem = (
            "Headway could not fetch the commits, and tries again every minute. If this lasts, its operator "
            f"should check that the App may read the repository's contents.\n\n{fenced(str(error))}"
        )
        return Groundwork(problem=problem), True
