"""How long a sweep will hold a quiet, tethered bench. A noisy or detached one takes longer."""

from collections.abc import Sequence

from lab_server.sweep.points import Point
from lab_server.sweep.request import BenchRequest, JobRequest

IMAGE_S = {"micaz": 8.0, "telosb": 15.0}
"""Flashing, reading back and known answers."""
RUN_S = 0.8
"""Checks against the host, the mote's trial, and a share of the reference runs."""
SLEEPS_S = 0.55
"""Around each window."""


def estimated_seconds(request: JobRequest, points: Sequence[Point]) -> float:
    images = {(point.cipher, point.mode, point.optimize) for point in points}
    return bench_seconds(request, len(images), len(points))


def bench_seconds(request: BenchRequest, images: int, runs: int) -> float:
    run_s = RUN_S + request.min_repeats * (1.1 * request.window_s + SLEEPS_S)
    references_s = 5.0
    return round(images * IMAGE_S[request.mote] + runs * run_s + references_s)
