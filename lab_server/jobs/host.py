"""Timing the host build: build, check answers, time in rounds, store."""

import time
from collections import defaultdict
from dataclasses import asdict

from sqlalchemy.orm import Session

from instruments.mote.protocol import Loaded
from lab_server.build.images import Image
from lab_server.errors import RefusalError
from lab_server.jobs.plans import Plan
from lab_server.jobs.progress import Progress
from lab_server.measure import checks, host_timing
from lab_server.measure.failures import step
from lab_server.measure.host import host_harness
from lab_server.measure.host_timing import HostTime, Round
from lab_server.storage.host_runs import store_host_run
from lab_server.sweep.host import HostJobRequest, HostPoint, host_points

BATCH_POINTS = 200
"""Each round visits them all, so a busy spell falls on all alike, and on few rounds of each."""
BUILD_S, RUN_S = 0.5, 0.12

Group = tuple[Image, dict[int, HostPoint]]


def plan(session: Session, request: HostJobRequest) -> Plan:
    if request.source == "simulated":
        raise RefusalError("source", request.source, "should be measured: a host's time is real")
    reasons = {point: point.objection() for point in host_points(request)}
    points = [point for point, reason in reasons.items() if not reason]
    skipped = [asdict(point) | {"reason": reason} for point, reason in reasons.items() if reason]
    if not points:
        raise RefusalError(
            "modes", request.modes, f"no point of the sweep is possible: {skipped[0]['reason']}"
        )
    timing_s = max(RUN_S * len(points), host_timing.ROUNDS * host_timing.ROUND_S)
    seconds = BUILD_S * len(_by_build(dict(enumerate(points)))) + timing_s
    return Plan([asdict(point) for point in points], skipped, round(seconds, 1))


def run(progress: Progress) -> None:
    points = [(number, HostPoint(**point)) for number, point in progress.remaining.items()]
    for start in range(0, len(points), BATCH_POINTS):
        groups: list[Group] = []
        loaded: dict[int, Loaded] = {}
        for own in _by_build(dict(points[start : start + BATCH_POINTS])):
            progress.check_in()
            groups.append((_build(next(iter(own.values()))), own))
            loaded |= _check(*groups[-1])
        times = _time(progress, groups)
        with progress.job() as (session, job):
            for image, own in groups:
                for number in own:
                    store_host_run(session, job, number, image, loaded[number], times[number])


def _by_build(points: dict[int, HostPoint]) -> list[dict[int, HostPoint]]:
    groups: dict[object, dict[int, HostPoint]] = defaultdict(dict)
    for number, point in points.items():
        groups[point.cipher, point.mode, point.optimize][number] = point
    return list(groups.values())


def _build(point: HostPoint) -> Image:
    with step("build"):
        return host_timing.build_timed(point.algorithm, point.optimize)


def _check(image: Image, points: dict[int, HostPoint]) -> dict[int, Loaded]:
    with step("build"):
        counting = host_timing.build_counting_reference(image.algorithm)
    loaded = {}
    with step("check"), host_harness(image) as timed, host_harness(counting) as reference:
        checks.check_known_answers(timed, image.algorithm)
        for number, point in points.items():
            checks.check_against_host(timed, reference, image.algorithm, point.workload)
            loaded[number] = checks.load_workload(timed, reference, point.workload)
    return loaded


def _time(progress: Progress, groups: list[Group]) -> dict[int, HostTime]:
    rounds: dict[int, list[Round]] = defaultdict(list)
    next_round_s = 0.0
    for _ in range(host_timing.ROUNDS):
        progress.check_in()
        time.sleep(max(next_round_s - time.monotonic(), 0))
        next_round_s = time.monotonic() + host_timing.ROUND_S
        for image, points in groups:
            # A new process has new addresses, so their luck with the caches is in the scatter.
            with step("measure"), host_harness(image) as host:
                for number, point in points.items():
                    rounds[number].append(host_timing.time_round(host, point.workload))
    return {number: HostTime.of(own) for number, own in rounds.items()}
