"""Storing a loop's measurement as that of one of its instructions."""

from sqlalchemy.orm import Session

from instruments.bench import Bench
from lab_server.build.images import Image
from lab_server.build.instruction_loops import INSTRUCTIONS_PER_CALL
from lab_server.measure.runs import Measurement
from lab_server.storage import models
from lab_server.storage.runs import store_run
from lab_server.sweep.instructions import InstructionPoint

SCALED = (
    *("energy_uj", "energy_u95_uj", "energy_sd_uj", "energy_uncorrected_uj", "gross_energy_uj"),
    "time_ms",
)
OF_ALGORITHMS_ONLY = (
    *("message_bytes", "sent_bytes", "throughput_kbps", "optimize"),
    *("rom_bytes", "ram_bytes", "stack_bytes"),
)


def store_instruction_run(
    session: Session, job: models.Job, bench: Bench, image: Image, measurement: Measurement
) -> None:
    """An instruction takes whole cycles and the loop adds less than one to each, so the fraction
    is the loop's. The instruction gets its cycles' share of the time and the energy."""
    run, figures = store_run(session, job, bench, image, measurement), measurement.figures
    point = InstructionPoint(**job.points[run.point])
    cycles = int(figures.cycles / INSTRUCTIONS_PER_CALL)
    share = cycles / figures.cycles

    run.operation, run.mode, run.mode_variant = "instruction", point.instruction, point.memory
    run.cycles, run.iterations = cycles, figures.iterations * INSTRUCTIONS_PER_CALL
    for name in SCALED:
        setattr(run, name, getattr(figures, name) * share)
    for name in OF_ALGORITHMS_ONLY:
        setattr(run, name, None)
    for window in run.windows:
        window.energy_uj *= share
    run.details.budget = [
        term | {"standard_uj": term["standard_uj"] * share} for term in run.details.budget
    ]
    run.details.provenance = run.details.provenance | {
        "loop": {
            "instructions_per_iteration": INSTRUCTIONS_PER_CALL,
            "instruction_share": share * INSTRUCTIONS_PER_CALL,
        }
    }
    if run.source == "simulated":
        run.warnings = [*run.warnings, "model_readback"]
