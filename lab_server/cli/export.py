"""Fetching runs as files."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lab_server.cli.client import Client, Query
from lab_server.errors import LabError


class Format(StrEnum):
    CSV = "csv"
    WIDE = "wide"
    SPREADSHEET = "spreadsheet"
    TEX = "tex"
    PDF = "pdf"
    SVG = "svg"
    ZIP = "zip"


def export(
    job: Annotated[list[int] | None, typer.Option(help="Only this job; repeatable.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="A filter; repeatable.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, standard output.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="By default, the output's suffix."),
    ] = None,
    value: Annotated[
        str | None, typer.Option(help="What a table or figure shows, if not energy_uj.")
    ] = None,
    rows: Annotated[str | None, typer.Option(help="Of a wide CSV, such as cipher,mode.")] = None,
    columns: Annotated[str | None, typer.Option(help="Of a wide CSV.")] = None,
    decimal_comma: Annotated[
        bool, typer.Option("--decimal-comma", help="CSV with semicolons and decimal commas.")
    ] = False,
    standalone: Annotated[
        bool, typer.Option("--standalone", help="LaTeX as a whole document.")
    ] = False,
) -> None:
    """Write runs as CSV, a LaTeX table, a figure or a ZIP for reviewers."""
    client = Client()
    query: Query = []
    for job_id in job or []:
        client.call("GET", f"/jobs/{job_id}")  # a wrong number should not give an empty file
        query.append(("job", job_id))
    for condition in where or []:
        name, equals, wanted = condition.partition("=")
        if not equals:
            raise LabError(f"--where takes COLUMN=VALUE, such as mode=eax, not {condition!r}")
        query.append((name, wanted))

    form = form or (Format.WIDE if rows or columns else _format_of(output))
    is_csv = form in (Format.CSV, Format.WIDE, Format.SPREADSHEET)
    if form in (Format.PDF, Format.ZIP) and output is None and sys.stdout.isatty():
        raise LabError(f"name a file for the {form.upper()} with --output")
    options = {
        "form": is_csv and form != Format.CSV and form.value,
        "value": value,
        "rows": rows,
        "columns": columns,
        "decimal_comma": decimal_comma,
        "standalone": standalone,
    }
    query += [(name, given) for name, given in options.items() if given]
    download(client, f"/runs.{'csv' if is_csv else form}", query, output)


def _format_of(output: Path | None) -> Format:
    suffix = output.suffix.lower().lstrip(".") if output else ""
    if suffix in ("png", "jpg", "xlsx", "json"):
        raise LabError(f"there is no {suffix} export; --format has {', '.join(Format)}")
    return Format(suffix) if suffix in list(Format) else Format.CSV


def download(client: Client, path: str, query: Query, output: Path | None) -> None:
    """A file is replaced only once all of its successor has arrived."""
    with client.stream("GET", path, params=query) as response:
        if output is None:
            sys.stdout.buffer.writelines(response.iter_bytes())
            return
        partial = output.with_name(f"{output.name}.partial")
        try:
            with partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            partial.replace(output)
        except OSError as error:
            raise LabError(f"cannot write {output}: {error.strerror}") from error
        finally:
            partial.unlink(missing_ok=True)
