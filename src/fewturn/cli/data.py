"""Commands: convert, check and show."""

import typer

app = typer.Typer()
