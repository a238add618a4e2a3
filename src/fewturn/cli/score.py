"""Commands: score."""

import typer

app = typer.Typer()
