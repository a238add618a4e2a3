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
from fewturn.modeling.backbone import Backbone
from fewturn.scoring.score import values_by_slot
from fewturn.terminal import counted
from fewturn.tracker.generative import transfer
from fewturn.tracker.generative.adapter import Adapter, Training
from fewturn.tracker.generative.cautions import warn_of_lost_values
from fewturn.tracker.generative.cues import FEWEST_BUCKETS, MOST_BUCKETS, Cues
from fewturn.tracker.generative.dates import are_dates
from fewturn.tracker.generative.examples import Example
from fewturn.tracker.generative.fitting import fit, make_batches
from fewturn.tracker.generative.habits import Habits
from fewturn.tracker.generative.kindred import kindred_values
from fewturn.tracker.generative.layout import PromptOptions, plan
from fewturn.tracker.generative.material import Mix, count_real, lessons, methods_of, training_rows
from fewturn.tracker.generative.model import PromptModel
from fewturn.tracker.generative.names import name_slots
from fewturn.tracker.generative.topics import Topics
from fewturn.tracker.tracker import Tracker, load_base

log = logging.getLogger(__name__)

DEFAULT_BASE = "google/flan-t5-small"
_DIALOGUES_FOR_CUES = 100
_MANY_DIALOGUES = 1000
_THRESHOLD_FOR_MANY = 0.45
"""Training shows far more values than dialogues have. A model that learns mostly from real ones is thus too eager."""
_BATCH_SIZES = {"cpu": 8, "cuda": 32}


