"""`INSERT … ON CONFLICT`, which SQLAlchemy offers separately for each database."""

from importlib import import_module
from typing import Any

from sqlalchemy.orm import Session

from headway.store.columns import Row


def dialect_of(session: Session) -> str:
    return session.get_bind().dialect.name


def upsert(dialect: str, table: type[Row]) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table.__table__)
