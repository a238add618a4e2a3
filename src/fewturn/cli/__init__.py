"""The `fewturn` command: a thin layer over the Python functions. Commands import what they need when they run."""

import logging
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import fewturn
from fewturn.cli import (
    augment,
    benchmark,
    coco,
    data,
    demo,
    export,
    pretrain,
    publish,
    quickstart,
    reader,
    score,
    serve,
    stress,
    tracker,
)
from fewturn.errors import FewturnError
from fewturn.terminal import printable


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _summarise(self)


def _summarise(group: TyperGroup) -> None:
    """List each command with its whole first paragraph, which would otherwise be cut off at the margin."""
    for command in group.commands.values():
        command.short_help = (command.help or "").partition("\n\n")[0]
        if isinstance(command, TyperGroup):
            _summarise(command)


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _group in (quickstart, data, augment, tracker, export, serve, pretrain, score, stress, benchmark, publish, demo):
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
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    log, notes = logging.getLogger("fewturn"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        app(args, prog_name="fewturn")
    except (FewturnError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
    except ModuleNotFoundError as error:  # as in the install that only serves an export
        print(f"Error: This needs {error.name}. Install fewturn with all its dependencies.", file=sys.stderr)
        sys.exit(1)
    finally:
        log.removeHandler(notes)
