"""Arguments that several commands share, and opening the data and the tracker that they name."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewturn.errors import FewturnError
from fewturn.terminal import printable

if TYPE_CHECKING:
    from datasets import Dataset

    from fewturn.dialogues.splits import Purpose
    from fewturn.formats.shelf import Spool
    from fewturn.tracker.tracker import Tracker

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
Adapters = Annotated[
    list[str] | None, typer.Option("--adapter", help="A built-in name, a folder or a Hub id. May be repeated.")
]
Revision = Annotated[str | None, typer.Option(help="The adapter's tag, branch or commit on the Hub.")]
Base = Annotated[str | None, typer.Option(help="A built-in base such as fewturn/small, a folder, or a plain T5.")]
Device = Annotated[str | None, typer.Option(help="cuda, mps or cpu. By default the first that is there.")]
Dtype = Annotated[
    str | None, typer.Option(help="float32, bfloat16 or, to track, int8. By default the fastest that suits.")
]
Profile = Annotated[str, typer.Option(help="strict normalises both sides; exact compares strings.")]
Report = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an HTML page of scores and errors.")]
CoCoModels = Annotated[
    Path | None, typer.Option("--models", help="CoCo's models, from `fewturn coco train`. By default the shipped ones.")
]
SchemaDomain = Annotated[str | None, typer.Option(help="With --schema, the domain to track, or the name to give it.")]
Resume = Annotated[bool, typer.Option(help="Keep a checkpoint, and go on from an interrupted run's.")]


def open_data(
    data: str,
    config: str | None,
    split: str | None,
    purpose: "Purpose",
    domain: str | None = None,
    schema: Path | None = None,
) -> "Dataset":
    """Load one split and say what it is. `domain` names the domain of a sheet whose columns give none."""
    from fewturn.dialogues.about import about
    from fewturn.dialogues.rows import is_comprehension
    from fewturn.dialogues.splits import pick_split, refuse_test_split
    from fewturn.loading.load import load_dataset

    if purpose == "learn":
        refuse_test_split(split)
    dataset = pick_split(load_dataset(data, config, split=split, domain=domain, schema=schema), purpose)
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


def given(**settings: Any) -> dict[str, Any]:
    """Those that were given, so that the Python function's defaults hold for the others."""
    return {name: value for name, value in settings.items() if value is not None}


def check_source(adapters: list[str] | None, schema: Path | None, revision: str | None) -> None:
    if bool(adapters) == bool(schema):
        raise FewturnError("Give either --adapter A, or --schema F to track from a schema alone.")
    if schema and revision:
        raise FewturnError("--revision has no effect with --schema. Leave it out.")


def open_tracker(
    adapters: list[str] | None, schema: Path | None, domain: str | None, revision: str | None, **hardware: Any
) -> "Tracker":
    """From --adapter, or else from --schema alone."""
    from fewturn.tracker.tracker import Tracker

    check_source(adapters, schema, revision)
    if adapters:
        return Tracker.from_pretrained(adapters, revision=revision, **hardware)
    return Tracker.from_schema(schema, domain, **hardware)


def size_of(folder: Path) -> str:
    return f"{sum(file.stat().st_size for file in folder.expanduser().rglob('*') if file.is_file()) / 1e6:.2f} MB"


def check_domain(adapters: list[str] | None, domain: str | None) -> None:
    if adapters and domain is not None:
        raise FewturnError("--domain has no effect with --adapter. Leave it out.")


def show(result: object) -> None:
    """Print a result on stdout."""
    print(printable(str(result)))
