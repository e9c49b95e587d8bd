"""One idle-active-idle window on a tethered bench: its timing, its readings and their checks."""

import math
from dataclasses import dataclass

import numpy as np

from instruments.bench import Bench
from instruments.errors import BenchError, GlitchError
from instruments.meters import Burst
from instruments.mote.harness import Harness
from instruments.mote.protocol import Span, Timing
from lab_server.analysis.energy import Energy, energy_per_operation
from lab_server.analysis.steps import GUARD_READINGS, Step, TraceError, find_step

IDLE_READINGS = 6
START_LATENCY_S = 0.1
"""From the mote's falling asleep to the meter's first reading."""
SLEEP_OVERRUN_S = 0.02
"""A mote rounds each sleep up to its timer's tick, and then starts its oscillator."""


@dataclass(frozen=True)
class Schedule:
    nplc: float
    readings: int
    sleep_before_s: float
    sleep_after_s: float


@dataclass(frozen=True)
class Repeat:
    burst: Burst
    nplc: float
    span: Span
    window_s: float
    step: Step
    energy: Energy


def schedule(bench: Bench, longest_window_s: float) -> Schedule:
    """One burst that starts and ends in sleep, however fast or slow the meter turns out to be."""
    for nplc in (1, 10, 100):
        fastest_s = nplc / bench.file.mains_hz
        slowest_s = fastest_s + bench.meter_settings.max_dead_time_s
        margin = IDLE_READINGS + GUARD_READINGS
        before_s = START_LATENCY_S + margin * slowest_s
        readings = math.ceil((before_s + SLEEP_OVERRUN_S + longest_window_s) / fastest_s) + margin
        if readings <= bench.meter.memory_readings:
            break
    after_s = START_LATENCY_S + readings * slowest_s - before_s - longest_window_s
    return Schedule(nplc, readings, before_s, after_s)


def measure_window(
    bench: Bench, mote: Harness, timing: Timing, supply_v: float, longest_window_s: float
) -> Repeat:
    plan = schedule(bench, longest_window_s)
    aperture_s = plan.nplc / bench.file.mains_hz
    bench.meter.arm(plan.readings, plan.nplc)
    mote.run(plan.sleep_before_s, plan.sleep_after_s)
    awake_s = bench.clock.now_s() + plan.sleep_before_s + longest_window_s + plan.sleep_after_s
    bench.meter.start()
    bench.clock.wait(plan.readings * aperture_s)
    burst = bench.meter.fetch()
    bench.clock.wait(awake_s + 2 * SLEEP_OVERRUN_S - bench.clock.now_s())
    return analyse_window(bench, burst, plan.nplc, mote.report(), timing, supply_v)


def analyse_window(
    bench: Bench, burst: Burst, nplc: float, span: Span, timing: Timing, supply_v: float
) -> Repeat:
    readings_a = np.array(burst.readings_a)
    try:
        step = find_step(readings_a, IDLE_READINGS, bench.board.active_range_a[0] / 2)
    except TraceError as error:
        raise GlitchError(
            f"{error}. Check that all of the mote's current goes through the meter"
        ) from error

    window_s = span.ticks / timing.tick_hz
    operation_s = (span.ticks - timing.empty_loop.ticks) / timing.tick_hz / timing.iterations
    energy = energy_per_operation(readings_a, step, operation_s, supply_v, bench.series_ohms)
    _check_levels(bench, energy)
    _check_duration(bench, step, nplc, window_s)
    return Repeat(burst, nplc, span, window_s, step, energy)


def _check_levels(bench: Bench, energy: Energy) -> None:
    board = bench.board
    if abs(energy.idle_a) > board.max_idle_a:
        raise BenchError(
            f"the mote idles at {energy.idle_a * 1e3:.3f} mA, and a sleeping {board.kind} draws "
            f"under {board.max_idle_a * 1e3:g}. Look for a sensor board, a lit LED or a leak"
        )
    low_a, high_a = board.active_range_a
    if not low_a <= energy.active_a <= high_a:
        raise BenchError(
            f"the mote works at {energy.active_a * 1e3:.3f} mA, and a {board.kind} draws "
            f"{low_a * 1e3:g} to {high_a * 1e3:g}. Check that only the meter feeds it"
        )


def _check_duration(bench: Bench, step: Step, nplc: float, window_s: float) -> None:
    """The step's length is a check of the mote's clock that owes nothing to the mote."""
    aperture_s = nplc / bench.file.mains_hz
    shortest_s = (step.length_readings - 0.5) * aperture_s * 0.99
    longest_s = (step.length_readings + 0.5) * (aperture_s + bench.meter_settings.max_dead_time_s)
    if not shortest_s <= window_s <= longest_s:
        raise GlitchError(
            f"the mote timed its window at {window_s:.3f} s, but the current step lasted "
            f"{shortest_s:.3f} to {longest_s:.3f} s. Check the mote's crystal, and mains_hz"
        )
