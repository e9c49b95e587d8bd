"""Adding an algorithm of your own."""

import typer

commands = typer.Typer()
