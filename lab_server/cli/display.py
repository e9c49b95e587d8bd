"""Progress and results, for a terminal."""

import math
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from lab_server.cli.client import Client, Json

SIMULATED_NOTE = "SIMULATED: cycles and sizes are the firmware's own; joules are a model's."
IDLE_NOTE = "Energy is per operation, above sleep with radio and LEDs off; ± is a 95% interval."


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], left: int) -> None:
    """Cells stay text: neither markup nor a terminal's escape codes take effect."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, name in enumerate(columns):
        table.add_column(name, justify="left" if index < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 250).print(table)


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def with_uncertainty(value: float, half_width: float) -> str:
    """Rounded to the uncertainty's second digit."""
    decimals = max(1 - math.floor(math.log10(half_width)), 0)
    return f"{value:.{decimals}f} ± {half_width:.{decimals}f}"


def print_runs(runs: list[Json]) -> None:
    if not runs:
        return
    names = ["source", "mote", "cipher", "mode", "operation", "optimize", "supply_v", "clock_hz"]
    names += ["header_bytes", "nonce_bytes", "tag_bytes", "message_bytes"]
    values = {name: {run[name] for run in runs} - {None} for name in names}
    for name, leader in (("nonce_bytes", "mode"), ("clock_hz", "mote")):
        pairs = {(run[leader], run[name]) for run in runs if run[name] is not None}
        if len(values[name]) > 1 and len(pairs) == len(dict(pairs)):
            del values[name]  # it was not swept, and only follows its leader
    varying = [name for name, seen in values.items() if len(seen) > 1 or name == "mode"]
    fixed = {name: seen.pop() for name, seen in values.items() if seen and name not in varying}

    print(", ".join(f"{name} {value}" for name, value in fixed.items()))
    print_table(
        [
            *(name.removesuffix("_bytes") for name in varying),
            "energy µJ",
            "time ms",
            "cycles",
            "ROM",
            "RAM",
        ],
        (
            [
                *(run[name] for name in varying),
                with_uncertainty(run["energy_uj"], run["energy_u95_uj"]),
                f"{run['time_ms']:.3f}",
                f"{run['cycles']:.0f}",
                run["rom_bytes"],
                run["ram_bytes"],
            ]
            for run in runs
        ),
        left=sum(not name.endswith(("_bytes", "_v", "_hz")) for name in varying),
    )
    print(IDLE_NOTE)
    for mode, codes in {run["mode"]: run["warnings"] for run in runs if run["warnings"]}.items():
        print(f"Warning for {mode}: {', '.join(codes)}")
    if any(run["source"] == "simulated" for run in runs):
        print(SIMULATED_NOTE)


def wait_for(client: Client, jobs: list[Json]) -> list[Json]:
    """Shows one bar for them all, and returns each job as it ended."""
    latest = {job["id"]: job for job in jobs}
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True)) as progress:
        bar = progress.add_task("queued")
        for job_id in latest:
            for job in client.follow(job_id):
                if job["waiting_for"] not in (None, latest[job_id]["waiting_for"]):
                    progress.console.print(Text(f"At {job['bench']}: {job['waiting_for']}."))
                latest[job_id] = job
                progress.update(
                    bar,
                    description=f"job {job_id} {job['status']}",
                    completed=sum(each["runs_done"] for each in latest.values()),
                    total=sum(each["runs_total"] for each in latest.values()),
                )
    return list(latest.values())
