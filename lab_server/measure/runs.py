"""A run's figures, from its repeats."""

from dataclasses import dataclass
from statistics import fmean, stdev

from instruments.bench import Bench
from instruments.mote.protocol import Loaded, Timing, Workload
from lab_server.analysis.uncertainty import Term, Tolerances, budget, expanded_uj
from lab_server.measure.windows import Repeat

LEAD_TOLERANCE_OHMS = 0.3
CRYSTAL_TOLERANCE = 100e-6


@dataclass(frozen=True)
class Figures:
    """Named as the columns are."""

    mote_v: float
    shunt_ohms: float
    energy_uj: float
    energy_u95_uj: float
    energy_sd_uj: float
    energy_uncorrected_uj: float
    gross_energy_uj: float
    time_ms: float
    cycles: float
    cipher_calls: int
    throughput_kbps: float | None
    idle_ma: float
    active_ma: float
    iterations: int
    repeats: int
    stack_bytes: int


@dataclass(frozen=True)
class Measurement:
    figures: Figures
    budget: list[Term]
    warnings: list[str]
    repeats: list[Repeat]
    loaded: Loaded
    timing: Timing


def summarise(
    bench: Bench,
    workload: Workload,
    loaded: Loaded,
    timing: Timing,
    repeats: list[Repeat],
    supply_v: float,
    precision: float,
) -> Measurement:
    energies = [repeat.energy for repeat in repeats]
    tolerances = Tolerances(
        supply_v=bench.supply.tolerance_v(supply_v),
        series_ohms=LEAD_TOLERANCE_OHMS,
        meter_gain=bench.meter_settings.gain_tolerance,
        meter_offset_a=bench.meter_settings.offset_tolerance_a,
        time_base=CRYSTAL_TOLERANCE,
        loop_s=2 / timing.tick_hz / timing.iterations,  # a tick in the window, one in the loop
    )
    terms = budget(energies, supply_v, bench.series_ohms, tolerances)

    energies_uj = [energy.net_j * 1e6 for energy in energies]
    time_ms = fmean(energy.operation_s for energy in energies) * 1e3
    active_a = fmean(energy.active_a for energy in energies)
    window_cycles = fmean(repeat.span.cycles for repeat in repeats)
    figures = Figures(
        mote_v=supply_v - bench.series_ohms * active_a,
        shunt_ohms=bench.series_ohms,
        energy_uj=fmean(energies_uj),
        energy_u95_uj=expanded_uj(terms),
        energy_sd_uj=stdev(energies_uj),
        energy_uncorrected_uj=fmean(energy.uncorrected_j for energy in energies) * 1e6,
        gross_energy_uj=fmean(energy.gross_j for energy in energies) * 1e6,
        time_ms=time_ms,
        cycles=(window_cycles - timing.empty_loop.cycles) / timing.iterations,
        cipher_calls=round(loaded.cipher_calls / loaded.inputs),
        throughput_kbps=8 * workload.input_bytes / time_ms if workload.operation else None,
        idle_ma=fmean(energy.idle_a for energy in energies) * 1e3,
        active_ma=active_a * 1e3,
        iterations=timing.iterations,
        repeats=len(repeats),
        stack_bytes=loaded.stack_bytes,
    )
    missed = expanded_uj(terms[:1]) > precision * figures.energy_uj
    return Measurement(figures, terms, ["precision_missed"] * missed, repeats, loaded, timing)
