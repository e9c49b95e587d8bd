"""Submitting, following and cancelling jobs."""

import asyncio
from collections.abc import AsyncIterable
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse
from pydantic import AliasPath, BaseModel, ConfigDict, Field
from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from lab_server.api.common import Database, DatabaseSession, Page, Paging, PathId, page
from lab_server.jobs import queue, submission
from lab_server.jobs.kinds import AnyRequest
from lab_server.storage import models

EVENT_POLL_S = 0.2

router = APIRouter(prefix="/jobs", tags=["jobs"])


class Job(BaseModel):
    model_config = ConfigDict(from_attributes=True, validate_by_name=True)

    id: int
    name: str
    kind: str = Field(description="`sweep`, `host`, `instructions`, `image` or `trace`.")
    status: models.JobStatus
    mote: str | None
    source: Literal["measured", "simulated", "imported"]
    bench: str | None
    labels: dict[str, str] = Field(validation_alias=AliasPath("request", "labels"))
    runs_total: int
    runs_done: int
    bench_seconds: float = Field(description="What a physical bench spent, or would have.")
    estimated_seconds: float = Field(description="What a quiet, tethered bench should need.")
    skipped: list[dict[str, Any]] = Field(description="Points that cannot exist, with `reason`.")
    waiting_for: str | None = Field(description="What a person has to do at the bench now.")
    failed_step: str | None
    error: str | None
    cancel_requested: bool
    request: dict[str, Any] = Field(description="With its defaults filled in.")
    submitted_by: str | None
    submitted_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobsQuery(Paging):
    status: list[models.JobStatus] = Field([])


def _find(engine: Engine, job_id: int) -> Job:
    with Session(engine) as session:
        if job := session.get(models.Job, job_id):
            return Job.model_validate(job)
    raise HTTPException(404, f"there is no job {job_id}")


def _existing(engine: Database, job_id: PathId) -> Job:
    return _find(engine, job_id)


ExistingJob = Annotated[Job, Depends(_existing)]


def _require_json(request: Request) -> None:
    if "json" not in request.headers.get("content-type", "").lower():
        raise HTTPException(415, "Content-Type: should be application/json")


@router.post("", status_code=202, dependencies=[Depends(_require_json)])
def submit_job(
    request: AnyRequest,
    session: DatabaseSession,
    response: Response,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=200)] = None,
) -> Job:
    """The same request under the same `Idempotency-Key` gives the same job."""
    job = submission.submit(session, request, idempotency_key)
    session.commit()
    response.headers["Location"] = f"/api/v1/jobs/{job.id}"
    return Job.model_validate(job)


@router.get("")
def list_jobs(session: DatabaseSession, asked: Annotated[JobsQuery, Query()]) -> Page[Job]:
    """Newest first."""
    query = select(models.Job).order_by(models.Job.id.desc()).limit(asked.limit + 1)
    if asked.cursor is not None:
        query = query.where(models.Job.id < asked.cursor)
    if asked.status:
        query = query.where(models.Job.status.in_(asked.status))
    jobs = [Job.model_validate(job) for job in session.scalars(query)]
    return page(jobs, asked, lambda job: job.id)


@router.get("/{job_id}")
def get_job(job: ExistingJob) -> Job:
    return job


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(job: ExistingJob, engine: Database) -> AsyncIterable[Job]:
    """Sends the job now and whenever it changes, and ends when the job does."""
    yield job
    while job.status in models.UNFINISHED:
        await asyncio.sleep(EVENT_POLL_S)
        latest = await run_in_threadpool(_find, engine, job.id)
        if latest != job:
            yield (job := latest)


@router.post("/{job_id}/cancel")
def cancel_job(job: ExistingJob, session: DatabaseSession) -> Job:
    """A running job stops after its current repeat and keeps its runs. A finished one is left."""
    cancelled = queue.cancel(session, job.id)
    session.commit()
    return Job.model_validate(cancelled)
