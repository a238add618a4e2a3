"""Commands: build and push."""

import typer

app = typer.Typer()
