"""The benches that the lab knows."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import Row, select

from lab_server.api.common import DatabaseSession, Page
from lab_server.storage import models
from lab_server.storage.benches import online_benches

router = APIRouter(tags=["benches"])


class Bench(BaseModel):
    name: str
    status: Literal["idle", "busy", "offline", "faulty"]
    fault: str | None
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

    def status(row: Row[Any]) -> Any:
        if row.name not in online:
            return "offline"
        return "faulty" if row.fault else "busy" if row.job_id else "idle"

    return Page(items=[Bench(**row._asdict(), status=status(row)) for row in rows])
