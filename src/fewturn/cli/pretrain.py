"""Commands: pretrain."""

from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import Device, Dtype, OutFolder, Resume, Seed, show, size_of
from fewturn.outputs import check_folder
from fewturn.processes import launched_group, main_speaks

app = typer.Typer()


@app.command()
@main_speaks()
def pretrain(
    output: OutFolder,
    mix: Annotated[Path | None, typer.Option(help="A YAML file that declares the corpora and the budget.")] = None,
    data: Annotated[
        list[str] | None, typer.Option(help="Labelled dialogues of your own, to add to the mix. May be repeated.")
    ] = None,
    base: Annotated[str, typer.Option(help="Any T5, or a base to train further.")] = "google/flan-t5-small",
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the mix's budget.")] = None,
    seed: Seed = 0,
    resume: Resume = True,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Teach a T5 dialogue, which makes it a base that --base takes."""
    check_folder(output, "base", [mix, base, *(data or ())])

    from fewturn.tracker.pretraining.run import pretrain

    pretrain(output, mix, base=base, data=data or (), steps=steps, seed=seed, device=device, dtype=dtype, resume=resume)
    if launched_group().is_main:
        show(f"Wrote the base {output} ({size_of(output)})")
