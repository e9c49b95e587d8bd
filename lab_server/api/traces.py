"""Traces recorded elsewhere."""

import hashlib
import io
import re
import threading
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response, UploadFile
from sqlalchemy import func

from lab_server.analysis.recordings import analyse
from lab_server.api.access import Caller
from lab_server.api.common import DatabaseSession, PathId
from lab_server.api.file_names import file_name
from lab_server.errors import RefusalError
from lab_server.export.tables import printable
from lab_server.storage import models
from lab_server.storage.recordings import StoredRecording, store_recording
from lab_server.sweep.fields import Text
from lab_server.traces.options import Options, TraceFileError
from lab_server.traces.reader import read_trace
from lab_server.traces.summary import Summary, summarise

MAX_READINGS = 5_000_000
OPTION = re.compile(r"(?<!\S)--([a-z]+(?:-[a-z]+)?)")

router = APIRouter(tags=["traces"])
_one_at_a_time = threading.Lock()
"""A large trace takes some hundred megabytes while it is analysed and stored."""


class TraceUpload(Options):
    file: UploadFile
    name: Text = ""


class RecordedRun(Summary):
    run_id: int
    job_id: int


@router.post("/traces", status_code=201)
def import_trace(
    upload: Annotated[TraceUpload, Form(media_type="multipart/form-data")],
    session: DatabaseSession,
    caller: Caller,
    response: Response,
) -> RecordedRun:
    """Analyses the file, and stores it as a finished job of one run, whose source is `imported`."""
    name, options = file_name(upload.file), upload.model_dump(include=set(Options.model_fields))
    with _one_at_a_time:
        data = upload.file.file.read()
        try:
            trace = read_trace(io.BytesIO(data), name, upload, MAX_READINGS)
        except TraceFileError as error:
            raise RefusalError("file", name, _with_field_names(printable(str(error)))) from error
        analysis = analyse(trace.recording)
        summary = summarise(trace.recording, analysis, "imported", trace.format)
        summary.notes = [_with_field_names(note) for note in summary.notes]

        job = _finished_job(upload.name or name, {"file": name, "labels": {}, **options})
        job.submitted_by = caller.name
        session.add(job)
        session.flush()
        provenance = {
            "file": {"name": name, "sha256": hashlib.sha256(data).hexdigest()},
            "options": options,
        }
        stored = store_recording(
            session, job, trace.recording, analysis, summary, provenance, point=0
        )
        stored.file_name, stored.file = name, data
        result = RecordedRun(**dict(summary), run_id=stored.run_id, job_id=job.id)
        session.commit()
    response.headers["Location"] = f"/api/v1/runs/{result.run_id}"
    return result


@router.get("/runs/{run_id}/recording")
def get_recording(session: DatabaseSession, run_id: PathId) -> RecordedRun:
    """Each window of an imported trace or an uploaded image, and its warnings in words."""
    stored = session.get(StoredRecording, run_id)
    if stored is None:
        raise HTTPException(404, f"there is no run {run_id} of a trace or an image")
    job_id = session.get_one(models.Run, run_id).job_id
    return RecordedRun(**stored.summary, run_id=run_id, job_id=job_id)


def _with_field_names(message: str) -> str:
    return OPTION.sub(lambda found: f"`{found[1].replace('-', '_')}`", message)


def _finished_job(name: str, request: dict[str, object]) -> models.Job:
    return models.Job(
        name=name,
        kind="trace",
        status="succeeded",
        source="imported",
        request=request,
        points=[{}],
        skipped=[],
        runs_total=1,
        started_at=func.now(),
        finished_at=func.now(),
    )
