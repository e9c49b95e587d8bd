"""The HP, Agilent or Keysight 34401A, as a DC ammeter."""

from instruments.errors import BenchError
from instruments.meters import Burst, MeterSettings
from instruments.scpi import Link, Scpi

# One-year accuracy, as fractions of the reading and of the range. Both have the same shunt.
RANGES_A = {0.01: (0.0005, 0.0002), 0.1: (0.0005, 0.00005)}
SHUNT_OHMS = 5.0
MAX_DEAD_TIME_S = 0.003


class Driver:
    memory_readings = 512

    def __init__(self, link: Link) -> None:
        self._scpi = Scpi(link, ("34401A",))
        self._count, self._nplc = 0, 0.0
        self.identity = self._scpi.identity

    def configure(self, max_current_a: float) -> MeterSettings:
        range_a = min(range_a for range_a in RANGES_A if range_a >= max_current_a)
        for line in (
            "*RST",
            f"CONF:CURR:DC {range_a:g}",  # first, since it overwrites the settings below
            "ZERO:AUTO OFF",  # or the meter would look away half of the time
            "TRIG:SOUR IMM",
            "TRIG:DEL 0",
            "TRIG:COUN 1",
            "DISP OFF",
        ):
            self._scpi.command(line)
        if (function := self._scpi.query("FUNC?")) != '"CURR"':
            raise BenchError(f"the 34401A measures {function}, not DC current")
        self._scpi.expect("CURR:DC:RANG?", range_a)
        self._scpi.expect("CURR:DC:RANG:AUTO?", 0)
        self._scpi.expect("ZERO:AUTO?", 0)
        self._count, self._nplc = 0, 0.0
        of_reading, of_range = RANGES_A[range_a]
        return MeterSettings(
            range_a=range_a,
            max_dead_time_s=MAX_DEAD_TIME_S,
            shunt_ohms=SHUNT_OHMS,
            gain_tolerance=of_reading,
            offset_tolerance_a=of_range * range_a,
        )

    def arm(self, count: int, nplc: float) -> None:
        if count > self.memory_readings:
            raise BenchError(f"the 34401A stores {self.memory_readings} readings, not {count}")
        if nplc != self._nplc:
            self._scpi.command(f"CURR:DC:NPLC {nplc:g}")
            self._scpi.expect("CURR:DC:NPLC?", nplc)
        if count != self._count:
            self._scpi.command(f"SAMP:COUN {count}")
        self._count, self._nplc = count, nplc

    def start(self) -> None:
        # Not READ?, which pauses without a mark when the host reads too slowly.
        self._scpi.link.write("INIT")

    def fetch(self) -> Burst:
        text = self._scpi.query("FETC?")
        self._scpi.check("the burst")
        return Burst.parse(text, self._count)
