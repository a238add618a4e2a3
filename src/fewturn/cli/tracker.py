"""Commands: train, track and evaluate."""

import logging
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import (
    Adapters,
    AsJson,
    Base,
    Config,
    Data,
    Device,
    Domain,
    Dtype,
    OutFile,
    OutFolder,
    Profile,
    Report,
    Resume,
    Revision,
    SchemaFile,
    Seed,
    Split,
    check_source,
    domain_for_sheets,
    given,
    open_data,
    open_dialogues,
    open_tracker,
    show,
    size_of,
)
from fewturn.cli.score import present
from fewturn.errors import FewturnError
from fewturn.outputs import check_file, check_folder
from fewturn.processes import launched_group, main_speaks

log = logging.getLogger(__name__)
app = typer.Typer()

Augment = Annotated[list[str] | None, typer.Option(metavar="M", help="An augmenter, or none. May be repeated.")]
Drills = Annotated[
    bool | None,
    typer.Option(help="On a plain T5, also train on made-up exchanges. On by default.", show_default=False),
]
Init = Annotated[str | None, typer.Option(metavar="A", help="An adapter to start from: a name, folder or Hub id.")]
Steps = Annotated[int | None, typer.Option(min=0, help="The training budget. By default it grows with the data.")]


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
    resume: Resume = True,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Train a prompt adapter on labelled dialogues."""
    check_folder(output, "adapter", [data, schema, init])
    dataset = open_data(data, config, split, "learn", domain, schema)

    from fewturn.modeling.checkpoints import keeping_finished_runs
    from fewturn.tracker.training import train

    prompts = {name.replace("-", "_"): value for name, _, value in (item.partition("=") for item in prompt or ())}
    settings = given(augment=augment, copies=copies, drills=drills, init=init, steps=steps)
    settings |= given(base=base, device=device, dtype=dtype)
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
    schema: SchemaFile = None,
    domain: Domain = None,
    revision: Revision = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
    config: Config = None,
    split: Split = None,
) -> None:
    """Write the same dialogues with every turn's state predicted. They need no labels.

    Give adapters, or --schema alone to track with no training. The states are marked as drafts until you check them.
    """
    from fewturn.dialogues.limits import check_lengths
    from fewturn.dialogues.schema import Schema, Slot
    from fewturn.formats.schema_file import read_schema
    from fewturn.formats.write import write_dialogues, writer_for

    check_source(adapters, schema, revision)
    inputs = [data, schema, *(adapters or ())]
    check_file(output, inputs)
    writer_for(output)
    dialogues = open_dialogues(data, config, split, "test", domain_for_sheets(domain, schema))
    if domain is not None and dialogues.domains:
        dialogues = dialogues.of_domain(domain)
    turns = check_lengths(dialogues)
    tracker = open_tracker(adapters, schema, domain, revision, base=base, device=device, dtype=dtype)
    tracked = tracker.track_dialogues(dialogues, distributed=True, turns=turns)
    if launched_group().is_main:
        # Every slot is named, so that a sheet has its column, but what an adapter inferred is not declared.
        slots = Schema(dict.fromkeys(tracker.schema, Slot())) | read_schema(schema, domain).restricted(tracker.domains)
        facts = replace(dialogues.facts, schema=dialogues.facts.schema | slots, recipe={})
        count = write_dialogues(tracked, output, facts, inputs=inputs)
        show(f"Wrote {count:,} tracked dialogues to {output}")
    else:
        deque(tracked, maxlen=0)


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

    --schema alone scores a tracker with no training. With --folds, it sets the training, as do --augment,
    --no-drills, --init, --seed and --steps.
    """
    if (adapters and folds is not None) or not (adapters or schema or folds is not None):
        raise FewturnError(
            "Give either --adapter A to score an adapter, --schema F to score a schema alone, "
            "or --folds K to cross-validate."
        )
    training = given(schema=schema, augment=augment, drills=drills, init=init, steps=steps)
    of_adapters = given(train=trained_on, record=record or None, revision=revision)
    mode = "adapter" if adapters else "schema" if folds is None else "folds"
    misplaced = {"adapter": training, "folds": of_adapters, "schema": training | of_adapters}[mode]
    if unused := [name for name in misplaced if name != mode]:
        raise FewturnError(f"--{unused[0]} has no effect with --{mode}. Leave it out.")
    if record and adapters and (len(adapters) > 1 or not Path(adapters[0]).expanduser().is_dir()):
        raise FewturnError("--record writes into one adapter's folder. Give one --adapter that is a folder.")
    inputs = [data, schema, trained_on, init, *(adapters or ())]
    if report:
        check_file(report, inputs)

    import fewturn
    from fewturn.formats.schema_file import sheet_domain
    from fewturn.scoring.score import values_by_slot

    hardware = given(base=base, device=device, dtype=dtype)
    if folds is None:
        tracker = open_tracker(adapters, schema, domain, revision, **hardware)
        named = sheet_domain(domain, tracker.schema)
        dataset = open_data(data, config, split, "test", named)
        learnt = open_data(trained_on, None, None, "learn", named) if trained_on else None
        seen = None if learnt is None else values_by_slot(learnt)
        scores = fewturn.evaluate(tracker, dataset, domain=domain, profile=profile, seen=seen, trained_on=learnt)
        if record and adapters and launched_group().is_main:
            tracker.save_pretrained(adapters[0])
    else:
        dataset = open_data(data, config, split, "learn", domain, schema)
        scores = fewturn.cross_validate(
            dataset, folds, domain=domain, profile=profile, seed=seed, **training, **hardware
        )
    if launched_group().is_main:
        title = ", ".join(adapters or [f"{schema} alone" if folds is None else f"{folds}-fold cross-validation"])
        present(scores, as_json, report, title, inputs)
