"""Loops of single instructions: one image, measured as a sweep's are."""

import itertools
from dataclasses import asdict

from sqlalchemy.orm import Session

from lab_server.build.instruction_loops import build_loops
from lab_server.errors import RefusalError
from lab_server.jobs.plans import Plan
from lab_server.jobs.progress import Progress
from lab_server.jobs.sweeps import measure_and_store
from lab_server.measure.failures import step
from lab_server.measure.tasks import Experience, with_references
from lab_server.storage.instruction_runs import store_instruction_run
from lab_server.sweep.estimate import bench_seconds
from lab_server.sweep.instructions import InstructionJobRequest, InstructionPoint
from lab_server.sweep.points import MAX_POINTS, Point, check_board_limits, clocks_hz


def plan(session: Session, request: InstructionJobRequest) -> Plan:
    check_board_limits(request)
    loops = _loops(request)
    count = len(request.supply_v) * len(clocks_hz(request)) * len(loops)
    if count > MAX_POINTS:
        raise RefusalError(
            "body", count, f"the sweep has {count} points, and a job may have {MAX_POINTS}"
        )
    points = [
        asdict(InstructionPoint(supply_v, clock_hz, *loop))
        for supply_v, clock_hz, loop in itertools.product(
            request.supply_v, clocks_hz(request), loops
        )
    ]
    return Plan(points, [], bench_seconds(request, images=1, runs=count))


def run(progress: Progress) -> None:
    request = InstructionJobRequest.model_construct(**progress.request)
    loops = _loops(request)
    with step("build"):
        image = build_loops(loops)
    points = {
        number: _as_operation(InstructionPoint(**point), loops)
        for number, point in progress.remaining.items()
    }
    tasks, experience = with_references(points), Experience(request)
    with progress.bench() as bench:
        measure_and_store(progress, bench, image, tasks, experience, store_instruction_run)


def _loops(request: InstructionJobRequest) -> list[tuple[str, str]]:
    return list(itertools.product(request.instructions, request.memory))


def _as_operation(point: InstructionPoint, loops: list[tuple[str, str]]) -> Point:
    """The image stands in for a mode, and takes the message's length as the number of a loop."""
    return Point(
        cipher=None,
        mode="instructions",
        optimize="size",
        supply_v=point.supply_v,
        clock_hz=point.clock_hz,
        operation="encrypt",
        tag_bytes=None,
        nonce_bytes=None,
        header_bytes=None,
        message_bytes=loops.index((point.instruction, point.memory)),
    )
