"""Progress and results, for a terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from lab_server.cli.client import Client, Json
from lab_server.export import layout
from lab_server.export.comparison import number
from lab_server.export.tables import printable

QUANTITIES = {
    "energy_uj": "energy µJ",
    "time_ms": "time ms",
    "cycles": "cycles",
    "rom_bytes": "ROM",
    "ram_bytes": "RAM",
}


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], left: int) -> None:
    """Cells stay text: neither markup nor a terminal's escape codes take effect."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, name in enumerate(columns):
        table.add_column(name, justify="left" if index < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 250).print(table)


def print_runs(runs: list[Json]) -> None:
    if not runs:
        return
    labels = layout.varying(runs) or ["mode" if runs[0]["mode"] else "run_id"]
    quantities = {name: title for name, title in QUANTITIES.items() if layout.distinct(runs, name)}
    print(printable(layout.shared(runs, labels)))
    print_table(
        [*(name.removesuffix("_bytes") for name in labels), *quantities.values()],
        (
            [*(run[name] for name in labels), *(number(run, name) for name in quantities)]
            for run in runs
        ),
        left=len(labels) - (labels[-1] == "message_bytes"),
    )
    sources = layout.source_notes(layout.distinct(runs, "source"))
    print(*layout.energy_notes(runs), *layout.warning_notes(runs), *sources, sep="\n")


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
                if job["blocked"] not in (None, latest[job_id]["blocked"]):
                    progress.console.print(Text(f"Job {job_id} waits, as {job['blocked']}."))
                latest[job_id] = job
                progress.update(
                    bar,
                    description=f"job {job_id} {job['status']}",
                    completed=sum(each["runs_done"] for each in latest.values()),
                    total=sum(each["runs_total"] for each in latest.values()),
                )
    return list(latest.values())
