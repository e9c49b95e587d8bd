"""Letting Grafana read a lab."""

import json
import os
import sys
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from lab_server.cli.settings import Settings
from lab_server.errors import LabError
from lab_server.resources import PROVISIONING

commands = typer.Typer()

PASSWORD = "MICROJOULE_GRAFANA_PASSWORD"


@commands.command()
def grafana(
    database_url: Annotated[str | None, typer.Option(help="The lab's database.")] = None,
    role: Annotated[str, typer.Option(help="The role to make or renew.")] = "microjoule_grafana",
    provisioning: Annotated[
        Path | None, typer.Option(help="Grafana's provisioning folder, to put the dashboards in.")
    ] = None,
) -> None:
    """Set up the read-only role for Grafana, with the password in MICROJOULE_GRAFANA_PASSWORD."""
    from lab_server.storage.database import connect, migrate
    from lab_server.storage.reader import grant_reader
    from lab_server.studies.published import store_published_figures

    if not (database_url := database_url or Settings().database_url):
        raise LabError(
            "Grafana cannot reach a lab's private database. Run the lab on a PostgreSQL server, "
            "and name it with --database-url or MICROJOULE_DATABASE_URL"
        )
    if not (password := os.environ.get(PASSWORD)):
        raise LabError(f"choose a password for the role, and put it in {PASSWORD}")

    engine = connect(database_url)
    migrate(engine)
    store_published_figures(engine)
    if grant_reader(engine, role, password):
        print(
            f"{role} can still store large objects and take advisory locks, as every role can. "
            "Run this once as a superuser to end that.",
            file=sys.stderr,
        )
    print(f"The role {role} can read the reporting views.")
    if provisioning:
        _provision(provisioning.absolute(), database_url, role)
        print(f"Wrote to {provisioning}. Give Grafana {PASSWORD} too, and restart it.")


def _provision(folder: Path, database_url: str, role: str) -> None:
    """Fills in all but the password, which is written nowhere."""
    import psycopg

    from lab_server.storage.database import libpq_url

    with psycopg.connect(libpq_url(database_url)) as connection:
        sslmode = connection.info.get_parameters().get("sslmode", "")
        if not sslmode.startswith("verify-"):  # Grafana has no "prefer"
            sslmode = "require" if connection.pgconn.ssl_in_use else "disable"
        values = {
            "MICROJOULE_GRAFANA_ADDRESS": _address(connection.info.host, connection.info.port),
            "MICROJOULE_GRAFANA_DATABASE": connection.info.dbname,
            "MICROJOULE_GRAFANA_ROLE": role,
            "MICROJOULE_GRAFANA_SSLMODE": sslmode,
            "GF_PATHS_PROVISIONING": str(folder),
        }
    quoted = {name: _inside_quotes(value) for name, value in values.items()}
    try:
        for source in filter(Path.is_file, PROVISIONING.rglob("*")):
            text = source.read_text("utf-8")
            if source.suffix == ".yaml":
                text = Template(text).safe_substitute(quoted)
            target = folder / source.relative_to(PROVISIONING)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, "utf-8")
    except OSError as error:
        raise LabError(f"cannot write to {folder}: {error}") from error


def _address(host: str, port: int) -> str:
    if host.startswith("/"):  # a socket's folder
        return host
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _inside_quotes(value: str) -> str:
    """JSON's escapes are YAML's, and Grafana reads $$ as a dollar."""
    return json.dumps(value, ensure_ascii=False)[1:-1].replace("$", "$$")
