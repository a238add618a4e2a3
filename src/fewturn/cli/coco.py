"""Command: coco train."""

from typing import Annotated

import typer

from fewturn.cli.options import (
    Config,
    Device,
    Dtype,
    OutFolder,
    SchemaFile,
    Seed,
    Split,
    domain_for_sheets,
    open_data,
    show,
)
from fewturn.outputs import check_folder

app = typer.Typer(
    no_args_is_help=True, help="The generator and the classifier behind `augment --method coco` and `stress`."
)


@app.command()
def train(
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="Files, folders, data sets' names or Hub ids.")],
    output: OutFolder,
    without: Annotated[
        list[str] | None, typer.Option(metavar="DOMAIN", help="Leave out its dialogues. May be repeated.")
    ] = None,
    init: Annotated[
        str | None, typer.Option(metavar="DIR", help="Go on from these models; fewturn/coco names the shipped ones.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="By default 200 to 1,200.")] = None,
    schema: SchemaFile = None,
    seed: Seed = 0,
    base: Annotated[str | None, typer.Option(help="The generator's T5. By default google/flan-t5-small.")] = None,
    classifier: Annotated[
        str | None, typer.Option(metavar="BASE", help="The base that checks its turns. By default fewturn/base.")
    ] = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Train CoCo's generator on labelled dialogues."""
    inputs = [*data, schema, init, base, classifier]
    check_folder(output, "coco", inputs)
    datasets = [open_data(one, config, split, "learn", domain_for_sheets(None, schema)) for one in data]

    from fewturn import train_coco

    record = train_coco(
        datasets,
        output,
        without=without or (),
        schema=schema,
        init=init,
        steps=steps,
        seed=seed,
        base=base,
        classifier=classifier,
        device=device,
        dtype=dtype,
        inputs=inputs,
    )
    seen = ", ".join(record.domains) if len(record.domains) <= 12 else f"{len(record.domains)} domains"
    show(f"Wrote {output}, which has seen {seen}. Pass it as --models, or set FEWTURN_COCO.")
