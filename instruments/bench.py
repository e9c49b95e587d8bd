"""A supply, a meter and a mote, operated together."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from statistics import fmean
from typing import Literal

import serial

from instruments import meters, supplies
from instruments.bench_file import BenchFile, driver_module
from instruments.boards import BOARDS, FLASHING_V
from instruments.clock import Clock, RemoteClock, WallClock
from instruments.errors import BenchError
from instruments.meters import Meter
from instruments.mote.harness import Harness
from instruments.mote.link import MoteLink
from instruments.mote.protocol import BAUD
from instruments.programmers import mib510, telosb_bsl
from instruments.scpi import VisaLink
from instruments.serial_port import open_port
from instruments.supplies import Supply

# Well above any mote and the limit's own error of 10 mA, and far below the meter's fuse.
CURRENT_LIMIT_A = 0.1
BOOT_S = 2.0
MAX_UNPOWERED_A = 50e-6
SWITCH_TIMEOUT_S = 30

PROGRAMMERS = {"micaz": mib510.flash, "telosb": telosb_bsl.flash}


class Bench:
    def __init__(self, file: BenchFile, clock: Clock, supply: Supply, meter: Meter) -> None:
        self.file = file
        self.board = BOARDS[file.mote.kind]
        self.clock = clock
        self.supply = supply
        self.meter = meter
        self.supply_v: float | None = None
        self.mote_details: dict[str, str] = {}
        """What the programmer learnt about the mote."""
        self._port: serial.Serial | None = None
        # Now, while the power is off: a reset can move the meter's relay and cut the mote off.
        self.meter_settings = meter.configure(self.board.active_range_a[1])

    @property
    def source(self) -> Literal["measured", "simulated"]:
        """One simulated part is enough to make every number simulated."""
        identities = (self.supply.identity + self.meter.identity).upper()
        return "simulated" if self.file.clock or "SIMULATED" in identities else "measured"

    @property
    def series_ohms(self) -> float:
        return self.meter_settings.shunt_ohms + self.file.meter.lead_ohms

    def check_limits(self, supply_v: float, clock_hz: int) -> None:
        tolerance_v = self.supply.tolerance_v(supply_v)
        if objection := self.board.objection(supply_v, tolerance_v, self.series_ohms, clock_hz):
            raise BenchError(objection)

    def power_on(self, supply_v: float) -> None:
        self.check_limits(supply_v, self.board.default_clock_hz)
        if self.supply_v is not None:
            self.power_off()
        _run_switch(self.file.supply.connect)
        self._refuse_other_power()
        self.supply_v = supply_v
        self.supply.switch_on(supply_v, CURRENT_LIMIT_A)

    def power_off(self) -> None:
        make_safe(self.file, self.supply)
        self.supply_v = None

    def flash(self, intel_hex: str) -> None:
        if self.supply_v != FLASHING_V:
            self.power_on(FLASHING_V)
        self.close_port()
        self.mote_details = PROGRAMMERS[self.board.kind](self.file.mote.port, intel_hex, self.clock)

    def greet(self, image_id: int) -> Harness:
        """Waits for the mote to boot, after flashing or power-on, and checks what it runs."""
        mote = self.file.mote
        self._port = self._port or open_port(mote.data_port or mote.port, BAUD)
        self.clock.wait(BOOT_S)
        harness = Harness(MoteLink(self._port, image_id), mote.timeout_s)
        harness.ping()
        return harness

    def close_port(self) -> None:
        if self._port:
            self._port.close()
            self._port = None

    def _refuse_other_power(self) -> None:
        """An E3631A that is off holds 0 V, so any other source drives a current through it."""
        self.meter.arm(2, nplc=1)
        self.meter.start()
        self.clock.wait(2 / self.file.mains_hz)
        cure = "Take out the batteries, and stop USB or the programming board from powering it"
        try:
            current_a = fmean(self.meter.fetch().readings_a)
        except meters.OverloadError:
            raise BenchError(f"the mote has power while the supply is off. {cure}") from None
        if abs(current_a) > MAX_UNPOWERED_A:
            raise BenchError(
                f"{current_a * 1e3:.3f} mA flows while the supply is off, so the mote has other "
                f"power. {cure}"
            )


def make_safe(file: BenchFile, supply: Supply) -> None:
    """Opens the lead and turns the output off. Neither waits on the other's success."""
    try:
        _run_switch(file.supply.disconnect)
    finally:
        supply.switch_off()


def _run_switch(command: list[str] | None) -> None:
    if command:
        try:
            subprocess.run(command, check=True, timeout=SWITCH_TIMEOUT_S, stdin=subprocess.DEVNULL)
        except (OSError, subprocess.SubprocessError) as error:
            raise BenchError(f"the supply's series switch failed: {error}") from error


@contextmanager
def open_bench(file: BenchFile) -> Iterator[Bench]:
    """The supply is made safe before anything else is tried, and on every way out."""
    with ExitStack() as stack:
        clock = stack.enter_context(
            closing(RemoteClock(file.clock.url) if file.clock else WallClock())
        )

        def link(resource: str, timeout_s: float) -> VisaLink:
            return stack.enter_context(closing(VisaLink(resource, file.visa_library, timeout_s)))

        supply: Supply = driver_module(supplies, file.supply.model).Driver(
            link(file.supply.resource, file.supply.timeout_s), clock
        )
        make_safe(file, supply)
        stack.callback(make_safe, file, supply)
        meter: Meter = driver_module(meters, file.meter.model).Driver(
            link(file.meter.resource, file.meter.timeout_s)
        )
        bench = Bench(file, clock, supply, meter)
        stack.callback(bench.close_port)
        yield bench
