"""Doing one job: build, flash, check answers, measure, store."""

import itertools
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from instruments.bench import Bench, open_bench
from instruments.bench_file import BenchFile
from instruments.errors import BenchError
from lab_server import queue
from lab_server.build.images import ImageTooLargeError, build_image
from lab_server.build.toolchains import TOOLCHAINS
from lab_server.errors import LabError
from lab_server.measure.failures import StepError, step
from lab_server.measure.host import build_reference, host_harness
from lab_server.measure.tethered import TetheredSession
from lab_server.storage.models import Job, Run
from lab_server.storage.runs import store_run
from lab_server.sweep.points import Point
from lab_server.sweep.request import JobRequest

logger = logging.getLogger(__name__)


class _Cancelled(Exception):  # noqa: N818
    pass


class _Interrupted(Exception):  # noqa: N818
    """The worker is stopping. The job goes on when it returns."""


def run_job(engine: Engine, file: BenchFile, job_id: int, stopping: threading.Event) -> None:
    with Session(engine) as session, session.begin():
        job = queue.start(session, job_id, file.name)
        if job is None:
            return
        runner = _Runner(engine, file, job, stopping)
        done = set(session.scalars(select(Run.point).where(Run.job_id == job_id)))
        skipped = [{**entry, "reason": None} for entry in job.skipped]
        remaining = {
            number: Point(**point)
            for number, point in enumerate(job.points)
            if number not in done and {**point, "reason": None} not in skipped
        }

    outcome: Exception | None = None
    try:
        runner.run(remaining)
    except (_Cancelled, _Interrupted, StepError) as error:
        outcome = error
    except Exception as error:
        logger.exception("Job %d met a bug", job_id)
        outcome = StepError("worker", RuntimeError(f"{error!r}; the worker's log has the details"))
    runner.end(outcome)


class _Runner:
    def __init__(
        self, engine: Engine, file: BenchFile, job: Job, stopping: threading.Event
    ) -> None:
        self._engine = engine
        self._file = file
        self._job_id = job.id
        self._source = job.source
        self._mote = job.mote
        self._request = JobRequest.model_construct(**job.request)
        self._bench_seconds = job.bench_seconds
        self._stopping = stopping

    def run(self, points: dict[int, Point]) -> None:
        with step("bench"), open_bench(self._file) as bench:
            if (bench.source, bench.board.kind) != (self._source, self._mote):
                raise BenchError(
                    f"the job is for a {self._source} {self._mote}, and this bench is now a "
                    f"{bench.source} {bench.board.kind}"
                )
            self._counted_to_s = bench.clock.now_s()
            for _, group in itertools.groupby(
                points.items(), lambda item: (item[1].cipher, item[1].mode, item[1].optimize)
            ):
                self._run_image(bench, dict(group))

    def end(self, outcome: Exception | None) -> None:
        with self._job() as (session, job):
            if outcome is None and job.runs_total == 0:
                outcome = StepError("build", LabError(job.skipped[-1]["reason"]))
            if isinstance(outcome, StepError):
                job.failed_step = outcome.step
                job.error = str(outcome).replace("\0", "")
                queue.finish(job, "failed")
            elif outcome is None:
                queue.finish(job, "succeeded")
            elif job.cancel_requested:
                queue.finish(job, "cancelled")
            else:
                queue.enqueue(session, job)

    def _run_image(self, bench: Bench, points: dict[int, Point]) -> None:
        self._check_in(bench)
        first = next(iter(points.values()))
        algorithm = first.algorithm(self._mote)
        with step("build"):
            try:
                image = build_image(algorithm, TOOLCHAINS[self._mote], first.optimize)
            except ImageTooLargeError as error:
                self._skip(points, str(error))
                return
            reference = build_reference(algorithm)

        with host_harness(reference) as host:
            session = TetheredSession(bench, image, host)
            for number, point in points.items():
                measurement = session.measure(point, self._request, lambda: self._check_in(bench))
                self._count_time(bench)
                with self._job() as (database, job):
                    store_run(database, job, number, point, bench, image, measurement)

    def _skip(self, points: dict[int, Point], reason: str) -> None:
        with self._job() as (_, job):
            job.skipped = job.skipped + [asdict(p) | {"reason": reason} for p in points.values()]
            job.runs_total -= len(points)

    def _check_in(self, bench: Bench) -> None:
        self._count_time(bench)
        with Session(self._engine) as session:
            if session.scalar(select(Job.cancel_requested).where(Job.id == self._job_id)):
                raise _Cancelled
        if self._stopping.is_set():
            raise _Interrupted

    def _count_time(self, bench: Bench) -> None:
        now_s = bench.clock.now_s()
        self._bench_seconds += now_s - self._counted_to_s
        self._counted_to_s = now_s

    @contextmanager
    def _job(self) -> Iterator[tuple[Session, Job]]:
        with Session(self._engine) as session, session.begin():
            job = queue.locked(session, self._job_id)
            job.bench_seconds = self._bench_seconds
            yield session, job
