"""Commands that are clients of the API. MICROJOULE_URL says where it is."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from instruments.bench_file import read_text
from lab_server.cli.client import Client, Json
from lab_server.cli.display import print_runs, print_table, wait_for
from lab_server.errors import LabError


def submit(
    file: Annotated[Path, typer.Argument(help="A job as JSON, or - for standard input.")],
    wait: Annotated[bool, typer.Option("--wait", help="Follow it, and print its runs.")] = False,
) -> None:
    """Submit a job."""
    try:
        text = sys.stdin.read() if str(file) == "-" else read_text(file)
    except OSError as error:
        raise LabError(f"cannot read {file}: {error.strerror}") from error
    client = Client()
    job = client.call("POST", "/jobs", content=text, headers={"Content-Type": "application/json"})
    print(f"Job {job['id']}: {job['runs_total']} runs, {job['source']}", flush=True)
    if wait:
        (job,) = wait_for(client, [job])
        print_runs(list(client.items("/runs", [("job", job["id"])])))
    for reason in dict.fromkeys(point["reason"] for point in job["skipped"]):
        print(f"Skipped: {reason}")
    if wait:
        require_success(job)


def require_success(job: Json) -> None:
    if job["status"] == "failed":
        raise LabError(f"job {job['id']} failed at {job['error']}")
    if job["status"] != "succeeded":
        raise LabError(f"job {job['id']} is {job['status']}")


def jobs(limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 50) -> None:
    """List jobs, newest first."""
    shown = ("id", "status", "source", "mote", "bench", "name", "waiting_for", "error")
    print_table(
        (*shown, "runs"),
        (
            [*(job[name] for name in shown), f"{job['runs_done']}/{job['runs_total']}"]
            for job in islice(Client().items("/jobs", []), limit)
        ),
        left=len(shown),
    )


def cancel(job_id: Annotated[int, typer.Argument(metavar="JOB")]) -> None:
    """Cancel a job. Its finished runs are kept."""
    status = Client().call("POST", f"/jobs/{job_id}/cancel")["status"]
    print(f"Job {job_id}: {'stops after its current repeat' if status == 'running' else status}")
