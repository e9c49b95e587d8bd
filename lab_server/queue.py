"""A job's life: stored and queued in one transaction, pinned to a bench, and ended."""

from dataclasses import asdict

import procrastinate
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from lab_server.storage.models import UNFINISHED, Bench, Job, JobStatus
from lab_server.sweep.points import RefusalError, expand
from lab_server.sweep.request import JobRequest

TASK = "run_job"

# Never opened: each call borrows the connection of the transaction that it is part of.
_QUEUE = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


def queue_names(bench: Bench) -> list[str]:
    """A lock is fixed when a job is deferred and cannot say "any free bench", but a queue can."""
    return [f"{bench.source}.{bench.mote}", f"bench.{bench.name}"]


def submit(session: Session, request: JobRequest, idempotency_key: str | None = None) -> Job:
    if idempotency_key is not None and (earlier := _submitted(session, request, idempotency_key)):
        return earlier
    sweep = expand(request)
    job = Job(
        name=request.name,
        mote=request.mote,
        source=_source(session, request),
        bench=request.bench,
        request=request.model_dump(),
        points=[asdict(point) for point in sweep.points],
        skipped=[asdict(point) | {"reason": reason} for point, reason in sweep.skipped],
        runs_total=len(sweep.points),
        idempotency_key=idempotency_key,
    )
    session.add(job)
    session.flush()
    enqueue(session, job)
    return job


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


def _submitted(session: Session, request: JobRequest, key: str) -> Job | None:
    # Two requests with one key wait for each other here, so that the second finds the first.
    session.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(key, 0))))
    job = session.scalar(select(Job).where(Job.idempotency_key == key))
    if job and job.request != request.model_dump():
        raise RefusalError(
            "Idempotency-Key", key, f"was used for job {job.id}, whose request was different"
        )
    return job


def _source(session: Session, request: JobRequest) -> str:
    """No job lands on a virtual bench unasked while the lab knows a physical one."""
    if request.bench is None:
        physical = exists().where(Bench.mote == request.mote, Bench.source == "measured")
        return request.source or ("measured" if session.scalar(select(physical)) else "simulated")

    fitting = {
        bench.name: bench.source
        for bench in session.scalars(select(Bench).where(Bench.mote == request.mote))
    }
    if request.bench not in fitting:
        names = ", ".join(sorted(fitting)) or "there are none"
        raise RefusalError("bench", request.bench, f"should be a {request.mote} bench: {names}")
    source = fitting[request.bench]
    if request.source not in (None, source):
        raise RefusalError("source", request.source, f"should be {source} on {request.bench}")
    return source
