"""Connecting to PostgreSQL, and bringing its schema up to date."""

import alembic.command
import alembic.config
import alembic.util
import psycopg
from sqlalchemy import Engine, create_engine, func, select

from lab_server.errors import LabError
from lab_server.resources import MIGRATIONS

# The first half of an advisory lock's key.
MIGRATION_LOCK, BENCH_LOCK = 0x6D4A00, 0x6D4A01


def libpq_url(url: str) -> str:
    """Also takes SQLAlchemy's spelling, `postgresql+psycopg://`."""
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.partition("+")[0] not in ("postgresql", "postgres"):
        raise LabError("the database URL should start with postgresql://")
    return f"postgresql://{rest}"


def connect(url: str) -> Engine:
    conninfo = libpq_url(url)
    try:
        psycopg.connect(conninfo, connect_timeout=10).close()
    except psycopg.Error as error:
        raise LabError(f"cannot reach the database: {error}") from error
    return create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(conninfo, options="-c timezone=UTC"),
        pool_pre_ping=True,
        pool_size=10,
        max_overflow=30,
    )


def migrate(engine: Engine) -> None:
    """Safe to call from several processes at once."""
    config = alembic.config.Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with engine.connect() as connection:
        connection.execute(select(func.pg_advisory_lock(MIGRATION_LOCK, 0)))
        connection.commit()
        try:
            config.attributes["connection"] = connection
            alembic.command.upgrade(config, "head")
        except alembic.util.CommandError as error:
            raise LabError(
                f"the database is from a newer release of microjoule; it is left as it is ({error})"
            ) from error
        finally:
            connection.invalidate()  # which lets go of the lock
