"""Opening a bench file's clock and instruments, one at a time."""

from contextlib import ExitStack, closing
from functools import cached_property

import pyvisa

from instruments import meters, supplies
from instruments.bench_file import BenchFile, LinkSection, driver_module
from instruments.clock import Clock, RemoteClock, WallClock
from instruments.errors import BenchError, FaultyBenchError
from instruments.links import Link, PrologixAdapter, open_link
from instruments.meters import Meter
from instruments.power import Power, run_switch


class Connections:
    """Each part is opened when it is first asked for, and closed with `stack`."""

    def __init__(self, file: BenchFile, stack: ExitStack) -> None:
        self.file = file
        self._stack = stack

    @cached_property
    def clock(self) -> Clock:
        clock = RemoteClock(self.file.clock.url) if self.file.clock else WallClock()
        return self._stack.enter_context(closing(clock))

    @cached_property
    def power(self) -> Power:
        """Made safe at once, in case the last worker crashed, and again at the end."""
        section = self.file.supply
        try:
            supply = driver_module(supplies, section.model).Driver(self._link(section), self.clock)
        except BenchError:
            run_switch(section.disconnect)  # at least that
            raise
        power = Power(section, supply)
        power.off()

        @self._stack.push
        def leave_safe(_kind: object, earlier: BaseException | None, _trace: object) -> None:
            try:
                power.off()
            except BenchError as error:
                before = f" Before that: {earlier}" if str(earlier or "") else ""
                raise FaultyBenchError(
                    f"the supply may still be on; switch it off by hand. {error}.{before}"
                ) from error

        return power

    @cached_property
    def meter(self) -> Meter:
        section = self.file.meter
        meter: Meter = driver_module(meters, section.model).Driver(self._link(section))
        return meter

    @cached_property
    def _manager(self) -> pyvisa.ResourceManager:
        try:
            return pyvisa.ResourceManager(self.file.visa_library)
        except (OSError, ValueError) as error:
            raise BenchError(f"cannot load the VISA library: {error}") from error

    @cached_property
    def _adapter(self) -> PrologixAdapter | None:
        if name := self.file.gpib_adapter:
            return self._stack.enter_context(closing(PrologixAdapter(self._manager, name)))
        return None

    def _link(self, section: LinkSection) -> Link:
        return self._stack.enter_context(closing(open_link(self._manager, section, self._adapter)))
