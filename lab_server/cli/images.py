"""Adding a firmware image of your own."""

import typer

commands = typer.Typer()
