"""Runs revisions inside the transaction that `shiftdb.store.schema` opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
