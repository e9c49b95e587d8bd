"""Storing a finished run, with all that is needed to check it."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from instruments.bench import CURRENT_LIMIT_A, Bench
from lab_server.build.images import Image
from lab_server.measure.checks import SEED
from lab_server.measure.runs import Measurement
from lab_server.measure.windows import Repeat
from lab_server.resources import VERSION
from lab_server.storage import models
from lab_server.sweep.points import Point

IDLE = "the board's sleep state, with radio and LEDs off, measured before and after every window"


def store_run(
    session: Session,
    job: models.Job,
    number: int,
    point: Point,
    bench: Bench,
    image: Image,
    measurement: Measurement,
) -> None:
    session.execute(
        insert(models.Image)
        .values(sha256=image.sha256, intel_hex=image.intel_hex, sources=image.sources)
        .on_conflict_do_nothing()
    )
    algorithm, mote = image.algorithm, bench.file.mote
    sent_bytes = measurement.loaded.ciphertext_bytes + (point.tag_bytes or 0)
    session.add(
        models.Run(
            **asdict(point),
            **asdict(measurement.figures),
            **asdict(image.footprint),
            job_id=job.id,
            point=number,
            source=bench.source,
            bench=bench.file.name,
            mote=mote.kind,
            mote_id=mote.id,
            wiring=mote.wiring,
            cipher_variant=algorithm.cipher_variant.name,
            mode_variant=algorithm.mode_variant.name,
            sent_bytes=None if point.message_bytes is None else sent_bytes,
            compiler=image.compiler,
            firmware_sha256=image.sha256,
            warnings=[*algorithm.warnings, *measurement.warnings],
            measured_at=datetime.now(UTC),
            details=models.RunDetails(
                budget=[asdict(term) for term in measurement.budget],
                provenance=_provenance(bench, image, measurement),
            ),
            windows=[_repeat(*numbered) for numbered in enumerate(measurement.repeats, 1)],
        )
    )
    job.runs_done += 1


def _provenance(bench: Bench, image: Image, measurement: Measurement) -> dict[str, Any]:
    return {
        "software_version": VERSION,
        "idle": IDLE,
        "firmware": {"sha256": image.sha256, "compiler": image.compiler, "flags": image.flags},
        "supply": {"identity": bench.supply.identity, "limit_a": CURRENT_LIMIT_A},
        "meter": {
            "identity": bench.meter.identity,
            "mains_hz": bench.file.mains_hz,
            "lead_ohms": bench.file.meter.lead_ohms,
            **asdict(bench.meter_settings),
        },
        "mote": {"id": bench.file.mote.id, **bench.mote_details, **asdict(measurement.timing)},
        "inputs": {"seed": SEED, "count": measurement.loaded.inputs},
    }


def _repeat(number: int, repeat: Repeat) -> models.Repeat:
    step, energy = repeat.step, repeat.energy
    stretches = {name: getattr(step, name) for name in ("idle_before", "active", "idle_after")}
    return models.Repeat(
        number=number,
        energy_uj=energy.net_j * 1e6,
        idle_before_ma=energy.idle_before_a * 1e3,
        active_ma=energy.active_a * 1e3,
        idle_after_ma=energy.idle_after_a * 1e3,
        window_s=repeat.window_s,
        window_ticks=repeat.span.ticks,
        window_cycles=repeat.span.cycles,
        nplc=repeat.nplc,
        step_readings=step.length_readings,
        stretches={name: [part.start, part.stop] for name, part in stretches.items()},
        readings=repeat.burst.text,
    )
