"""Energy from a trace file."""

import typer

commands = typer.Typer()
