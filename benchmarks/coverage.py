"""How often the 95% interval holds the true energy, over many seeded virtual benches."""

import argparse
import multiprocessing
import sys
from collections.abc import Sequence
from statistics import fmean, median

from tests.support.trials import Trial, run_trials

SCATTERS = (0.0002, 0.0005, 0.001, 0.003)
# Twenty batches. Only a person can move a MICAz, so the detached ones are TelosBs.
BENCHES = [("telosb", "tethered")] * 12 + [("micaz", "tethered")] * 4 + [("telosb", "detached")] * 4
TETHERED = [bench for bench in BENCHES if bench[1] == "tethered"]


def report(what: str, value: float, low: float = 0, high: float = 1) -> bool:
    target = f"at least {low:.1%}" if low else f"at most {high:.2%}"
    print(f"{what:62} {value:8.3%}  {target:16} {'' if low <= value <= high else 'MISSED'}")
    return low <= value <= high


def coverage(trials: Sequence[Trial]) -> float:
    return fmean(abs(trial.error) <= trial.half_width for trial in trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benches", type=int, default=2000)
    parser.add_argument("--processes", type=int, default=4)
    options = parser.parse_args()

    batches = []
    for kind, benches, count, scatters in (
        ("flawed", BENCHES[::-1], options.benches, SCATTERS),
        ("ideal", TETHERED, options.benches, SCATTERS),
        ("calibrated", TETHERED[::3], options.benches // 10, SCATTERS[:1]),
    ):
        for index, bench in enumerate(benches):
            seeds = range(index, count, len(benches))
            cases = [
                (kind, scatters[n % len(scatters)], seed) for n, seed in enumerate(seeds, index)
            ]
            batches.append((*bench, cases))
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        trials = [trial for batch in pool.starmap(run_trials, batches, 1) for trial in batch]

    def of(kind: str, scatter: float | None = None) -> list[Trial]:
        return [each for each in trials if each.kind == kind and scatter in (None, each.scatter)]

    met = []
    for scatter in SCATTERS:
        for kind, label in (("flawed", "whole budget"), ("ideal", "repeatability alone")):
            some = of(kind, scatter)
            repeats = fmean(trial.repeats for trial in some)
            what = f"scatter {scatter:.2%}, {label} ({len(some)} runs, {repeats:.1f} repeats)"
            met.append(report(what, coverage(some), low=0.93))
    for kind, most in (("flawed", 0.0035), ("calibrated", 0.0015)):
        width = median(trial.half_width for trial in of(kind, SCATTERS[0]))
        met.append(report(f"median half-width at the lowest scatter, {kind}", width, high=most))
    flawed = of("flawed")
    met += [
        report(
            f"coverage after calibration ({len(of('calibrated'))} runs)",
            coverage(of("calibrated")),
            low=0.93,
        ),
        report("within 0.6% of the truth", fmean(abs(t.error) <= 0.006 for t in flawed), low=0.995),
        report(
            "said to differ from itself",
            fmean(bool(t.differs_from_itself) for t in flawed),
            high=0.06,
        ),
    ]
    print(f"largest error: {max(abs(trial.error) for trial in flawed):.3%}")
    print(f"trials with a retry: {sum(trial.retried for trial in trials)} of {len(trials)}")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
