"""Tuning an adapter's prompts on a frozen base."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from fewturn.augmentation.run import augment
from fewturn.dialogues.model import Dialogue, domain_of
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.shots import select_domain
from fewturn.hardware import pick_dtype
from fewturn.loading.cache import code_digest
from fewturn.modeling import loop
from fewturn.processes import Group
from fewturn.terminal import counted
from fewturn.tracker.job import Job
from fewturn.tracker.onepass.adapter import OnePassAdapter, public_schema
from fewturn.tracker.onepass.base import DialogueBase
from fewturn.tracker.onepass.batches import collate, pack, padded, summed_loss
from fewturn.tracker.onepass.conventions import with_implied_labels
from fewturn.tracker.onepass.decoding import Scores
from fewturn.tracker.onepass.layout import CONTEXT_TURNS, encode_schema
from fewturn.tracker.onepass.prompts import PromptRows, Prompts, plan
from fewturn.tracker.onepass.targets import Example, encode_example

log = logging.getLogger(__name__)

BATCH_SIZE = 4
"""Dialogues."""
RATE_UNIT = 0.02
"""A prompt's step at a learning rate of 1, as a share of the size of the state that it is added to."""
DECAY = 0.0
_ROW_TOKENS = 512
_TURNS_AT_ONCE = 24


def default_steps(dialogues: int, batch_size: int = BATCH_SIZE) -> int:
    return round(40 * (dialogues / 5) ** 0.5 * (BATCH_SIZE / batch_size) ** 0.5)


def train_adapter(job: Job, base: DialogueBase, max_numbers: int) -> OnePassAdapter:
    schema, rng = public_schema(with_implied_labels(job.schema, job.typed, job.dialogues)), Random(job.record.seed)
    batch_size = job.batch_size or BATCH_SIZE
    steps = sum(default_steps(size, batch_size) for size in job.sizes()) if job.steps is None else job.steps
    steps, earlier = steps if job.dialogues else 0, 0.0
    names = plan(schema, base.layers, base.width, max_numbers)
    vectors = np.zeros((len(names), base.width), np.float32)
    if isinstance(job.start, OnePassAdapter):
        trained = dict(zip(map(str.casefold, job.start.prompts.names), job.start.prompts.vectors, strict=True))
        vectors = np.stack([trained.get(name.casefold(), zeros) for name, zeros in zip(names, vectors, strict=True)])
    if steps:
        size, slots = f"{vectors.size:,}", counted(len(schema), "slots")
        log.info("Training %s numbers for %s on %s (%s)", size, slots, base.name, base.device)
        stream = _stream(job, steps * batch_size, rng)
        batches = [list(islice(stream, batch_size)) for _ in range(steps)]
        vectors, earlier = _fit(job, base, schema, Prompts(names, vectors), batches)
    record = job.record.model_copy(update={"steps": steps, "batch_size": batch_size, "seconds": earlier})
    return OnePassAdapter(
        runtime=base, prompts=Prompts(names, vectors), schema=schema, typed=job.typed, training=record
    )


def _stream(job: Job, wanted: int, rng: Random) -> Iterator[Dialogue]:
    """The given dialogues and, where they are fewer than `wanted`, augmented ones, shuffled again and again."""
    pool = list(job.dialogues)
    for domain in job.schema.domains if job.methods else ():
        rows = select_domain(job.rows, domain)
        copies = job.copies * len(rows) if job.copies else (wanted - len(job.dialogues)) // len(job.schema.domains)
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


def _fit(
    job: Job, base: DialogueBase, schema: Schema, prompts: Prompts, batches: Sequence[Sequence[Dialogue]]
) -> tuple[Scores, float]:
    slots, rows = encode_schema(schema, base.speller), PromptRows(schema, prompts.names, base.layers)
    start = base.tensor(prompts.vectors)
    offsets = torch.zeros_like(start)  # so that weight decay pulls towards where the run started
    precision = pick_dtype(base.device, job.dtype)

    # A slot that no dialogue fills could only learn never to be filled, so it stays as it is.
    filled = {name for dialogue in job.dialogues for changed in dialogue.changes() for name in changed}
    trained = base.tensor(np.array([[any(row.startswith(f"{name}/") for name in filled)] for row in prompts.names]))

    def example(dialogue: Dialogue) -> Example:
        taught = {name for name in filled if not dialogue.method or dialogue.involves(domain_of(name))}
        return encode_example(dialogue, schema, slots, base.speller, taught=taught)

    def loss(step: int, group: Group) -> Tensor | None:
        own = batches[step][group.rank :: group.size]
        total = None
        for row in _rows(list(map(example, own)), len(slots.descriptions)):
            length = -(-len(row.tokens) // 64) * 64  # each new shape costs a kernel on the CPU
            batch = collate([row], length, base.device)
            adapter = (
                pad(start + offsets * trained, (0, 0, 1, 0)),
                base.tensor(rows.of(padded(row.tokens, length)[None])),
            )
            with torch.autocast(base.device.type, torch.bfloat16, enabled=precision == torch.bfloat16):
                output = base.network(batch.words, batch.segments, batch.attention, batch.readouts, *adapter)
            total = summed_loss(output, batch) + (0 if total is None else total)
        return None if total is None else total / len(batches[step])

    settings = [base.fingerprint, str(precision), job.learning_rate, schema.to_dict(), code_digest([DialogueBase])]
    key = loop.run_key([start], [settings, *map(repr, batches)])
    schedule = loop.Schedule(len(batches), warm_up=5, weight_decay=DECAY)
    earlier = loop.fit([([offsets], job.learning_rate * RATE_UNIT)], loss, schedule, key, resume=job.resume)
    return (start + offsets).cpu().numpy(), earlier


def _rows(examples: Sequence[Example], shared: int) -> Iterator[Example]:
    """Neighbours share a sequence, and its schema, while it stays short."""
    row: list[Example] = []
    for example in (example for example in examples if example.targets):
        if row and sum(len(held.tokens) - shared for held in row) + len(example.tokens) > _ROW_TOKENS:
            yield pack(row, shared)
            row = []
        row.append(example)
    if row:
        yield pack(row, shared)
