"""What a study can ask of a run."""

from dataclasses import dataclass
from typing import Literal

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


@dataclass(frozen=True)
class Quantity:
    title: str
    unit: str


QUANTITIES: dict[QuantityName, Quantity] = {
    "energy_uj": Quantity("energy", "µJ"),
    "time_ms": Quantity("time", "ms"),
    "cycles": Quantity("cycles", "cycles"),
    "cipher_calls": Quantity("cipher calls", "calls"),
    "active_ma": Quantity("current", "mA"),
    "rom_bytes": Quantity("ROM", "bytes"),
    "ram_bytes": Quantity("RAM", "bytes"),
    "context_bytes": Quantity("context", "bytes"),
    "working_bytes": Quantity("working memory", "bytes"),
    "mode_cycles": Quantity("cycles outside the cipher", "cycles"),
    "cycles_per_byte": Quantity("cycles per byte", "cycles/byte"),
    "ns_per_byte": Quantity("time per byte", "ns/byte"),
    "nj_per_cycle": Quantity("energy per cycle", "nJ"),
}
