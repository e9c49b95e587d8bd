"""The largest error of a stored run, against the virtual bench's true energy and cycles."""

import itertools
import sys
from collections.abc import Iterator

from benchmarks.reporting import report
from instruments.virtual.flaws import Flaws
from tests.support.benches import MOTES
from tests.support.labs import lab_of_its_own
from tests.support.truth import measure, worst_case

MODES = ("ecb", "eax", "gcm", "ocb2", "ccfb-h")
INSTRUMENTS = (
    ("ideal instruments", [Flaws()], 0.1),
    ("instruments at their limits", [worst_case(1), worst_case(-1)], 0.5),
)


def errors() -> Iterator[bool]:
    with lab_of_its_own() as lab:
        for mote, (label, benches, most_percent) in itertools.product(MOTES, INSTRUMENTS):
            pairs = [measure(lab, mote, flaws, mode) for flaws in benches for mode in MODES]
            energy = max(abs(run["energy_uj"] / truth.energy_uj - 1) for run, truth in pairs)
            cycles = max(abs(run["cycles"] / truth.cycles - 1) for run, truth in pairs)
            yield report(f"energy, {mote}, {label}", 100 * energy, most_percent, "%")
            yield report(f"cycles, {mote}, {label}", 100 * cycles, 0.1, "%")


if __name__ == "__main__":
    sys.exit(not all(list(errors())))
