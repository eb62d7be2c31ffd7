"""The App, its installations and their repositories."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from headway.model.events import RepositoryRef
from headway.store.columns import Row
from headway.store.database import Transaction
from headway.store.upsert import dialect_of, upsert

_LOOK_BACK = 24 * 3600


class AppRow(Row):
    __tablename__ = "apps"

    id: Mapped[str] = mapped_column(primary_key=True)
    slug: Mapped[str | None]
    is_polling: Mapped[bool]
    listening_since: Mapped[float]  # commands written before this are not carried out


class InstallationRow(Row):
    __tablename__ = "installations"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    account: Mapped[str]
    is_suspended: Mapped[bool]


class RepositoryRow(Row):
    """Keyed by GitHub's id, which outlasts renames and transfers."""

    __tablename__ = "repositories"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    node_id: Mapped[str]
    full_name: Mapped[str]
    installation_id: Mapped[int]
    is_active: Mapped[bool]
    added_at: Mapped[float]
    has_label: Mapped[bool] = mapped_column(default=False)
    is_gated: Mapped[bool] = mapped_column(default=False)  # by the policy that was read last
    etag: Mapped[str | None]

    def listening_since(self, app: AppRow) -> float:
        """The repository may have been added while Headway was down, so the day before counts too."""
        return max(app.listening_since, self.added_at - _LOOK_BACK)


def remember(tx: Transaction, repositories: Iterable[RepositoryRef]) -> None:
    """A known repository keeps its name: a late event may carry an old one, and the next read tells."""
    rows = [
        {
            "id": one.id,
            "node_id": one.node_id,
            "full_name": one.full_name,
            "installation_id": one.installation_id,
            "is_active": True,
            "added_at": tx.now,
        }
        for _, one in sorted({one.id: one for one in repositories}.items())
    ]
    if rows:
        tx.execute(_remember_statement(dialect_of(tx)), rows)


@cache
def _remember_statement(dialect: str) -> Any:
    statement = upsert(dialect, RepositoryRow)
    new = statement.excluded
    return statement.on_conflict_do_update(
        index_elements=["id"],
        set_={"installation_id": new.installation_id, "is_active": True},
        where=(RepositoryRow.installation_id != new.installation_id) | ~RepositoryRow.is_active,
    )


def active_repositories(session: Session) -> list[RepositoryRow]:
    return list(session.scalars(select(RepositoryRow).where(RepositoryRow.is_active).order_by(RepositoryRow.id)))
