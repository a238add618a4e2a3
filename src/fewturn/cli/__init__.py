"""The `fewturn` command: a thin layer over the Python functions. Commands import what they need when they run."""

import logging
import os
import sys
from typing import Annotated

import typer

import fewturn
from fewturn.cli import augment, benchmark, coco, data, demo, publish, quickstart, reader, score, stress, tracker
from fewturn.errors import FewturnError
from fewturn.terminal import printable

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _group in (quickstart, data, augment, tracker, score, stress, benchmark, publish, demo):
    app.add_typer(_group.app)
app.add_typer(reader.app, name="reader")
app.add_typer(coco.app, name="coco")


def _print_version(asked: bool) -> None:
    if asked:
        print(fewturn.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """From a handful of labelled dialogues to a scored dialogue state tracker."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def main(args: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends with one message and status 1."""
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    log, notes = logging.getLogger("fewturn"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        app(args, prog_name="fewturn")
    except (FewturnError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
    finally:
        log.removeHandler(notes)
