from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from headway.store import schema
from headway.store.database import open_engine


def test_the_migrations_build_exactly_the_tables_of_the_models(backend, tmp_path):
    url = backend.get("database_url", f"sqlite:///{tmp_path}/headway.db")
    schema.migrate(url)
    schema.migrate(url)
    engine = open_engine(url)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    engine.dispose()
