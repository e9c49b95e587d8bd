"""Which mode to use."""

import typer

commands = typer.Typer()
