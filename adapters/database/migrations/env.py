"""Alembic's entry point. It runs inside the transaction that `Database` has open."""

from alembic import context

from rating_ledger.adapters.database.schema import FORMAT_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=FORMAT_TABLE)
context.run_migrations()
