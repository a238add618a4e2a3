"""Arguments that several commands share, and opening `DATA`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewturn.terminal import printable

if TYPE_CHECKING:
    from datasets import Dataset

    from fewturn.dialogues.splits import Purpose
    from fewturn.formats.shelf import Spool

log = logging.getLogger(__name__)

Data = Annotated[str, typer.Argument(metavar="DATA", help="A file, a folder, a data set's name or a Hub id.")]
Config = Annotated[str | None, typer.Option(help="The data set's configuration, where it has several.")]
Split = Annotated[str | None, typer.Option(help="The split, where there are several.")]
Domain = Annotated[str | None, typer.Option(help="Only this domain's dialogues and slots.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
SchemaFile = Annotated[
    Path | None, typer.Option("--schema", help="A schema: fewturn's, JSON Schema, tools, a Rasa domain or SGD's.")
]
OutFile = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
OutFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_data(
    data: str, config: str | None, split: str | None, purpose: "Purpose", domain: str | None = None
) -> "Dataset":
    """Load one split and say what it is. `domain` names the domain of a sheet whose columns give none."""
    from fewturn.dialogues.about import about
    from fewturn.dialogues.rows import is_comprehension
    from fewturn.dialogues.splits import pick_split, refuse_test_split
    from fewturn.loading.load import load_dataset

    if purpose == "learn":
        refuse_test_split(split)
    dataset = pick_split(load_dataset(data, config, split=split, domain=domain), purpose)
    unit = "questions" if is_comprehension(dataset) else "dialogues"
    log.info("Loaded %s: %s %s", about(dataset).name or data, f"{len(dataset):,}", unit)
    return dataset


def open_dialogues(
    data: str, config: str | None, split: str | None, purpose: "Purpose", domain: str | None = None
) -> "Spool":
    """As `open_data`, with the dialogues on disk, so that a file of any size takes the same memory."""
    from fewturn.formats.shelf import spooled

    spool = spool_data(data, config, split, domain)
    return spooled(open_data(data, config, split, purpose, domain)) if spool is None else spool


def spool_data(data: str, config: str | None, split: str | None, domain: str | None) -> "Spool | None":
    """None unless `data` is a file of dialogues that can be read in pieces."""
    from fewturn.formats.read import spool_file
    from fewturn.loading.load import resolve_data

    target = resolve_data(data)
    if config or split or target.kind != "path" or not Path(target.name).is_file():
        return None
    if (spool := spool_file(target.name, domain=domain)) is not None:
        log.info("Loaded %s: %s dialogues", spool.facts.name, f"{len(spool):,}")
    return spool


def domain_for_sheets(domain: str | None, schema: Path | None) -> str | None:
    """What `open_data` should call the domain of a sheet, so that `--schema` applies to it."""
    from fewturn.formats.schema_file import read_schema, sheet_domain

    return sheet_domain(domain, read_schema(schema, domain))


def show(result: object) -> None:
    """Print a result on stdout."""
    print(printable(str(result)))
