"""`train`: from labelled dialogues to a tracker."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about
from fewturn.dialogues.inference import infer_schema, seen_values
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.shots import select_domain
from fewturn.errors import FewturnError
from fewturn.scoring.score import values_by_slot
from fewturn.terminal import progress
from fewturn.tracker.adapter import Adapter, Training
from fewturn.tracker.backbone import Backbone
from fewturn.tracker.examples import Example
from fewturn.tracker.kindred import kindred_values
from fewturn.tracker.layout import PromptOptions, plan
from fewturn.tracker.material import lessons, methods_of, training_rows
from fewturn.tracker.model import PromptModel
from fewturn.tracker.topics import Topics
from fewturn.tracker.tracker import Tracker

log = logging.getLogger(__name__)

DEFAULT_BASE = "google/flan-t5-small"
_WARM_UP = 10
_SORTED_BATCHES = 6


def train(
    dataset: Dataset | DatasetDict,
    domain: str | None = None,
    *,
    schema: str | Path | Mapping[str, Any] | Schema | None = None,
    augment: str | Sequence[str] | None = "values",
    seed: int = 0,
    steps: int | None = None,
    batch_size: int = 8,
    learning_rate: float = 0.5,
    base: str | Path | Backbone = DEFAULT_BASE,
    prompts: PromptOptions | Mapping[str, Any] | None = None,
    device: str | None = None,
    dtype: str | None = None,
) -> Tracker:
    """Train prompts for `domain`, or for all the domains of `dataset` in one adapter. The base stays frozen.

    Args:
        schema: Adds to the schema that the rows carry. What is still missing is inferred from these rows alone.
        augment: One augmenter or several. None or "none" trains on the given dialogues alone, with no drills.
        steps: The budget. By default it grows with the number of dialogues.
        base: Any T5, by Hub id or folder.
        prompts: The fields of `PromptOptions`, which switch the parts of the prompt.
    """
    started = time.monotonic()
    if batch_size < 1 or learning_rate <= 0 or (steps or 0) < 0:
        raise FewturnError("The batch size and learning rate must be above 0, and the steps 0 or more.")
    options, methods, rng = PromptOptions.of(prompts), methods_of(augment), Random(seed)
    dataset = training_rows(dataset, domain, schema)
    dialogues, facts = list(iter_dialogues(dataset)), about(dataset)
    full = infer_schema(dialogues, facts.schema)
    if steps is None:
        steps = sum(default_steps(sum(d.involves(name) for d in dialogues)) for name in full.domains)
    backbone = base if isinstance(base, Backbone) else Backbone.load(base, device, dtype)
    kindred = kindred_values(full, seen_values(dialogues), backbone)
    topics = {name: Topics(name, full, dialogues) for name in full.domains}
    examples: list[Example] = []
    for place, (name, topic) in enumerate(topics.items()):
        rows, share = select_domain(dataset, name), len(range(place, steps * batch_size, len(topics)))
        examples += lessons(rows, full.restricted([name]), kindred, topic, methods, options, share, rng)
    rng.shuffle(examples)
    public = Schema({n: s if s.type == "categorical" else s.model_copy(update={"values": ()}) for n, s in full.items()})
    model = PromptModel(backbone, *plan(public, topics, options, backbone, rng))
    if steps:
        log.info(
            "Training %s numbers for %d slots on %s (%s)",
            f"{model.bank.numel():,}",
            len(full),
            backbone.name,
            model.bank.device,
        )
        _fit(model, _batches(model, examples, batch_size, rng), learning_rate)
    record = Training(
        dialogues=len(dialogues),
        augment=methods,
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        seconds=round(time.monotonic() - started, 1),
        license=facts.license,
        credit=facts.credit,
        digests=sorted({digest for dialogue in dialogues for digest in dialogue.lineage()}),
    )
    typed = frozenset(name for name, slot in facts.schema.items() if slot.type)
    return Tracker([Adapter(model, public, typed, record, seen=values_by_slot(dataset))])


def default_steps(dialogues: int) -> int:
    return round(500 * max(1, dialogues / 5) ** 0.25)


def _batches(model: PromptModel, examples: list[Example], size: int, rng: Random) -> list[list[Example]]:
    """Neighbours are sorted by length a few batches at a time, which saves padding and keeps batches mixed."""
    batches: list[list[Example]] = []
    for start in range(0, len(examples), size * _SORTED_BATCHES):
        run = sorted(examples[start : start + size * _SORTED_BATCHES], key=lambda e: len(model.pairs(e.query)))
        cut = [run[at : at + size] for at in range(0, len(run), size)]
        batches += rng.sample(cut, len(cut))
    return batches


def _fit(model: PromptModel, batches: list[list[Example]], learning_rate: float) -> None:
    bank = model.bank.requires_grad_()
    optimizer = torch.optim.Adam([bank], lr=learning_rate, betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda i: min((i + 1) / _WARM_UP, 1 - i / len(batches)))
    with progress("Training", len(batches), "step") as advance, torch.enable_grad():
        for batch in batches:
            model.loss([example.query for example in batch], [example.answer for example in batch]).backward()
            torch.nn.utils.clip_grad_norm_([bank], 0.05)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            advance(1)
    if not bank.requires_grad_(False).isfinite().all():
        raise FewturnError("Training diverged. Use a lower learning rate, or dtype float32.")
