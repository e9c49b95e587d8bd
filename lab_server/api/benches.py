"""The benches that the lab knows."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import select

from lab_server.api.common import DatabaseSession, Page
from lab_server.storage import models
from lab_server.storage.benches import online_benches

router = APIRouter(tags=["benches"])


class Bench(BaseModel):
    name: str
    status: Literal["idle", "busy", "offline"]
    job_id: int | None = Field(description="The job that it is running, or will go on with.")
    source: str
    mote: str
    mote_id: str
    wiring: str
    supply: str
    meter: str


@router.get("/benches")
def list_benches(session: DatabaseSession) -> Page[Bench]:
    online = online_benches(session)
    running = (models.Job.bench == models.Bench.name) & (models.Job.status == "running")
    query = select(models.Bench.__table__, models.Job.id.label("job_id"))
    rows = session.execute(query.outerjoin(models.Job, running).order_by(models.Bench.name))
    return Page(
        items=[
            Bench(
                **row._asdict(),
                status="offline" if row.name not in online else "busy" if row.job_id else "idle",
            )
            for row in rows
        ]
    )
