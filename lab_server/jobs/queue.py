"""A job's life: queued, pinned to a bench, and ended."""

import procrastinate
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from lab_server.storage.models import UNFINISHED, Bench, Job, JobStatus

TASK = "run_job"
HOST = "host"
"""In place of a mote: the computer that a worker runs on. Any worker takes such a job."""

# Never opened: each call borrows the connection of the transaction that it is part of.
_QUEUE = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


def queue_names(bench: Bench) -> list[str]:
    """A lock is fixed when a job is deferred and cannot say "any free bench", but a queue can."""
    return [f"{bench.source}.{bench.mote}", f"measured.{HOST}", f"bench.{bench.name}"]


def enqueue(session: Session, job: Job) -> None:
    job.status, job.waiting_for = "queued", None
    job.queue_entry_id = _QUEUE.configure_task(
        TASK,
        queue=f"bench.{job.bench}" if job.bench else f"{job.source}.{job.mote}",
        priority=int(job.started_at is not None),  # an interrupted job goes on first
        connection=session.connection().connection.driver_connection,
    ).defer(job_id=job.id)


def locked(session: Session, job_id: int) -> Job:
    return session.get_one(Job, job_id, with_for_update=True, populate_existing=True)


def start(session: Session, job_id: int, bench: str) -> Job | None:
    """Pins the job to this bench, so that its runs compare. None if it is no longer waiting."""
    job = locked(session, job_id)
    if job.status != "queued" or job.bench not in (None, bench):
        return None
    job.status, job.bench = "running", bench
    job.started_at = job.started_at or session.scalar(select(func.now()))
    return job


def finish(job: Job, status: JobStatus) -> None:
    job.status, job.waiting_for = status, None
    job.finished_at = func.now()


def cancel(session: Session, job_id: int) -> Job:
    """A running job stops at its next repeat. A queue entry that is left finds nothing to do."""
    job = locked(session, job_id)
    job.cancel_requested |= job.status in UNFINISHED
    if job.status == "queued":
        finish(job, "cancelled")
    return job
