"""Applying Procrastinate's own migration files from ours."""

from importlib.resources import files

from alembic import op


def apply_queue_migrations(*names: str) -> None:
    """By name, and never its `schema.sql`, so that a migration means the same for ever."""
    cursor = op.get_bind().connection.cursor()
    for name in names:
        cursor.execute((files("procrastinate.sql.migrations") / f"{name}.sql").read_text())
