"""What a study can ask of a run."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

QuantityName = Literal[
    "energy_uj",
    "time_ms",
    "cycles",
    "cipher_calls",
    "active_ma",
    "rom_bytes",
    "ram_bytes",
    "context_bytes",
    "working_bytes",
    "mode_cycles",
    "cycles_per_byte",
    "ns_per_byte",
    "nj_per_cycle",
]
"""The first seven are columns of a run."""

Run = Mapping[str, Any]
"""A row of `run_results`, with its `budget` and `provenance`."""


@dataclass(frozen=True)
class Estimate:
    value: float
    u95: float = 0.0

    def __truediv__(self, divisor: float) -> "Estimate":
        return Estimate(self.value / divisor, self.u95 / divisor)


@dataclass(frozen=True)
class Quantity:
    title: str
    unit: str
    needs: tuple[str, ...]
    """The columns that must not be null."""
    of: Callable[[Run], Estimate]
    is_metered: bool = False
    """Whether it comes from the supply and the meter, and so has the errors of energy."""
    decimals: int | None = None
    """For a figure whose interval is too narrow to be worth printing."""


def _energy(run: Run) -> Estimate:
    return Estimate(run["energy_uj"], run["energy_u95_uj"])


def _current(run: Run) -> Estimate:
    """Its errors are among those of the energy, whose interval therefore bounds them."""
    return Estimate(run["active_ma"], run["active_ma"] * _energy_share(run, run["energy_u95_uj"]))


def _energy_share(run: Run, energy_uj: float) -> float:
    return abs(energy_uj / run["energy_uj"]) if run["energy_uj"] else 0.0


def _timed(run: Run, column: str, *terms: str) -> Estimate:
    """A mote's stopwatch adds the same share to its time as to its energy, by uniform terms."""
    standards_uj = (term["standard_uj"] for term in run["budget"] if term["name"] in terms)
    share = _energy_share(run, math.sqrt(3) * sum(standards_uj))
    return Estimate(run[column], run[column] * share)


def _cycles(run: Run) -> Estimate:
    return _timed(run, "cycles", "loop_correction")


def _time(run: Run) -> Estimate:
    if on_host := run["provenance"].get("timing"):
        return Estimate(run["time_ms"], on_host["time_u95_ms"])
    return _timed(run, "time_ms", "loop_correction", "time_base")


def _context(run: Run) -> Estimate:
    return Estimate(run["provenance"]["firmware"]["context_bytes"])


def _working(run: Run) -> Estimate:
    return Estimate(run["stack_bytes"] + run["ram_bytes"] - _context(run).value)


def _count(title: str, unit: str, column: str) -> Quantity:
    return Quantity(title, unit, (column,), lambda run: Estimate(run[column]))


QUANTITIES: dict[QuantityName, Quantity] = {
    "energy_uj": Quantity("energy", "µJ", ("energy_uj",), _energy, is_metered=True),
    "time_ms": Quantity("time", "ms", ("time_ms",), _time),
    "cycles": Quantity("cycles", "cycles", ("cycles",), _cycles, decimals=0),
    "cipher_calls": _count("cipher calls", "calls", "cipher_calls"),
    "active_ma": Quantity("current", "mA", ("active_ma", "energy_uj"), _current, is_metered=True),
    "rom_bytes": _count("ROM", "bytes", "rom_bytes"),
    "ram_bytes": _count("RAM", "bytes", "ram_bytes"),
    "context_bytes": Quantity("context", "bytes", ("mode",), _context),
    "working_bytes": Quantity("working memory", "bytes", ("stack_bytes", "ram_bytes"), _working),
    # The cipher's cycles are another run's, which `Evidence` takes away.
    "mode_cycles": Quantity(
        "cycles outside the cipher", "cycles", ("cycles", "cipher_calls"), _cycles, decimals=0
    ),
    "cycles_per_byte": Quantity(
        "cycles per byte",
        "cycles/byte",
        ("cycles", "message_bytes"),
        lambda run: _cycles(run) / run["message_bytes"],
        decimals=0,
    ),
    "ns_per_byte": Quantity(
        "time per byte",
        "ns/byte",
        ("time_ms", "message_bytes"),
        lambda run: _time(run) / (run["message_bytes"] / 1e6),
    ),
    "nj_per_cycle": Quantity(
        "energy per cycle",
        "nJ",
        ("energy_uj", "cycles"),
        lambda run: _energy(run) / (run["cycles"] / 1e3),
        is_metered=True,
    ),
}
