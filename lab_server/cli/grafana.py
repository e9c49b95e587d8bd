"""Letting Grafana read a lab."""

import typer

commands = typer.Typer()
