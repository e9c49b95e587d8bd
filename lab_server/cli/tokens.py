"""Tokens."""

import typer

commands = typer.Typer()
