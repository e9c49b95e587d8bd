"""Storing a run of the host build, which has a time and no energy."""

import platform
from dataclasses import asdict
from datetime import UTC, datetime

from sqlalchemy.orm import Session

from instruments.mote.protocol import Loaded
from lab_server.build.images import Image
from lab_server.measure.checks import SEED
from lab_server.measure.host_timing import HostTime, cpu_name
from lab_server.resources import VERSION
from lab_server.storage import models
from lab_server.sweep.host import HostPoint

UNSTEADY = 0.05
"""Of the time: a half-width above this earns a warning."""


def store_host_run(
    session: Session,
    job: models.Job,
    number: int,
    image: Image,
    loaded: Loaded,
    time: HostTime,
) -> None:
    point = HostPoint(**job.points[number])
    algorithm, workload = point.algorithm, point.workload
    sent_bytes = loaded.ciphertext_bytes + workload.tag_bytes
    provenance = {
        "software_version": VERSION,
        "host": {"cpu": cpu_name(), "system": platform.platform()},
        "firmware": {
            "compiler": image.compiler,
            "flags": image.flags,
            "context_bytes": image.context_bytes,
        },
        "timing": {"time_u95_ms": time.time_u95_ms, "rounds": list(map(asdict, time.rounds))},
        "inputs": {"seed": SEED, "count": loaded.inputs},
    }
    session.add(
        models.Run(
            **asdict(point),
            job_id=job.id,
            point=number,
            source=job.source,
            bench=job.bench,
            mote=job.mote,
            cipher_variant=algorithm.cipher_variant and algorithm.cipher_variant.name,
            mode_variant=algorithm.mode_variant.name,
            sent_bytes=None if point.message_bytes is None else sent_bytes,
            time_ms=time.time_ms,
            cipher_calls=round(loaded.cipher_calls / loaded.inputs) if algorithm.cipher else None,
            throughput_kbps=8 * workload.input_bytes / time.time_ms if workload.operation else None,
            repeats=len(time.rounds),
            compiler=image.compiler,
            warnings=[
                *algorithm.warnings,
                *algorithm.sizes(point.tag_bytes).warnings,
                *["unsteady_timing"] * (time.time_u95_ms > UNSTEADY * time.time_ms),
            ],
            measured_at=datetime.now(UTC),
            details=models.RunDetails(budget=[], provenance=provenance),
        )
    )
    job.runs_done += 1
