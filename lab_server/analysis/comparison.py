"""Whether two energies really differ. All uncertainties here are relative."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from lab_server.analysis.uncertainty import Term, half_width

Part = tuple[float, float | None]
"""A standard uncertainty and its degrees of freedom."""

INSTRUMENT_TERMS = ("supply_voltage", "shunt", "meter_gain", "time_base")
"""Fixed errors, which two runs share when they share `instruments`."""


@dataclass(frozen=True)
class Observation:
    energy_uj: float
    budget: Sequence[Term]
    mote_id: str
    instruments: tuple[object, ...]
    """The bench, and whatever else changes its errors: settings, range and calibration."""
    drift: Part | None
    """The scatter of the reference runs, if there were enough of them to have one."""


@dataclass(frozen=True)
class Ratio:
    a_uj: float
    b_uj: float
    ratio: float
    low: float
    high: float
    differs: bool
    specimens: int
    """With one, the interval describes that specimen and not the kind of mote."""


def compare(a: Sequence[Observation], b: Sequence[Observation]) -> Ratio:
    """The ratio of b to a, with a 95% interval."""
    a_motes, b_motes = _by_mote(a), _by_mote(b)
    shared = sorted(a_motes.keys() & b_motes.keys())
    if len(shared) > 1:
        # Each mote is its own control, and the spread of the ratios holds all the scatter.
        a, b = ([run for run in side if run.mote_id in shared] for side in (a, b))
        a_motes, b_motes = _by_mote(a), _by_mote(b)
        ratios = [_mean_uj(b_motes[mote]) / _mean_uj(a_motes[mote]) for mote in shared]
        parts = [_spread(ratios)]
    else:
        parts = _random_parts(a_motes) + _random_parts(b_motes)

    a_uj, b_uj = (fmean(map(_mean_uj, motes.values())) for motes in (a_motes, b_motes))
    width = half_width([*parts, *_instrument_parts(a, b)])
    low, high = b_uj / a_uj * math.exp(-width), b_uj / a_uj * math.exp(width)
    specimens = min(len(a_motes), len(b_motes))
    return Ratio(a_uj, b_uj, b_uj / a_uj, low, high, not low <= 1 <= high, specimens)


def _by_mote(runs: Sequence[Observation]) -> dict[str, list[Observation]]:
    motes = defaultdict(list)
    for run in runs:
        motes[run.mote_id].append(run)
    return motes


def _mean_uj(runs: Sequence[Observation]) -> float:
    return fmean(run.energy_uj for run in runs)


def _spread(values: Sequence[float]) -> Part:
    return stdev(values) / fmean(values) / math.sqrt(len(values)), len(values) - 1


def _random_parts(motes: Mapping[str, Sequence[Observation]]) -> list[Part]:
    if len(motes) > 1:
        return [_spread([_mean_uj(runs) for runs in motes.values()])]
    (runs,) = motes.values()
    parts: list[Part] = [
        (term.standard_uj / run.energy_uj / len(runs), term.degrees_of_freedom)
        for run in runs
        for term in run.budget
        if term.name not in INSTRUMENT_TERMS
    ]
    # Drift is slow, so it is not taken to average out.
    return parts + sorted((run.drift for run in runs if run.drift), reverse=True)[:1]


def _instrument_parts(a: Sequence[Observation], b: Sequence[Observation]) -> list[Part]:
    """Each bench's error moves the ratio by the difference of its shares in the two sides."""
    net: dict[object, float] = defaultdict(float)
    for sign, runs in ((-1, a), (1, b)):
        for run in runs:
            # With no reference runs the bench's drift is unknown, so nothing is taken to cancel.
            source = run.instruments if run.drift else (sign, run.instruments)
            for term in run.budget:
                if term.name in INSTRUMENT_TERMS:
                    net[source, term.name] += sign * term.standard_uj / run.energy_uj / len(runs)
    return [(abs(standard), None) for standard in net.values()]
