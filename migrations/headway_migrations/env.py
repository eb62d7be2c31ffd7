"""Alembic runs this file. The `alembic` command, used to write a revision, brings no connection of its own."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection, TypeDecorator

from headway.config.settings import load_settings
from headway.store.database import open_engine
from headway.store.schema import metadata


def _render(kind: str, item: Any, _: Any) -> str | Literal[False]:
    """A revision names plain types, so that it keeps working when the models change."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def _run(connection: Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=metadata,
        render_as_batch=True,  # SQLite alters a table by copying it
        render_item=_render,
        transactional_ddl=True,
    )
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    _run(given)
else:
    with open_engine(load_settings().database).begin() as own:
        _run(own)
