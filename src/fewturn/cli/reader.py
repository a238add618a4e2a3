"""Commands: reader train, reader answer and reader evaluate."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewturn.cli.options import (
    AsJson,
    Config,
    Data,
    Device,
    Domain,
    OutFile,
    OutFolder,
    Resume,
    Seed,
    Split,
    given,
    open_data,
    show,
)
from fewturn.errors import FewturnError
from fewturn.outputs import check_file, check_folder, replace_file
from fewturn.processes import launched_group, main_speaks

if TYPE_CHECKING:
    from datasets import Dataset

    from fewturn.dialogues.splits import Purpose
    from fewturn.reader import Reader

log = logging.getLogger(__name__)
app = typer.Typer(no_args_is_help=True, help="Answer questions about dialogues with spans of their text.")

_MODELS = "the folder or Hub id of any extractive question-answering model [default: deepset/roberta-base-squad2]."
Model = Annotated[str | None, typer.Option(help=f"A trained reader, or {_MODELS}")]
Hints = Annotated[bool, typer.Option(help="Prefer spans of the slot's type, the user's, and later ones.")]
AllowEmpty = Annotated[
    bool | None,
    typer.Option(
        "--allow-empty/--always-answer",
        help="Whether the reader may give no answer [default: only if it was trained on unanswerable questions].",
        show_default=False,
    ),
]


@app.command()
@main_speaks()
def train(
    data: Data,
    output: OutFolder,
    config: Config = None,
    split: Split = None,
    domain: Domain = None,
    base: Annotated[str | None, typer.Option("--base", "--model", help=f"What to start from: {_MODELS}")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Batches to train on [default: 150].")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Windows in a batch [default: 4].")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="The peak rate [default: 0.0005].")] = None,
    seed: Seed = 0,
    exclude: Annotated[
        str | None, typer.Option(metavar="DATA", help="Leave out dialogues that overlap this data, or its test split.")
    ] = None,
    merge: Annotated[bool, typer.Option("--merge", help="Save a whole model in place of an adapter.")] = False,
    resume: Resume = True,
    device: Device = None,
) -> None:
    """Train a reader on comprehension rows, or on dialogues with states. Of several splits, seed or else train."""
    inputs = [data, base, exclude]
    check_folder(output, "reader", inputs)
    dataset = _open(data, config, split, domain, "learn")
    held_out = None if exclude is None else open_data(exclude, config if exclude == data else None, None, "test")

    from fewturn import reader
    from fewturn.modeling.checkpoints import keeping_finished_runs

    settings = given(base=base, steps=steps, batch_size=batch_size, learning_rate=learning_rate)
    with keeping_finished_runs():
        trained = reader.train(dataset, seed=seed, exclude=held_out, device=device, resume=resume, **settings)
        if launched_group().is_main:
            trained.save_pretrained(output, merge=merge, inputs=inputs)
    log.info("Saved a reader on %s in %s", trained.record.base_model, output)


@app.command()
def answer(
    data: Data,
    output: OutFile,
    model: Model = None,
    config: Config = None,
    split: Split = None,
    domain: Domain = None,
    allow_empty: AllowEmpty = None,
    hints: Hints = True,
    device: Device = None,
) -> None:
    """Write a JSON object from question id to answer text, as SQuAD's tools expect. Of several splits, test."""
    check_file(output, [data, model])
    dataset = _open(data, config, split, domain, "test")
    answers = _load(model, device).answer(dataset, allow_empty=allow_empty, hints=hints)
    with replace_file(output, [data, model]) as draft:
        draft.write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")
    log.info("Wrote %s answers to %s", f"{len(answers):,}", output)


@app.command()
def evaluate(
    data: Data,
    model: Model = None,
    answers: Annotated[Path | None, typer.Option(help="Score this file of answers, and run no model.")] = None,
    config: Config = None,
    split: Split = None,
    domain: Domain = None,
    allow_empty: AllowEmpty = None,
    hints: Hints = True,
    mistakes: Annotated[bool, typer.Option("--mistakes", help="Also list each wrong answer.")] = False,
    as_json: AsJson = False,
    device: Device = None,
) -> None:
    """F1 and exact match by SQuAD's rules, by slot, with the errors by kind. Of several splits, test."""
    if answers and model:
        raise FewturnError("--answers and --model are two things to score. Give one of them.")
    dataset = _open(data, config, split, domain, "test")

    from fewturn import reader
    from fewturn.formats.documents import read_json

    if answers is None:
        scores = reader.evaluate(_load(model, device), dataset, allow_empty=allow_empty, hints=hints)
    elif isinstance(stored := read_json(answers), dict):
        scores = reader.score(dataset, stored)
    else:
        raise FewturnError(f"{answers} is no JSON object from question id to answer. Write it with `reader answer`.")
    show(json.dumps(scores.to_dict(mistakes), indent=2) if as_json else scores)
    if mistakes and not as_json:
        show("".join(f"\n{m.id}: {m.answered!r} for {m.expected!r} ({m.kind})" for m in scores.mistakes))


def _open(data: str, config: str | None, split: str | None, domain: str | None, purpose: "Purpose") -> "Dataset":
    from fewturn.dialogues.shots import select_domain

    dataset = open_data(data, config, split, purpose, domain)
    return dataset if domain is None else select_domain(dataset, domain)


def _load(model: str | None, device: str | None) -> "Reader":
    from fewturn.reader import Reader
    from fewturn.reader.backbone import DEFAULT_BASE

    reader = Reader.from_pretrained(model or DEFAULT_BASE, device=device)
    log.info(
        "Loaded %s",
        f"{model}, an adapter on {reader.record.base_model}" if reader.record.adapter else model or DEFAULT_BASE,
    )
    return reader
