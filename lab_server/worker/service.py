"""A worker's life: own the bench, make it safe, announce it, and take jobs until told to stop."""

import asyncio
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import procrastinate
from procrastinate.jobs import Status
from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from instruments.bench import open_bench
from instruments.bench_file import BenchFile
from instruments.errors import BenchError
from lab_server.errors import LabError
from lab_server.jobs import queue
from lab_server.storage import models
from lab_server.storage.benches import own_bench
from lab_server.storage.database import connect, libpq_url, migrate
from lab_server.worker.jobs import run_job

FAULT_POLL_S = 5


def work(file: BenchFile, database_url: str, on_ready: Callable[[models.Bench], None]) -> None:
    engine = connect(database_url)
    migrate(engine)
    with own_bench(engine, file.name):
        bench = _announce(engine, file)
        asyncio.run(_take_jobs(engine, file, bench, database_url, on_ready))


def _announce(engine: Engine, file: BenchFile) -> models.Bench:
    """Opening the bench also makes it safe, in case the last worker crashed with the output on."""
    with open_bench(file) as bench:
        record = models.Bench(
            name=file.name,
            mote=file.mote.kind,
            mote_id=file.mote.id,
            wiring=file.mote.wiring,
            source=bench.source,
            supply=bench.supply.identity,
            meter=bench.meter.identity,
            fault=None,
            started_at=datetime.now(UTC),
        )
    with Session(engine) as session, session.begin():
        session.merge(record)
    return record


def _sit_out_fault(engine: Engine, file: BenchFile, stopping: threading.Event) -> None:
    """A faulty bench would fail every job in the queue, so it takes none until it answers again."""
    with Session(engine) as session:
        faulty = session.get_one(models.Bench, file.name).fault is not None
    while faulty and not stopping.wait(FAULT_POLL_S):
        with suppress(BenchError):
            _announce(engine, file)
            faulty = False


def _requeue_own_jobs(engine: Engine, name: str) -> list[int]:
    """We hold the bench's lock, so whoever ran these is gone. Returns their old queue entries."""
    stale = []
    running = select(models.Job).where(models.Job.bench == name, models.Job.status == "running")
    with Session(engine) as session, session.begin():
        for job in session.scalars(running.with_for_update()):
            stale += [job.queue_entry_id] if job.queue_entry_id else []
            queue.enqueue(session, job)
    return stale


async def _take_jobs(
    engine: Engine,
    file: BenchFile,
    bench: models.Bench,
    database_url: str,
    on_ready: Callable[[models.Bench], None],
) -> None:
    stopping = threading.Event()
    connector = procrastinate.PsycopgConnector(
        conninfo=libpq_url(database_url), min_size=1, max_size=2
    )
    app = procrastinate.App(connector=connector)

    @app.task(name=queue.TASK)
    def task(job_id: int) -> None:
        run_job(engine, file, job_id, stopping)
        _sit_out_fault(engine, file, stopping)

    async with app.open_async():
        for entry_id in _requeue_own_jobs(engine, file.name):
            with suppress(procrastinate.exceptions.ConnectorException):  # it had ended already
                await app.job_manager.finish_job_by_id_async(entry_id, Status.FAILED, True)  # noqa: FBT003
        worker = asyncio.create_task(
            app.run_worker_async(
                queues=queue.queue_names(bench),
                name=file.name,
                concurrency=1,
                delete_jobs="always",  # our own table is the record
                install_signal_handlers=False,
            )
        )

        def stop() -> None:
            if not stopping.is_set():
                stopping.set()
                worker.cancel()  # it waits for the job to reach the end of a repeat

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop)
        on_ready(bench)
        with suppress(asyncio.CancelledError):
            await worker
    if not stopping.is_set():
        raise LabError("the worker has lost its connection to the database")
