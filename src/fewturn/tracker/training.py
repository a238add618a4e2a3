"""`train`: from labelled dialogues to a tracker."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict
from pydantic import BaseModel

from fewturn.dialogues.inference import infer_schema
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import SchemaSource
from fewturn.modeling.backbone import Backbone
from fewturn.scoring.score import values_by_slot
from fewturn.tracker import loading, transfer
from fewturn.tracker.adapter import Adapter, Base, Training
from fewturn.tracker.generative import training as generative
from fewturn.tracker.generative.layout import PromptOptions
from fewturn.tracker.job import Job, among, methods_of, read_shots
from fewturn.tracker.onepass import training as onepass
from fewturn.tracker.onepass.base import DialogueBase
from fewturn.tracker.tracker import Tracker


def train(
    dataset: Dataset | DatasetDict | None,
    domain: str | None = None,
    *,
    schema: SchemaSource | None = None,
    augment: str | Sequence[str] | None = "values",
    copies: int | None = None,
    drills: bool = True,
    init: str | Path | Tracker | None = None,
    seed: int = 0,
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float = 0.5,
    base: str | Path | Base | None = None,
    prompts: PromptOptions | Mapping[str, Any] | None = None,
    device: str | None = None,
    dtype: str | None = None,
    resume: bool = True,
) -> Tracker:
    """Train prompts for `domain`, or for all the domains of `dataset` in one adapter. The base stays frozen.

    Args:
        dataset: Labelled dialogues. With None, the adapter has only `schema` to go by.
        schema: Adds to the schema that the rows carry. What is still missing is inferred from these rows alone.
        augment: One augmenter or several. None or "none" trains on the given dialogues alone.
        copies: The augmented dialogues for each given one.
        drills: False leaves out the made-up exchanges of the generative method. The one-pass method has none.
        init: An adapter to start from: a built-in name, a folder, a Hub id or a tracker. For a domain that it has,
            its slots are kept. Its base and its prompt options become the defaults.
        steps: The budget. By default it grows with the number of dialogues.
        batch_size: Under `accelerate launch` the processes share each batch.
        base: A dialogue-trained base, which is read in one pass, or any plain T5, which generates.
        prompts: The fields of `PromptOptions`. All but `max_numbers` belong to the generative method, and with no
            `base` imply google/flan-t5-small.
        resume: Keep a checkpoint in the cache, and go on from one that the same call left when it was interrupted.
    """
    started = time.monotonic()
    if any(number is not None and not number > 0 for number in (batch_size, copies, learning_rate)) or (steps or 0) < 0:
        raise FewturnError("The batch size, copies and learning rate must be above 0, and the steps 0 or more.")
    options, methods = PromptOptions.of(prompts), methods_of(augment)
    dialogues, facts, lineage = read_shots(dataset, domain, schema)
    typed = [name for name, slot in facts.schema.items() if slot.type or slot.pattern]
    start = None if init is None else transfer.starting_adapter(init, base, device=device, dtype=dtype)
    if start:
        dialogues, facts = transfer.with_inherited_slots(start, dialogues, facts)
        typed += start.typed
        lineage |= start.lineage
    full = infer_schema(dialogues, facts.schema)
    record = Training(
        dialogues=len(dialogues),
        augment=methods if dialogues else [],
        copies=copies,
        learning_rate=learning_rate,
        seed=seed,
        license=facts.license,
        credit=facts.credit,
        origins=transfer.origins(start) if start else [],
        digests=sorted(lineage.digests),
    )
    settings = methods, copies, drills, steps, batch_size, learning_rate, dtype, resume
    job = Job(dialogues, facts, full, among(typed, full), start, *settings, record)
    default = loading.GENERATIVE_BASE if _generative_only(options) else loading.DEFAULT_BASE
    adapter = _trained(job, start.base if start else loading.load_base(base or default, device, dtype), options)
    adapter.training.seconds = round(adapter.training.seconds + time.monotonic() - started, 1)
    adapter.local_lineage = lineage
    adapter.seen = None if start else values_by_slot(dialogues)  # what an earlier adapter saw is not known
    return Tracker([adapter])


def _generative_only(options: BaseModel) -> list[str]:
    return sorted(options.model_fields_set - {"max_numbers"})


def _trained(job: Job, base: Base, options: PromptOptions) -> Adapter:
    if isinstance(base, Backbone):
        return generative.train_adapter(job, base, options.model_dump(exclude_unset=True))
    if not isinstance(base, DialogueBase):
        raise FewturnError(f"{base.name} is an export, which cannot be trained. Start from the adapter behind it.")
    if misplaced := [name for name in _generative_only(options) if name != "cues" or options.cues]:
        raise FewturnError(
            f"The prompt option {misplaced[0]} belongs to the generative method, and {base.name} is read in one pass. "
            f"Leave it out, or train anew with the base {loading.GENERATIVE_BASE}."
        )
    return onepass.train_adapter(job, base, options.max_numbers)
