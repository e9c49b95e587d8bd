"""Measuring one image on a bench whose serial link stays up."""

from collections.abc import Callable

from instruments.bench import Bench
from instruments.errors import BenchError
from instruments.mote.harness import Harness
from instruments.mote.protocol import Timing
from lab_server.build.images import Image
from lab_server.measure import checks
from lab_server.measure.failures import step
from lab_server.measure.runs import Measurement, summarise
from lab_server.measure.windows import Repeat, measure_window
from lab_server.sweep.points import Point
from lab_server.sweep.request import JobRequest

CLOCK_TOLERANCE = 0.01
TRIAL_MARGIN = 1.1
"""The trial may not have met the slowest of the inputs."""


class TetheredSession:
    """Flashes the image, and checks its known answers."""

    def __init__(self, bench: Bench, image: Image, host: Harness) -> None:
        self._bench = bench
        self._image = image
        self._host = host
        with step("flash"):
            bench.flash(image.intel_hex)
        self._greet()

    def measure(
        self, point: Point, request: JobRequest, between_repeats: Callable[[], None]
    ) -> Measurement:
        bench, algorithm = self._bench, self._image.algorithm
        workload = point.workload(algorithm)
        if bench.supply_v != point.supply_v:
            with step("power"):
                bench.power_on(point.supply_v)
            self._greet()
        with step("check"):
            checks.check_against_host(self._mote, self._host, algorithm, workload)
            loaded = checks.load_workload(self._mote, self._host, workload)
        with step("measure"):
            timing = self._time(point, request.window_s)
            repeats = self._repeats(timing, point, request.min_repeats, between_repeats)
            bench.supply.check_regulation()
        return summarise(
            bench, workload, loaded, timing, repeats, point.supply_v, request.precision
        )

    def _greet(self) -> None:
        with step("check"):
            self._mote = self._bench.greet(self._image.identity)
            checks.check_known_answers(self._mote, self._image.algorithm)

    def _time(self, point: Point, window_s: float) -> Timing:
        self._bench.check_limits(point.supply_v, point.clock_hz)
        timing = self._mote.time(point.clock_hz, window_s)
        if abs(timing.clock_hz / point.clock_hz - 1) > CLOCK_TOLERANCE:
            raise BenchError(
                f"the mote's clock reaches {timing.clock_hz} Hz, not {point.clock_hz}. "
                "Ask for a lower clock_hz or a higher supply_v"
            )
        return timing

    def _repeats(
        self, timing: Timing, point: Point, count: int, between_repeats: Callable[[], None]
    ) -> list[Repeat]:
        repeats: list[Repeat] = []
        longest_s = timing.expected_window_s * TRIAL_MARGIN
        while len(repeats) < count:
            between_repeats()
            repeats.append(
                measure_window(self._bench, self._mote, timing, point.supply_v, longest_s)
            )
            longest_s = repeats[-1].window_s * (1 + CLOCK_TOLERANCE)
        return repeats
