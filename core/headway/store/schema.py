"""Every table, and the step that brings a database up to them."""

from sqlalchemy import Engine, text

from headway.store import audit, deliveries, findings, passes, posts, repositories, subjects, tasks  # noqa: F401
from headway.store.columns import Row

metadata = Row.metadata

_MIGRATION_LOCK = 0x68656164  # any number that nothing else in the database uses


def migrate(engine: Engine) -> None:
    """Safe to run from several processes at once."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "headway_migrations:")
    with engine.execution_options(writes=True).begin() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:id)"), {"id": _MIGRATION_LOCK})
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
