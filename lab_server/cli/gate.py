"""Holding a job's energy against a baseline job's, for a firmware's CI."""

from lab_server.cli.client import Client, Json
from lab_server.cli.display import print_table
from lab_server.errors import LabError


def require_no_rise(client: Client, job: Json, baseline_id: int, threshold_percent: float) -> None:
    """A point has risen when the whole of its ratio's 95% interval is above the threshold."""
    points = list(client.items("/comparisons", [("job", baseline_id), ("job", job["id"])]))
    if not points:
        raise LabError(
            f"job {job['id']} has no energy to compare with job {baseline_id}'s. They need one "
            "source, and points in common"
        )
    risen = [point for point in points if point["low"] > 1 + threshold_percent / 100]
    print(f"Against job {baseline_id}:")
    print_table(
        ("point", "", "baseline µJ", "now µJ", "change %", "95% interval"),
        (
            (
                _name(point, points),
                "RISEN" if point in risen else "ok",
                f"{point['a_uj']:.3f}",
                f"{point['b_uj']:.3f}",
                _percent(point["ratio"]),
                f"{_percent(point['low'])} to {_percent(point['high'])}",
            )
            for point in points
        ),
        left=2,
    )
    if unmatched := job["runs_done"] - sum(len(point["b"]["run_ids"]) for point in points):
        print(f"Not compared, for want of a baseline: {unmatched} of {job['runs_done']} runs.")
    if risen:
        raise LabError(
            f"energy has risen over job {baseline_id}'s by more than {threshold_percent:g}% and "
            f"its uncertainty, at {len(risen)} of {len(points)} points"
        )


def _name(point: Json, points: list[Json]) -> str:
    """What sets it apart from the other points, and its two sides from each other."""
    words = [
        f"{name} {value}"
        for name, value in point["point"].items()
        if value is not None
        and (name == "mode" or any(other["point"][name] != value for other in points))
    ]
    changed = (name for name in point["a"] if name != "run_ids")
    return ", ".join(
        words + [f"{name} {point['a'][name]} to {point['b'][name]}" for name in changed]
    )


def _percent(ratio: float) -> str:
    return f"{100 * (ratio - 1):+.2f}"
