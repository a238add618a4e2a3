"""Training a one-pass adapter: its schema, its budget and the dialogues of each step."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count, islice
from random import Random

import numpy as np

from fewturn.augmentation.run import augment
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import iter_dialogues
from fewturn.terminal import counted
from fewturn.tracker.job import Job
from fewturn.tracker.onepass.adapter import OnePassAdapter, public_schema
from fewturn.tracker.onepass.base import DialogueBase
from fewturn.tracker.onepass.conventions import with_implied_labels
from fewturn.tracker.onepass.layout import CONTEXT_TURNS
from fewturn.tracker.onepass.prompts import Prompts, inherited, plan
from fewturn.tracker.onepass.tuning import tune

log = logging.getLogger(__name__)

BATCH_SIZE = 4
"""Dialogues."""
POOL = 20
"""Fewer dialogues of a domain are augmented up to this many."""
_TURNS_AT_ONCE = 24


def default_steps(dialogues: int, batch_size: int = BATCH_SIZE) -> int:
    return round(40 * (dialogues / 5) ** 0.5 * (BATCH_SIZE / batch_size) ** 0.5)


def trust(turns: int) -> float:
    """The share of training's change that is kept. Prompts overfit a few turns, so they are drawn back to the start."""
    return turns / (turns + 12)


def train_adapter(job: Job, base: DialogueBase, max_numbers: int) -> OnePassAdapter:
    schema, rng = public_schema(with_implied_labels(job.schema, job.typed, job.dialogues)), Random(job.record.seed)
    batch_size = job.batch_size or BATCH_SIZE
    steps = sum(default_steps(size, batch_size) for size in job.sizes()) if job.steps is None else job.steps
    steps, earlier = steps if job.dialogues else 0, 0.0
    names = plan(schema, base.layers, base.width, max_numbers)
    vectors = np.zeros((len(names), base.width), np.float32)
    if isinstance(job.start, OnePassAdapter):
        vectors = inherited(job.start.prompts, names)
    if steps:
        size, slots = f"{vectors.size:,}", counted(len(schema), "slots")
        log.info("Training %s numbers for %s on %s (%s)", size, slots, base.name, base.device)
        stream = _stream(job, rng)
        batches = [list(islice(stream, batch_size)) for _ in range(steps)]
        tuned, earlier = tune(job, base, schema, Prompts(names, vectors), batches)
        vectors += (tuned - vectors) * trust(sum(len(dialogue.turns) for dialogue in job.dialogues))
    record = job.record.model_copy(update={"steps": steps, "batch_size": batch_size, "seconds": earlier})
    return OnePassAdapter(
        runtime=base, prompts=Prompts(names, vectors), schema=schema, typed=job.typed, training=record
    )


def _stream(job: Job, rng: Random) -> Iterator[Dialogue]:
    """The given dialogues and augmented ones, shuffled again and again."""
    pool = list(job.dialogues)
    for domain in job.schema.domains if job.methods else ():
        rows = job.rows(domain)
        copies = job.copies * len(rows) if job.copies else max(POOL - len(rows), min(len(rows), 5 * POOL))
        if copies > 0:
            schema = job.schema.restricted([domain])
            pool += iter_dialogues(augment(rows, job.methods, copies, rng.randrange(2**32), schema=schema))
    pool = list(chain.from_iterable(map(_pieces, pool)))
    return chain.from_iterable(rng.sample(pool, len(pool)) for _ in count())


def _pieces(dialogue: Dialogue) -> Iterator[Dialogue]:
    """A long dialogue is learnt in pieces, each after the turns that lead up to it."""
    for start in range(0, len(dialogue.turns), _TURNS_AT_ONCE):
        first = max(0, start - CONTEXT_TURNS)
        turns = dialogue.turns[first : start + _TURNS_AT_ONCE]
        yield replace(dialogue, turns=turns, context_turns=max(start, dialogue.context_turns) - first)
