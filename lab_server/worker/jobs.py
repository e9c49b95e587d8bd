"""Taking one job from its start to its end, whatever its kind."""

import logging
import threading

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from instruments.bench_file import BenchFile
from instruments.errors import FaultyBenchError, GlitchError
from lab_server.errors import LabError
from lab_server.jobs import queue
from lab_server.jobs.kinds import KINDS
from lab_server.jobs.progress import Cancelled, Interrupted, Progress
from lab_server.measure.failures import StepError
from lab_server.storage.models import Bench

logger = logging.getLogger(__name__)


def run_job(engine: Engine, file: BenchFile, job_id: int, stopping: threading.Event) -> None:
    with Session(engine) as session, session.begin():
        job = queue.start(session, job_id, file.name)
        if job is None:
            return
        kind, progress = KINDS[job.kind], Progress(engine, file, session, job, stopping)

    outcome: Exception | None = None
    try:
        if progress.remaining:
            kind.run(progress)
    except (Cancelled, Interrupted, StepError) as error:
        outcome = error
    except Exception as error:
        logger.exception("Job %d met a bug", job_id)
        outcome = StepError("worker", RuntimeError(f"{error!r}; the worker's log has the details"))
    _end(progress, outcome)


def _end(progress: Progress, outcome: Exception | None) -> None:
    with progress.job() as (session, job):
        if outcome is None and job.runs_total == 0:
            outcome = StepError("build", LabError(job.skipped[-1]["reason"]))
        if isinstance(outcome, StepError):
            job.failed_step = outcome.step
            job.error = str(outcome).replace("\0", "")
            queue.finish(job, "failed")
            silent = outcome.step == "bench" and isinstance(outcome.__cause__, GlitchError)
            if silent or isinstance(outcome.__cause__, FaultyBenchError):
                session.get_one(Bench, progress.file.name).fault = job.error
        elif outcome is None:
            queue.finish(job, "succeeded")
        elif job.cancel_requested:
            queue.finish(job, "cancelled")
        else:
            queue.enqueue(session, job)
