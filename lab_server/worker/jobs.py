"""Doing one job: build, flash, check answers, measure, store."""

import itertools
import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from instruments.bench import open_bench
from instruments.bench_file import BenchFile
from instruments.errors import BenchError, FaultyBenchError, GlitchError
from lab_server import queue
from lab_server.build.images import Image, ImageTooLargeError, build_image
from lab_server.build.toolchains import TOOLCHAINS
from lab_server.errors import LabError
from lab_server.measure.failures import StepError, step
from lab_server.measure.host import build_reference
from lab_server.measure.images import measure_image
from lab_server.measure.tasks import Experience, Task, with_references
from lab_server.storage.models import Bench, Job, Run
from lab_server.storage.runs import store_reference, store_run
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
        if remaining:
            runner.run(remaining)
    except (_Cancelled, _Interrupted, StepError) as error:
        outcome = error
    except Exception as error:
        logger.exception("Job %d met a bug", job_id)
        outcome = StepError("worker", RuntimeError(f"{error!r}; the worker's log has the details"))
    runner.end(outcome)


class _Runner:
    """Also the measurement's `Operator`: it speaks to people through the job."""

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
        with ThreadPoolExecutor(1) as builder, step("bench"), open_bench(self._file) as bench:
            if (bench.source, bench.board.kind) != (self._source, self._mote):
                raise BenchError(
                    f"the job is for a {self._source} {self._mote}, and this bench is now a "
                    f"{bench.source} {bench.board.kind}"
                )
            bench.check_terminals()
            self._bench, self._counted_to_s = bench, bench.clock.now_s()
            experience = Experience(self._request)
            groups = [
                list(group)
                for _, group in itertools.groupby(
                    with_references(points),
                    lambda task: (task.point.cipher, task.point.mode, task.point.optimize),
                )
            ]
            upcoming = builder.submit(self._build, groups[0][0].point)
            for tasks, following in itertools.zip_longest(groups, groups[1:]):
                build = upcoming
                if following:  # built while this one is measured
                    upcoming = builder.submit(self._build, following[0].point)
                self._measure(tasks, build, experience)
            self._count_time()

    def end(self, outcome: Exception | None) -> None:
        with self._job() as (session, job):
            if outcome is None and job.runs_total == 0:
                outcome = StepError("build", LabError(job.skipped[-1]["reason"]))
            if isinstance(outcome, StepError):
                job.failed_step = outcome.step
                job.error = str(outcome).replace("\0", "")
                queue.finish(job, "failed")
                silent = outcome.step == "bench" and isinstance(outcome.__cause__, GlitchError)
                if silent or isinstance(outcome.__cause__, FaultyBenchError):
                    session.get_one(Bench, self._file.name).fault = job.error
            elif outcome is None:
                queue.finish(job, "succeeded")
            elif job.cancel_requested:
                queue.finish(job, "cancelled")
            else:
                queue.enqueue(session, job)

    def ask(self, request: str | None) -> None:
        if request:
            logger.warning("At %s: %s.", self._file.name, request)
        with self._job() as (_, job):
            job.waiting_for = request

    def check_in(self) -> None:
        self._count_time()
        with Session(self._engine) as session:
            if session.scalar(select(Job.cancel_requested).where(Job.id == self._job_id)):
                raise _Cancelled
        if self._stopping.is_set():
            raise _Interrupted

    def _build(self, point: Point) -> Image:
        algorithm = point.algorithm(self._mote)
        image = build_image(algorithm, TOOLCHAINS[self._mote], point.optimize)
        build_reference(algorithm)
        return image

    def _measure(self, tasks: list[Task], build: Future[Image], experience: Experience) -> None:
        self.check_in()
        with step("build"):
            try:
                image = build.result()
            except ImageTooLargeError as error:
                self._skip([task.point for task in tasks if not task.is_reference], str(error))
                return
        with closing(measure_image(self._bench, image, tasks, experience, self)) as measurements:
            for measurement in measurements:
                self._count_time()
                with self._job() as (session, job):
                    if measurement.task.is_reference:
                        store_reference(session, job, measurement)
                    else:
                        store_run(session, job, self._bench, image, measurement)

    def _skip(self, points: list[Point], reason: str) -> None:
        with self._job() as (_, job):
            job.skipped = job.skipped + [asdict(point) | {"reason": reason} for point in points]
            job.runs_total -= len(points)

    def _count_time(self) -> None:
        now_s = self._bench.clock.now_s()
        self._bench_seconds += now_s - self._counted_to_s
        self._counted_to_s = now_s

    @contextmanager
    def _job(self) -> Iterator[tuple[Session, Job]]:
        with Session(self._engine) as session, session.begin():
            job = queue.locked(session, self._job_id)
            job.bench_seconds = self._bench_seconds
            yield session, job
