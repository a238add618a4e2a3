"""Fitting prompts on a frozen base. They reach only the readouts, so the schema and each dialogue are encoded once."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from fewturn.dialogues.model import Dialogue, domain_of
from fewturn.dialogues.schema import Schema
from fewturn.hardware import pick_dtype
from fewturn.loading.cache import code_digest
from fewturn.modeling import loop
from fewturn.processes import Group
from fewturn.tracker.job import Job
from fewturn.tracker.onepass.base import DialogueBase
from fewturn.tracker.onepass.batches import collate, pack, padded, readouts_last, summed_loss
from fewturn.tracker.onepass.decoding import Scores
from fewturn.tracker.onepass.layout import Tokens, encode_schema
from fewturn.tracker.onepass.network import Network
from fewturn.tracker.onepass.prompts import PromptRows, Prompts
from fewturn.tracker.onepass.targets import Example, encode_example

RATE_UNIT = 0.012
"""A prompt's step at a learning rate of 1, as a share of the size of the state that it is added to."""
_ROW_TOKENS = 1024
_REMEMBERED = 64
_MULTIPLE = 32
"""Each new shape costs a kernel on the CPU, so lengths are rounded up."""


class _Encoded(NamedTuple):
    example: Example
    memory: list[Tensor]


def tune(
    job: Job, base: DialogueBase, schema: Schema, prompts: Prompts, batches: Sequence[Sequence[Dialogue]]
) -> tuple[Scores, float]:
    """The trained vectors, and the seconds that interrupted runs had already spent on them."""
    slots, rows = encode_schema(schema, base.speller), PromptRows(schema, prompts.names, base.layers)
    precision, shared = pick_dtype(base.device, job.dtype), len(slots.descriptions)
    network, start = _in_precision(base.network, precision), base.tensor(prompts.vectors)
    offsets = torch.zeros_like(start)
    # A slot that no dialogue fills could only learn never to be filled, so it stays as it is.
    filled = {name for dialogue in job.dialogues for changed in dialogue.changes() for name in changed}
    trained = base.tensor(np.array([[any(row.startswith(f"{name}/") for name in filled)] for row in prompts.names]))
    dialogues = {id(dialogue): dialogue for batch in batches for dialogue in batch}
    described = _memory(network, slots.descriptions)

    @lru_cache(_REMEMBERED)
    def encoded(key: int) -> _Encoded:
        dialogue = dialogues[key]
        taught = {name for name in filled if not dialogue.method or dialogue.involves(domain_of(name))}
        example = encode_example(dialogue, schema, slots, base.speller, taught=taught)
        ordered, count = readouts_last(example)
        return _Encoded(example, _memory(network, ordered.tokens[shared:count]))

    def row_loss(row: Sequence[_Encoded]) -> Tensor:
        example, known = readouts_last(pack([part.example for part in row], shared))
        length = len(example.tokens) + (known - len(example.tokens)) % _MULTIPLE
        batch, tokens = collate([example], length, base.device, known), padded(example.tokens, length)[None, known:]
        adapter = pad(start + offsets * trained, (0, 0, 1, 0)), base.tensor(rows.of(tokens))
        memory = [torch.cat(states, 2) for states in zip(described, *(part.memory for part in row), strict=True)]
        return summed_loss(
            network(batch.words, batch.segments, batch.attention, batch.readouts, *adapter, memory), batch
        )

    def loss(step: int, group: Group) -> Tensor | None:
        own = [encoded(id(dialogue)) for dialogue in batches[step][group.rank :: group.size]]
        losses = [row_loss(row) for row in _rows(own, shared)]
        return torch.stack(losses).sum() / len(batches[step]) if losses else None

    settings = [base.fingerprint, str(precision), job.learning_rate, schema.to_dict(), code_digest([DialogueBase])]
    key = loop.run_key([start], [settings, *map(repr, batches)])
    schedule = loop.Schedule(len(batches), warm_up=5)
    earlier = loop.fit([([offsets], job.learning_rate * RATE_UNIT)], loss, schedule, key, resume=job.resume)
    return (start + offsets).cpu().numpy(), earlier


@torch.no_grad()
def _memory(network: Network, tokens: Tokens) -> list[Tensor]:
    batch = collate([Example(tokens, [])], len(tokens) + -len(tokens) % _MULTIPLE, network.hidden.device)
    output = network(batch.words, batch.segments, batch.attention, batch.readouts)
    return [states[:, :, : len(tokens)] for states in output.memory]


def _in_precision(network: Network, precision: torch.dtype) -> Network:
    if network.encoder.final_layer_norm.weight.dtype == precision:
        return network
    return Network(deepcopy(network.encoder).to(precision), network.heads)


def _rows(parts: Sequence[_Encoded], shared: int) -> Iterator[list[_Encoded]]:
    """Neighbours share a sequence, and its schema, while it stays short."""
    row: list[_Encoded] = []
    for part in (part for part in parts if part.example.targets):
        if row and sum(len(held.example.tokens) - shared for held in row) + len(part.example.tokens) > _ROW_TOKENS:
            yield row
            row = []
        row.append(part)
    if row:
        yield row
