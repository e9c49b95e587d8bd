"""The HP, Agilent or Keysight E3631A. The mote is on its +6 V output."""

from instruments.boards import ABSOLUTE_MAX_V
from instruments.clock import Clock
from instruments.errors import BenchError
from instruments.links import Link
from instruments.scpi import Scpi

MODELS = ("E3631A",)

# It garbles a command that comes sooner than this after a change to its output.
PAUSE_S = 0.1
DISCHARGE_S = 0.3
RESOLUTION = 0.0005  # volts and amperes
REGULATION = "STAT:QUES:INST:ISUM1"
CONSTANT_CURRENT, CONSTANT_VOLTAGE = 1, 2


class Driver:
    def __init__(self, link: Link, clock: Clock) -> None:
        self._scpi = Scpi(link, MODELS)
        self._clock = clock
        self.identity = self._scpi.identity

    @staticmethod
    def tolerance_v(volts: float) -> float:
        return 0.001 * volts + 0.005

    @staticmethod
    def stability_v(volts: float) -> float:
        return 0.0003 * volts + 0.001

    def switch_on(self, volts: float, limit_a: float) -> None:
        self._check_ceiling(volts)
        # One switch serves all three outputs; a reset puts the other two at 0 V.
        self._change("*RST")
        self.adjust(volts, limit_a)
        self._change("OUTP ON")
        self._scpi.expect("OUTP?", 1)
        self._scpi.query(f"{REGULATION}?")  # forget the moment of charging the mote's capacitors
        self.check_regulation()

    def adjust(self, volts: float, limit_a: float) -> None:
        self._check_ceiling(volts)
        self._change(f"APPL P6V,{volts:.4f},{limit_a:.4f}")
        self._read_back(volts, limit_a)

    def switch_off(self) -> None:
        self._change("OUTP OFF", DISCHARGE_S)
        self._scpi.expect("OUTP?", 0)

    def check_regulation(self) -> None:
        # The first is latched, and shows a moment in current limit; the second is the state now.
        was_limited = int(self._scpi.number(f"{REGULATION}?")) & CONSTANT_CURRENT
        state = int(self._scpi.number(f"{REGULATION}:COND?"))
        if state == 0:
            raise BenchError("the supply's output has been switched off. Leave its panel alone")
        if was_limited or state != CONSTANT_VOLTAGE:
            raise BenchError("the supply went into current limit. Look for a short at the mote")

    def _check_ceiling(self, volts: float) -> None:
        """The supply has no over-voltage protection, so this is the mote's only guard."""
        if not 0 < volts + self.tolerance_v(volts) <= ABSOLUTE_MAX_V:
            raise BenchError(f"refusing {volts:g} V, which could exceed {ABSOLUTE_MAX_V} V")

    def _change(self, line: str, pause_s: float = PAUSE_S) -> None:
        self._scpi.write(line)
        self._clock.wait(pause_s)
        self._scpi.check(line)

    def _read_back(self, volts: float, limit_a: float) -> None:
        reply = self._scpi.query("APPL? P6V")
        try:
            found_v, found_a = map(float, reply.strip('"').split(","))
        except ValueError:
            raise BenchError(f"the E3631A answered APPL? with {reply!r}") from None
        if not (abs(found_v - volts) <= RESOLUTION and abs(found_a - limit_a) <= RESOLUTION):
            raise BenchError(
                f"the E3631A was set to {volts:g} V and {limit_a:g} A but reports {reply}, "
                "so it is not used"
            )
