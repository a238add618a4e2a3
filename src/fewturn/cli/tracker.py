"""Commands: train, track and evaluate."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from fewturn.cli.options import (
    AsJson,
    Config,
    Data,
    Domain,
    OutFile,
    OutFolder,
    SchemaFile,
    Seed,
    Split,
    domain_for_sheets,
    open_data,
    show,
)
from fewturn.cli.score import Profile, Report, present
from fewturn.errors import FewturnError
from fewturn.outputs import check_file, check_folder
from fewturn.processes import launched_group, main_speaks

log = logging.getLogger(__name__)
app = typer.Typer()

Adapters = Annotated[
    list[str] | None, typer.Option("--adapter", help="A built-in name, a folder or a Hub id. May be repeated.")
]
Revision = Annotated[str | None, typer.Option(help="The adapter's tag, branch or commit on the Hub.")]
Augment = Annotated[list[str] | None, typer.Option(metavar="M", help="An augmenter, or none. May be repeated.")]
Drills = Annotated[
    bool | None,
    typer.Option(help="Also train on made-up exchanges for every slot. On by default.", show_default=False),
]
Init = Annotated[str | None, typer.Option(metavar="A", help="An adapter to start from: a name, folder or Hub id.")]
Steps = Annotated[int | None, typer.Option(min=0, help="The training budget. By default it grows with the data.")]
Base = Annotated[str | None, typer.Option(help="A T5, by Hub id or folder. New adapters use google/flan-t5-small.")]
Device = Annotated[str | None, typer.Option(help="cuda, mps or cpu. By default the first that is there.")]
Dtype = Annotated[str | None, typer.Option(help="float32 or bfloat16. By default bfloat16 where it is native.")]


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def size_of(folder: Path) -> str:
    return f"{sum(file.stat().st_size for file in folder.expanduser().iterdir()) / 1e6:.2f} MB"


@app.command()
@main_speaks()
def train(
    data: Data,
    output: OutFolder,
    domain: Domain = None,
    schema: SchemaFile = None,
    augment: Augment = None,
    copies: Annotated[int | None, typer.Option(min=1, help="Augmented dialogues for each given one.")] = None,
    drills: Drills = None,
    init: Init = None,
    seed: Seed = 0,
    steps: Steps = None,
    prompt: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Switch a part of the prompt, as in segments=false. May be repeated."),
    ] = None,
    resume: Annotated[bool, typer.Option(help="Keep a checkpoint, and go on from an interrupted run's.")] = True,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Train a prompt adapter on labelled dialogues."""
    check_folder(output, "adapter", [data, schema, init])
    dataset = open_data(data, config, split, "learn", domain_for_sheets(domain, schema))

    from fewturn.modeling.checkpoints import keeping_finished_runs
    from fewturn.tracker.training import train

    prompts = {name.replace("-", "_"): value for name, _, value in (item.partition("=") for item in prompt or ())}
    settings = _given(augment=augment, copies=copies, drills=drills, init=init, steps=steps)
    settings |= _given(base=base, device=device, dtype=dtype)
    with keeping_finished_runs():
        tracker = train(dataset, domain, schema=schema, seed=seed, prompts=prompts, resume=resume, **settings)
        if launched_group().is_main:
            tracker.save_pretrained(output, inputs=[data, schema, init])
            show(f"Wrote {output} ({size_of(output)}), which tracks {', '.join(tracker.schema)}")


@app.command()
@main_speaks()
def track(
    data: Data,
    output: OutFile,
    adapters: Adapters = None,
    domain: Domain = None,
    revision: Revision = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Write the same dialogues with every turn's state predicted. They need no labels."""
    from fewturn.dialogues.shots import select_domain
    from fewturn.formats.write import write_file, writer_for

    inputs = [data, *(adapters or ())]
    check_file(output, inputs)
    writer_for(output)
    dataset = open_data(data, config, split, "test", domain)
    if domain is not None and any(dataset["domains"]):
        dataset = select_domain(dataset, domain)

    from fewturn.tracker.tracker import Tracker

    tracker = Tracker.from_pretrained(adapters or [], revision=revision, base=base, device=device, dtype=dtype)
    tracked = tracker.track_dataset(dataset, distributed=True)
    if launched_group().is_main:
        write_file(tracked, output, inputs=inputs)
        show(f"Wrote {len(dataset):,} tracked dialogues to {output}")


@app.command()
@main_speaks()
def evaluate(
    data: Data,
    adapters: Adapters = None,
    folds: Annotated[int | None, typer.Option(metavar="K", help="Cross-validate: train K adapters on DATA.")] = None,
    domain: Domain = None,
    profile: Profile = "strict",
    trained_on: Annotated[
        str | None,
        typer.Option("--train", metavar="DATA", help="The training data, to split F1 by seen and unseen values."),
    ] = None,
    record: Annotated[bool, typer.Option("--record", help="Add the scores to the adapter's card.")] = False,
    as_json: AsJson = False,
    report: Report = None,
    revision: Revision = None,
    schema: SchemaFile = None,
    augment: Augment = None,
    drills: Drills = None,
    init: Init = None,
    seed: Seed = 0,
    steps: Steps = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Track labelled dialogues and score the result, or cross-validate a small set.

    --schema, --augment, --no-drills, --init, --seed and --steps set the training of --folds.
    """
    if (folds is None) == (not adapters):
        raise FewturnError("Give either --adapter A to score an adapter, or --folds K to cross-validate.")
    training = _given(schema=schema, augment=augment, drills=drills, init=init, steps=steps)
    misplaced = training if adapters else _given(train=trained_on, record=record or None, revision=revision)
    if misplaced:
        raise FewturnError(
            f"--{next(iter(misplaced))} has no effect with --{'adapter' if adapters else 'folds'}. Leave it out."
        )
    if record and adapters and (len(adapters) > 1 or not Path(adapters[0]).expanduser().is_dir()):
        raise FewturnError("--record writes into one adapter's folder. Give one --adapter that is a folder.")
    inputs = [data, schema, trained_on, init, *(adapters or ())]
    if report:
        check_file(report, inputs)

    from fewturn import evaluation
    from fewturn.formats.schema_file import sheet_domain
    from fewturn.scoring.score import values_by_slot
    from fewturn.tracker.tracker import Tracker

    hardware = _given(base=base, device=device, dtype=dtype)
    if adapters:
        tracker = Tracker.from_pretrained(adapters, revision=revision, **hardware)
        named = sheet_domain(domain, tracker.schema)
        dataset = open_data(data, config, split, "test", named)
        seen = values_by_slot(open_data(trained_on, None, None, "learn", named)) if trained_on else None
        scores = evaluation.evaluate(tracker, dataset, domain=domain, profile=profile, seen=seen)
        if record and launched_group().is_main:
            tracker.save_pretrained(adapters[0])
    else:
        dataset = open_data(data, config, split, "learn", domain_for_sheets(domain, schema))
        scores = evaluation.cross_validate(
            dataset, folds or 0, domain=domain, profile=profile, seed=seed, **training, **hardware
        )
    if launched_group().is_main:
        present(scores, as_json, report, ", ".join(adapters or [f"{folds}-fold cross-validation"]), inputs)
