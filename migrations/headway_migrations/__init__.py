"""Alembic's scripts. `headway.store.schema.migrate` runs them."""
