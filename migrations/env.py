"""Run by lab_server.storage.database.migrate, which hands over the connection."""

from alembic import context

# PostgreSQL will not use a new enum value in the transaction that added it.
context.configure(
    connection=context.config.attributes["connection"], transaction_per_migration=True
)
with context.begin_transaction():
    context.run_migrations()
