"""Ammeters. The module named as the bench file's `model` has a `Driver` class."""

import re
from dataclasses import dataclass
from typing import Protocol

from instruments.errors import GlitchError

READING = re.compile(r"[+-]\d\.\d{8}E[+-]\d\d")
OVERLOAD_A = 1e30
"""An overload arrives as an ordinary reading of 9.9E37, of either sign."""


class OverloadError(GlitchError):
    pass


@dataclass(frozen=True)
class MeterSettings:
    range_a: float
    max_dead_time_s: float
    """Between two readings. Meters do not specify it, so it is only ever used as a bound."""
    shunt_ohms: float
    gain_tolerance: float
    offset_tolerance_a: float


@dataclass(frozen=True)
class Burst:
    text: str
    """The meter's reply, verbatim."""
    readings_a: tuple[float, ...]

    @classmethod
    def parse(cls, text: str, count: int) -> "Burst":
        tokens = text.removesuffix(",").split(",")
        # Stricter than float(), which would take a reading that has lost its exponent.
        if garbled := [token for token in tokens if not READING.fullmatch(token)]:
            raise GlitchError(f"the meter's reply was garbled at {garbled[0][:40]!r}")
        readings_a = tuple(map(float, tokens))
        if len(readings_a) != count:
            raise GlitchError(f"the meter sent {len(readings_a)} readings, not {count}")
        if not all(abs(reading_a) < OVERLOAD_A for reading_a in readings_a):
            raise OverloadError(
                "the meter overloaded. Look for a lit LED, a radio left on or a short at the mote"
            )
        return cls(text, readings_a)


class Meter(Protocol):
    identity: str
    memory_readings: int

    def configure(self, max_current_a: float) -> MeterSettings:
        """Fixes the lowest range that holds this current, and reads the settings back."""

    def arm(self, count: int, nplc: float) -> None:
        """Sets up a burst of readings, each over `nplc` periods of the mains."""

    def start(self) -> None:
        """Begins the burst and returns at once."""

    def fetch(self) -> Burst: ...
