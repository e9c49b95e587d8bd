"""Runs as tidy CSV, streamed by PostgreSQL itself."""

from collections.abc import Iterator
from typing import Any, cast

import psycopg
from sqlalchemy import ColumnElement, Engine, case, func

from lab_server.storage.results import RUN_RESULTS, RunFilter

CHUNK_BYTES = 1 << 16
USERS_TEXT = ("job_name", "mote_id")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def runs_csv(engine: Engine, wanted: RunFilter) -> Iterator[bytes]:
    columns = (_as_csv(column.name).label(column.name) for column in RUN_RESULTS.c)
    query = wanted.query().with_only_columns(*columns)
    compiled = query.compile(engine, compile_kwargs={"render_postcompile": True})
    with engine.connect() as connection:
        driver = cast(psycopg.Connection[Any], connection.connection.driver_connection)
        statement = f"COPY ({compiled}) TO STDOUT (FORMAT csv, HEADER, ENCODING 'UTF8')"
        with driver.cursor().copy(statement, compiled.params) as rows:
            chunk = bytearray()
            for row in rows:
                chunk += row
                if len(chunk) >= CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
            yield bytes(chunk)


def _as_csv(name: str) -> ColumnElement[Any]:
    column = RUN_RESULTS.c[name]
    if name in USERS_TEXT:  # a spreadsheet would run it
        is_formula = func.left(func.ltrim(column, " "), 1).in_(FORMULA_STARTS)
        return case((is_formula, func.concat("'", column)), else_=column)
    if name == "warnings":
        return func.nullif(func.array_to_string(column, ";"), "")
    if name == "measured_at":
        return func.to_char(func.timezone("UTC", column), 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')
    return column
