"""Looking after a lab."""

import typer

commands = typer.Typer()
