"""Following jobs, at one look at the database for all the clients that do."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Engine, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from lab_server.api.job_views import Job, described
from lab_server.storage import models

POLL_S = 0.2


class JobWatch:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._followers: Counter[int] = Counter()
        self._latest: dict[int, Job] = {}
        self._looked_s = 0.0
        self._looking = asyncio.Lock()

    async def changes(self, job: Job) -> AsyncIterator[Job]:
        """Up to the job's end. A stream outlasts a restart of the database."""
        self._followers += Counter([job.id])
        seen_s = time.monotonic()
        try:
            while job.status in models.UNFINISHED:
                await asyncio.sleep(POLL_S)
                await self._refresh(seen_s)
                seen_s = max(seen_s, self._looked_s)
                if _differ(latest := self._latest.get(job.id, job), job):
                    yield (job := latest)
        finally:
            self._followers -= Counter([job.id])

    async def _refresh(self, seen_s: float) -> None:
        """Only if nobody has looked since `seen_s`."""
        async with self._looking:
            if self._looked_s <= seen_s:
                asked_s, latest = time.monotonic(), {}
                with suppress(OperationalError, PoolTimeoutError):
                    latest = await run_in_threadpool(self._look, list(self._followers))
                self._latest, self._looked_s = latest, asked_s

    def _look(self, ids: list[int]) -> dict[int, Job]:
        with Session(self._engine) as session:
            jobs = session.scalars(select(models.Job).where(models.Job.id.in_(ids))).all()
            return {job.id: job for job in described(session, jobs)}


def _differ(one: Job, other: Job) -> bool:
    """The expected start moves with the clock, which is no news."""
    return one.model_copy(update={"expected_start_at": other.expected_start_at}) != other
