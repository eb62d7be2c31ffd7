"""Messages to workers."""

from enum import StrEnum

from sqlalchemy import ForeignKey, Index, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from headway.model.feedback import Content
from headway.store.columns import Choice, Document, Row, serial


class MessageState(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    WITHDRAWN = "withdrawn"  # replaced by a newer one, or no longer true


class MessageRow(Row):
    __tablename__ = "messages"
    __table_args__ = (Index(None, "worker_id", "state"), Index(None, "claim_id", "state"))

    number: Mapped[int] = serial()
    id: Mapped[str] = mapped_column(unique=True)
    claim_id: Mapped[int] = mapped_column(ForeignKey("claims.id"))
    worker_id: Mapped[int] = mapped_column(ForeignKey("workers.id"))
    subject_id: Mapped[int] = mapped_column(ForeignKey("subjects.id"))
    lane: Mapped[str]
    content: Mapped[Content] = mapped_column(Document(Content))
    entries: Mapped[dict[str, str]] = mapped_column(Document(dict[str, str]))
    state: Mapped[MessageState] = mapped_column(Choice(MessageState), default=MessageState.OPEN)
    created_at: Mapped[float]
    delivered_at: Mapped[float | None]  # the latest time
    callback_attempts: Mapped[int] = mapped_column(default=0)
    callback_due_at: Mapped[float | None]  # None if there is no callback, or it has been given up
    callback_error: Mapped[str | None]

    @property
    def has_failed(self) -> bool:
        return self.callback_error is not None and self.callback_due_at is None


def open_messages(session: Session, **where: int) -> list[MessageRow]:
    """Those never delivered first, then the longest ago, so that an ignored message starves no other."""
    query = select(MessageRow).filter_by(state=MessageState.OPEN, **where)
    return list(session.scalars(query.order_by(MessageRow.delivered_at.nulls_first(), MessageRow.number)))


def latest_messages(session: Session, limit: int, **where: object) -> list[MessageRow]:
    return list(session.scalars(select(MessageRow).filter_by(**where).order_by(MessageRow.number.desc()).limit(limit)))


def has_open_message(session: Session, worker_id: int) -> bool:
    query = select(MessageRow.number).filter_by(worker_id=worker_id, state=MessageState.OPEN)
    return session.scalar(query.limit(1)) is not None
