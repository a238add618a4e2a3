"""Commands: augment and pack."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewturn.cli.options import CoCoModels, Config, Data, Domain, OutFile, SchemaFile, Seed, Split, open_data
from fewturn.outputs import check_file

if TYPE_CHECKING:
    from datasets import Dataset

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
def augment(
    data: Data,
    output: OutFile,
    method: Annotated[
        str, typer.Option(help="values, velocidapter, nshot, coco or a plug-in's name. Join several with +.")
    ] = "values",
    n: Annotated[int, typer.Option("-n", min=1, help="How many rows to make.")] = 1000,
    seed: Seed = 0,
    schema: SchemaFile = None,
    pack: Annotated[
        str | None,
        typer.Option(help="For velocidapter: hotel, restaurant, taxi, a YAML file or a four-file folder."),
    ] = None,
    combinations: Annotated[str | None, typer.Option(help="For coco: frequent, neutral (the default) or rare.")] = None,
    values: Annotated[str | None, typer.Option(help="For coco: in-domain, mixed (the default) or unseen.")] = None,
    models: CoCoModels = None,
    domain: Domain = None,
    config: Config = None,
    split: Split = None,
    num_proc: Annotated[int, typer.Option(min=1, help="Processes to use. The rows are the same for any.")] = 1,
) -> None:
    """Make new labelled rows from a few real ones."""
    from fewturn.augmentation.run import augment as make_rows
    from fewturn.formats.write import write_file

    inputs = [data, schema, pack, models]
    check_file(output, inputs)
    options: dict[str, Any] = {"pack": pack, "combinations": combinations, "values": values, "models": models}
    made = make_rows(_seeds(data, config, split, domain, schema), method, n, seed, num_proc=num_proc, **options)
    write_file(made, output, inputs=inputs)
    log.info("Wrote %s new rows to %s", f"{len(made):,}", output)


@app.command()
def pack(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="Labelled data to extract from, a shipped pack's name, or a four-file folder."
        ),
    ],
    output: OutFile,
    schema: SchemaFile = None,
    domain: Domain = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Write a Velocidapter pack to edit and pass to `augment --pack`."""
    from fewturn import plugins
    from fewturn.augmentation.run import GROUP
    from fewturn.errors import FewturnError

    inputs = [source, schema]
    check_file(output, inputs)
    velocidapter = plugins.load(GROUP, "velocidapter", "augmenter")
    if not velocidapter.is_pack(source):
        velocidapter(_seeds(source, config, split, domain, schema)).save_pack(output, inputs)
    elif schema or domain or config or split:
        raise FewturnError(f"{source} is a pack, so --schema, --domain, --config and --split do not apply. Drop them.")
    else:
        velocidapter.copy_pack(source, output)
    log.info("Wrote the pack to %s", output)


def _seeds(data: str, config: str | None, split: str | None, domain: str | None, schema: Path | None) -> "Dataset":
    from fewturn.dialogues.shots import select_domain

    dataset = open_data(data, config, split, "learn", domain, schema)
    return dataset if domain is None else select_domain(dataset, domain)
