"""All owed work, with its order, leases and retries."""

import json
import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Index, UniqueConstraint, case, delete, func, select, update
from sqlalchemy.orm import Mapped, Session, mapped_column

from headway.model.tasks import TIMERS, Lane, Task
from headway.store.columns import Choice, Row, serial
from headway.store.upsert import dialect_of, upsert

MAX_ATTEMPTS = 15  # about 35 minutes of trying
_LONGEST_WAIT = 300

TaskKey = tuple[Task, str]


class LeaseLost(Exception):
    """Another runner has taken the task over."""


class TaskRow(Row):
    __tablename__ = "tasks"
    __table_args__ = (UniqueConstraint("kind", "identity"), Index(None, "lane", "due_at"))

    id: Mapped[int] = serial()
    kind: Mapped[Task] = mapped_column(Choice(Task))
    identity: Mapped[str]  # a JSON list
    lane: Mapped[Lane] = mapped_column(Choice(Lane))
    due_at: Mapped[float | None]  # None once it is parked
    again_at: Mapped[float | None]  # it became owed anew since it was last taken
    lease: Mapped[str | None] = mapped_column(index=True)
    leased_until: Mapped[float] = mapped_column(default=0)
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]


@dataclass(frozen=True, slots=True)
class Lease:
    token: str
    key: TaskKey
    attempt: int  # from 1

    @property
    def identity(self) -> list[Any]:
        identity: list[Any] = json.loads(self.key[1])
        return identity


def key_of(task: Task, identity: Sequence[int | str]) -> TaskKey:
    return task, json.dumps(identity)


def record(session: Session, owed: Mapping[TaskKey, float], lease: Lease | None) -> None:
    """Store the owed tasks and check the lease. Rows are locked last and in order, so no two writers deadlock."""
    rows = [
        {"kind": kind, "identity": identity, "lane": kind.lane, "due_at": due, "again_at": due}
        for (kind, identity), due in sorted(owed.items())
    ]
    before = [row for row in rows if not lease or (row["kind"], row["identity"]) < lease.key]
    if before:
        session.execute(_owe_statement(dialect_of(session)), before)
    if lease:
        _held(session, lease)
    if after := rows[len(before) :]:
        session.execute(_owe_statement(dialect_of(session)), after)


@cache
def _owe_statement(dialect: str) -> Any:
    statement = upsert(dialect, TaskRow)
    due = statement.excluded.due_at
    return statement.on_conflict_do_update(
        index_elements=["kind", "identity"],
        set_={
            "due_at": case((TaskRow.due_at <= due, TaskRow.due_at), else_=due),
            "again_at": case((TaskRow.again_at <= due, TaskRow.again_at), else_=due),
        },
        # In a flood most are owed already, and rewriting them would only lengthen the commit.
        where=TaskRow.again_at.is_(None) | (TaskRow.again_at > due) | TaskRow.due_at.is_(None) | (TaskRow.due_at > due),
    )


def take(session: Session, lane: Lane, seconds: float) -> Lease | None:
    """Lease the task that has been due the longest."""
    now = time.time()
    oldest = select(TaskRow).where(TaskRow.lane == lane, _is_due(now)).order_by(TaskRow.due_at).limit(1)
    row = session.scalar(oldest.with_for_update(skip_locked=True))
    if row is None:
        return None
    row.lease, row.leased_until, row.again_at = secrets.token_hex(12), now + seconds, None
    row.attempts += 1
    return Lease(row.lease, (row.kind, row.identity), row.attempts)


def renew(session: Session, tokens: Collection[str], seconds: float) -> None:
    # A row that is locked just now is renewed the next time; waiting for it could deadlock.
    free = select(TaskRow.id).where(TaskRow.lease.in_(tokens)).with_for_update(skip_locked=True)
    session.execute(update(TaskRow).where(TaskRow.id.in_(free)).values(leased_until=time.time() + seconds))


def finish(session: Session, lease: Lease) -> None:
    row = _held(session, lease)
    if row.again_at is None:
        session.delete(row)
    else:
        _release(row, row.again_at, attempts=0)


def put_off(session: Session, lease: Lease, seconds: float) -> None:
    """Waiting for something is not a failure."""
    _release(_held(session, lease), time.time() + seconds, attempts=lease.attempt - 1)


def fail(session: Session, lease: Lease, error: str) -> None:
    """Try again later, or park the task until it becomes owed anew."""
    row = _held(session, lease)
    retry_at = time.time() + min(0.25 * 2 ** min(lease.attempt, 20), _LONGEST_WAIT)
    _release(row, retry_at if lease.attempt < MAX_ATTEMPTS else None, attempts=lease.attempt)
    row.error = error


def drop(session: Session, task: Task, *identity: int | str) -> None:
    """Forget a task that has lost its purpose, unless it is being carried out."""
    kind, text = key_of(task, identity)
    waiting = select(TaskRow.id).filter_by(kind=kind, identity=text, lease=None).with_for_update(skip_locked=True)
    session.execute(delete(TaskRow).where(TaskRow.id.in_(waiting)))


def count_due(session: Session, lane: Lane, at_most: int) -> int:
    due = select(TaskRow.id).where(TaskRow.lane == lane, _is_due(time.time())).limit(at_most)
    return len(session.scalars(due).all())


def next_due_at(session: Session) -> float | None:
    return session.scalar(select(func.min(TaskRow.due_at)).where(TaskRow.due_at > time.time()))


def census(session: Session) -> dict[str, int]:
    """`retrying` tasks failed and will be tried again; `scheduled` ones simply have a later time."""
    now = time.time()
    state = case(
        (TaskRow.leased_until > now, "running"),
        (TaskRow.due_at.is_(None), "parked"),
        (TaskRow.due_at <= now, "due"),
        (TaskRow.error.is_not(None), "retrying"),
        (TaskRow.kind.in_(TIMERS), "scheduled"),
        else_="waiting",
    )
    states = list(session.scalars(select(state)))
    return {name: states.count(name) for name in ("due", "running", "waiting", "retrying", "scheduled", "parked")}


def _is_due(now: float) -> ColumnElement[bool]:
    return (TaskRow.due_at <= now) & (TaskRow.leased_until <= now)


def _held(session: Session, lease: Lease) -> TaskRow:
    row = session.scalar(select(TaskRow).filter_by(lease=lease.token).with_for_update())
    if row is None:
        raise LeaseLost
    return row


def _release(row: TaskRow, due_at: float | None, attempts: int) -> None:
    row.due_at = min((at for at in (due_at, row.again_at) if at is not None), default=None)
    row.lease, row.leased_until, row.attempts, row.error = None, 0, attempts, None
