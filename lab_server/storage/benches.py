"""Which benches the lab knows, and who owns each."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine, func, select, text
from sqlalchemy.orm import Session

from lab_server.errors import LabError
from lab_server.storage.database import BENCH_LOCK


@contextmanager
def own_bench(engine: Engine, name: str) -> Iterator[None]:
    """The lock lasts as long as its connection, so a worker that dies lets go of it."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if not connection.scalar(
            select(func.pg_try_advisory_lock(BENCH_LOCK, func.hashtext(name)))
        ):
            raise LabError(f"another worker already drives the bench {name}")
        try:
            yield
        finally:
            connection.invalidate()


def online_benches(session: Session) -> set[str]:
    owned = text("""
        SELECT name FROM benches
        JOIN pg_locks ON locktype = 'advisory' AND classid = :kind AND objid = hashtext(name)::oid
        JOIN pg_database ON pg_database.oid = database AND datname = current_database()
    """)
    return set(session.scalars(owned, {"kind": BENCH_LOCK}))
