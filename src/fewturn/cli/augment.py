"""Commands: augment and pack."""

import typer

app = typer.Typer()
