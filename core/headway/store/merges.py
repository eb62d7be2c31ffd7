"""Requests to merge, and the merge queue's groups."""

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from headway.model.change import Change
from headway.model.merging import MergeOrder, MergeState, Reason
from headway.store.columns import Choice, Document, Row, serial


class MergeRow(Row):
    __tablename__ = "merges"

    id: Mapped[int] = serial()
    subject_id: Mapped[int] = mapped_column(ForeignKey("subjects.id"), index=True)
    head: Mapped[str]
    change: Mapped[Change | None] = mapped_column(Document(Change))
    base_branch: Mapped[str]
    order: Mapped[MergeOrder] = mapped_column(Document(MergeOrder))
    requested_by: Mapped[str]
    requested_at: Mapped[float]
    answers_on_github: Mapped[bool]
    state: Mapped[MergeState] = mapped_column(Choice(MergeState), default=MergeState.REQUESTED)
    attempts: Mapped[int] = mapped_column(default=0)
    rejection: Mapped[str | None]  # GitHub's, of the last attempt
    method: Mapped[str | None]
    approved_head: Mapped[str | None]  # the head that Headway's reviewers read, if their approval counts
    merge_commit: Mapped[str | None]
    reasons: Mapped[tuple[Reason, ...]] = mapped_column(Document(tuple[Reason, ...]), default=())
    is_done: Mapped[bool] = mapped_column(default=False)  # nothing more follows from it


class GroupMemberRow(Row):
    """A pull request's head that a merge group's commit holds."""

    __tablename__ = "merge_group_members"

    group_sha: Mapped[str] = mapped_column(primary_key=True)
    subject_id: Mapped[int] = mapped_column(ForeignKey("subjects.id"), primary_key=True, index=True)
    head: Mapped[str]
    base_branch: Mapped[str]


def unfinished_merges(session: Session, subject_id: int) -> list[MergeRow]:
    return list(session.scalars(select(MergeRow).filter_by(subject_id=subject_id, is_done=False).order_by(MergeRow.id)))


def group_members(session: Session, **where: str | int) -> list[GroupMemberRow]:
    return list(session.scalars(select(GroupMemberRow).filter_by(**where)))
