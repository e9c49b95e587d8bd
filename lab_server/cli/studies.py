"""Repeating a paper's experiment."""

import typer

commands = typer.Typer()