def train(
    dataset: Dataset | DatasetDict | None,
    domain: str | None = None,
    *,
    schema: str | Path | Mapping[str, Any] | Schema | None = None,
    augment: str | Sequence[str] | None = "values",
    copies: int | None = None,
    drills: bool = True,
    init: str | Path | Tracker | None = None,
    seed: int = 0,
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float = 0.5,
    base: str | Path | Backbone | None = None,
    prompts: PromptOptions | Mapping[str, Any] | None = None,
    device: str | None = None,
    dtype: str | None = None,
    resume: bool = True,
) -> Tracker:
    """Train prompts for `domain`, or for all the domains of `dataset` in one adapter. The base stays frozen.

    Args:
        dataset: Labelled dialogues. With None, the adapter learns from drills on `schema` alone.
        schema: Adds to the schema that the rows carry. What is still missing is inferred from these rows alone.
        augment: One augmenter or several. None or "none" trains on the given dialogues alone, with no drills.
        copies: The augmented dialogues for each given one. By default 300 in all, or one each for more.
        drills: False leaves out the made-up exchanges, and keeps the augmenters.
        init: An adapter to start from: a built-in name, a folder, a Hub id or a tracker. For a domain that it has,
            its slots are kept. Its base and its prompt options become the defaults.
        steps: The budget. By default it grows with the number of dialogues.
        batch_size: By default 8, or 32 on CUDA. Under `accelerate launch` the processes share each batch.
        base: Any T5, by Hub id or folder. By default google/flan-t5-small.
        prompts: The fields of `PromptOptions`, which switch the parts of the prompt.
        resume: Keep a checkpoint in the cache, and go on from one that the same call left when it was interrupted.
    """
    started = time.monotonic()
    if any(number is not None and not number > 0 for number in (batch_size, copies, learning_rate)) or (steps or 0) < 0:
        raise FewturnError("The batch size, copies and learning rate must be above 0, and the steps 0 or more.")
    options, mix, rng = PromptOptions.of(prompts), Mix(methods_of(augment), copies, drills), Random(seed)
    if dataset is None and steps != 0 and not (mix.methods and drills):
        raise FewturnError("With no dialogues and no drills there is nothing to learn. Give dialogues, or keep drills.")
    dataset = training_rows(dataset, domain, schema)
    facts = about(dataset)
    typed = [name for name, slot in facts.schema.items() if slot.type]
    start = None if init is None else transfer.starting_adapter(init, base, device=device, dtype=dtype)
    if start:
        options, dataset = transfer.inherited_options(start, options), transfer.with_inherited_slots(start, dataset)
        typed += start.typed
    dialogues = list(iter_dialogues(dataset))
    full = infer_schema(dialogues, about(dataset).schema)
    backbone = start.model.backbone if start else load_base(base or DEFAULT_BASE, device, dtype)
    batch_size = batch_size or _BATCH_SIZES.get(backbone.vocabulary.device.type, _BATCH_SIZES["cpu"])
    sizes = [count_real(d for d in dialogues if d.involves(name)) for name in full.domains]
    if steps is None:
        steps = sum(default_steps(size, batch_size) for size in sizes)
    if min(sizes) >= _MANY_DIALOGUES and "threshold" not in options.model_fields_set:
        options = options.model_copy(update={"threshold": _THRESHOLD_FOR_MANY})
    habits = Habits.of(dialogues, full)
    implied = {name: labels for name, labels in habits.implied.items() if name not in transfer.among(typed, full)}
    full |= Schema({name: Slot(type="categorical", values=labels) for name, labels in implied.items()})
    if steps:
        warn_of_lost_values(dialogues, full, backbone)
    labelled = seen_values(dialogues)
    kindred = kindred_values(full, labelled, backbone)
    topics = {name: Topics(name, full, dialogues) for name in full.domains}
    public = Schema(
        {
            name: slot if slot.type == "categorical" and name not in implied else slot.model_copy(update={"values": ()})
            for name, slot in full.items()
        }
    )
    options, buckets = _with_cues(options, min(sizes), public, topics, backbone)
    examples: list[Example] = []
    parts: list[Cues] = []
    for place, (name, topic) in enumerate(topics.items()):
        rows = select_domain(dataset, name) if dialogues else dataset
        share = len(range(place, steps * batch_size, len(topics)))
        drawn, part = lessons(rows, full.restricted([name]), kindred, topic, habits, mix, options, share, buckets, rng)
        examples += drawn
        parts += [part] if part else []
    rng.shuffle(examples)
    model = PromptModel(backbone, *plan(public, topics, options, backbone, rng))
    if start:
        transfer.take_over(start, model, full.domains)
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
        augment=mix.methods if dialogues else [],
        copies=copies,
        drills=drills and bool(mix.methods),
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        seed=seed,
        seconds=round(time.monotonic() - started, 1),
        license=facts.license,
        credit=facts.credit,
        origins=transfer.origins(start) if start else [],
        digests=sorted(set(start.training.digests if start else ()).union(*(d.lineage() for d in dialogues))),
    )
    dated = frozenset(name for name, slot in full.items() if slot.type == "open" and are_dates(labelled.get(name, ())))
    named = frozenset(slot for name in full.domains for slot in name_slots(name, full, dialogues))
    if start:
        dated |= {name for name in transfer.among(start.dated, full) if len(labelled.get(name, ())) < 2}
        named -= transfer.among(start.schema.keys() - start.named, full) - labelled.keys()
    seen = None if start else values_by_slot(dataset)  # what an earlier adapter saw is not known
    adapter = Adapter(model, public, transfer.among(typed, full), record, seen=seen, dated=dated, named=named)
    adapter.cues = Cues.joined(parts) if parts else None
    return Tracker([adapter])


def _with_cues(
    options: PromptOptions, dialogues: int, schema: Schema, topics: Mapping[str, Topics], backbone: Backbone
) -> tuple[PromptOptions, int]:
    """The options with `cues` settled, and their hash buckets, which take the room that the prompts leave."""
    asked = "cues" in options.model_fields_set
    if not (options.cues if asked else dialogues >= _DIALOGUES_FOR_CUES):
        return options, 0
    if not dialogues:
        raise FewturnError("Word cues are learnt from dialogues. Give some, or leave out the prompt option cues.")
    taken = plan(schema, topics, options, backbone, Random(0))[1].numel()
    if (buckets := min(MOST_BUCKETS, (options.max_numbers - taken) // len(schema))) >= FEWEST_BUCKETS:
        return options.model_copy(update={"cues": True}), buckets
    if asked:
        raise FewturnError(
            f"max_numbers={options.max_numbers} leaves no room for word cues. "
            f"Give at least {taken + FEWEST_BUCKETS * len(schema)}, or leave out the prompt option cues."
        )
    return options, 0


def default_steps(dialogues: int, batch_size: int = _BATCH_SIZES["cpu"]) -> int:
    """A batch four times as large takes half the steps, and so sees twice the examples."""
    return round(500 * max(1, dialogues / 5) ** 0.25 * (_BATCH_SIZES["cpu"] / batch_size) ** 0.5)
