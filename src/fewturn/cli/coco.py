"""Command: coco train."""

from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import Config, Data, OutFolder, SchemaFile, Seed, Split, domain_for_sheets, open_data, show
from fewturn.cli.tracker import Base, Device, Dtype
from fewturn.outputs import check_folder

app = typer.Typer(
    no_args_is_help=True, help="The generator and the classifier behind `augment --method coco` and `stress`."
)

ModelFolder = Annotated[
    Path | None, typer.Option("--models", help="CoCo's models, from `fewturn coco train`. By default the shipped ones.")
]


@app.command()
def train(
    data: Data,
    output: OutFolder,
    without: Annotated[
        list[str] | None, typer.Option(metavar="DOMAIN", help="Leave out its dialogues. May be repeated.")
    ] = None,
    init: Annotated[
        str | None, typer.Option(metavar="DIR", help="Go on from these models; fewturn/coco names the shipped ones.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="The generator's. By default 200 to 1,200.")] = None,
    schema: SchemaFile = None,
    seed: Seed = 0,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Train both of CoCo's models on labelled dialogues."""
    inputs = [data, schema, init, base]
    check_folder(output, "coco", inputs)
    dataset = open_data(data, config, split, "learn", domain_for_sheets(None, schema))

    from fewturn import train_coco

    record = train_coco(
        dataset,
        output,
        without=without or (),
        schema=schema,
        init=init,
        steps=steps,
        seed=seed,
        base=base,
        device=device,
        dtype=dtype,
        inputs=inputs,
    )
    show(f"Wrote {output}, which has seen {', '.join(record.domains)}. Pass it as --models, or set FEWTURN_COCO.")
