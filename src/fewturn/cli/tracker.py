"""Commands: train, track and evaluate."""

import typer

app = typer.Typer()
