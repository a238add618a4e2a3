"""`train`: from labelled dialogues to a tracker."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about
from fewturn.dialogues.inference import infer_schema, seen_values
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.schema import Schema, Slot
from fewturn.dialogues.shots import select_domain
from fewturn.errors import FewturnError
from fewturn.processes import own_device
from fewturn.scoring.score import values_by_slot
from fewturn.terminal import counted
from fewturn.tracker.adapter import Adapter, Training
from fewturn.tracker.backbone import Backbone
from fewturn.tracker.cautions import warn_of_lost_values
from fewturn.tracker.dates import are_dates
from fewturn.tracker.examples import Example
from fewturn.tracker.fitting import fit, make_batches
from fewturn.tracker.habits import Habits
from fewturn.tracker.kindred import kindred_values
from fewturn.tracker.layout import PromptOptions, plan
from fewturn.tracker.material import count_real, lessons, methods_of, training_rows
from fewturn.tracker.model import PromptModel
from fewturn.tracker.names import name_slots
from fewturn.tracker.topics import Topics
from fewturn.tracker.tracker import Tracker

log = logging.getLogger(__name__)

DEFAULT_BASE = "google/flan-t5-small"
_MANY_DIALOGUES = 100
_THRESHOLD_FOR_MANY = 0.45
"""Training shows far more values than dialogues have. A model that learns mostly from real ones is thus too eager."""
_BATCH_SIZES = {"cpu": 8, "cuda": 32}


def train(
    dataset: Dataset | DatasetDict,
    domain: str | None = None,
    *,
    schema: str | Path | Mapping[str, Any] | Schema | None = None,
    augment: str | Sequence[str] | None = "values",
    drills: bool = True,
    seed: int = 0,
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float = 0.5,
    base: str | Path | Backbone = DEFAULT_BASE,
    prompts: PromptOptions | Mapping[str, Any] | None = None,
    device: str | None = None,
    dtype: str | None = None,
    resume: bool = True,
) -> Tracker:
    """Train prompts for `domain`, or for all the domains of `dataset` in one adapter. The base stays frozen.

    Args:
        schema: Adds to the schema that the rows carry. What is still missing is inferred from these rows alone.
        augment: One augmenter or several. None or "none" trains on the given dialogues alone, with no drills.
        drills: False leaves out the made-up exchanges, and keeps the augmenters.
        steps: The budget. By default it grows with the number of dialogues.
        batch_size: By default 8, or 32 on CUDA. Under `accelerate launch` the processes share each batch.
        base: Any T5, by Hub id or folder.
        prompts: The fields of `PromptOptions`, which switch the parts of the prompt.
        resume: Keep a checkpoint in the cache, and go on from one that the same call left when it was interrupted.
    """
    started = time.monotonic()
    if (batch_size is not None and batch_size < 1) or not learning_rate > 0 or (steps or 0) < 0:
        raise FewturnError("The batch size and learning rate must be above 0, and the steps 0 or more.")
    options, methods, rng = PromptOptions.of(prompts), methods_of(augment), Random(seed)
    dataset = training_rows(dataset, domain, schema)
    dialogues, facts = list(iter_dialogues(dataset)), about(dataset)
    full = infer_schema(dialogues, facts.schema)
    backbone = base if isinstance(base, Backbone) else Backbone.load(base, own_device(device), dtype)
    batch_size = batch_size or _BATCH_SIZES.get(backbone.vocabulary.device.type, _BATCH_SIZES["cpu"])
    sizes = [count_real(d for d in dialogues if d.involves(name)) for name in full.domains]
    if steps is None:
        steps = sum(default_steps(size, batch_size) for size in sizes)
    if min(sizes) >= _MANY_DIALOGUES and "threshold" not in options.model_fields_set:
        options = options.model_copy(update={"threshold": _THRESHOLD_FOR_MANY})
    habits = Habits.of(dialogues, full)
    implied = {name: labels for name, labels in habits.implied.items() if not facts.schema.get(name, Slot()).type}
    full |= Schema({name: Slot(type="categorical", values=labels) for name, labels in implied.items()})
    if steps:
        warn_of_lost_values(dialogues, full, backbone)
    labelled = seen_values(dialogues)
    kindred = kindred_values(full, labelled, backbone)
    topics = {name: Topics(name, full, dialogues) for name in full.domains}
    examples: list[Example] = []
    for place, (name, topic) in enumerate(topics.items()):
        rows, share = select_domain(dataset, name), len(range(place, steps * batch_size, len(topics)))
        examples += lessons(rows, full.restricted([name]), kindred, topic, habits, methods, drills, options, share, rng)
    rng.shuffle(examples)
    public = Schema(
        {
            name: slot if slot.type == "categorical" and name not in implied else slot.model_copy(update={"values": ()})
            for name, slot in full.items()
        }
    )
    model = PromptModel(backbone, *plan(public, topics, options, backbone, rng))
    if steps:
        log.info(
            "Training %s numbers for %s on %s (%s)",
            f"{model.bank.numel():,}",
            counted(len(full), "slots"),
            backbone.name,
            model.bank.device,
        )
        started -= fit(model, make_batches(model, examples, batch_size, rng), learning_rate, resume=resume)
    record = Training(
        dialogues=len(dialogues),
        augment=methods,
        drills=drills and bool(methods),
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
    dated = frozenset(name for name, slot in full.items() if slot.type == "open" and are_dates(labelled.get(name, ())))
    named = frozenset(slot for name in full.domains for slot in name_slots(name, full, dialogues))
    return Tracker([Adapter(model, public, typed, record, seen=values_by_slot(dataset), dated=dated, named=named)])


def default_steps(dialogues: int, batch_size: int = _BATCH_SIZES["cpu"]) -> int:
    """A batch four times as large takes half the steps, and so sees twice the examples."""
    return round(500 * max(1, dialogues / 5) ** 0.25 * (_BATCH_SIZES["cpu"] / batch_size) ** 0.5)
