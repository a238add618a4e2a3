"""Examples packed into tensors, and the loss over them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from fewturn.tracker.onepass import outcomes
from fewturn.tracker.onepass.layout import READOUT, SCHEMA, TOKEN, Tokens, attention, joined
from fewturn.tracker.onepass.network import NEVER, Output
from fewturn.tracker.onepass.targets import FIXED, Example, Option, Target

_READOUTS_MULTIPLE = 32


class Batch(NamedTuple):
    words: Tensor
    segments: Tensor
    attention: Tensor
    readouts: Tensor
    targets: Tensor
    """Each target's readout, counted over the whole batch."""
    options: Tensor
    """A row for each right option: its target, its outcome, and its first and last token or -1."""


def pack(examples: Sequence[Example], shared: int = 0) -> Example:
    """One sequence, in which no example sees another. Their first `shared` tokens are the same, and stand once."""
    parts, targets, offset = [examples[0].tokens[:shared]], [], 0
    for number, (tokens, own) in enumerate(examples):
        parts.append(tokens[shared:].copy())
        parts[-1]["dialogue"] = number
        for target in own:
            moved = [
                option
                if option.kind == FIXED or option.first < shared
                else Option(option.kind, option.first + offset, option.last + offset * (option.last >= 0))
                for option in target.options
            ]
            targets.append(Target(target.readout + offset, moved))
        offset += len(tokens) - shared
    return Example(joined(parts), targets)


def padded(tokens: Tokens, length: int) -> Tokens:
    """Padding is the description of no slot."""
    padding = np.zeros(length - len(tokens), TOKEN)
    padding["role"], padding["slot"] = SCHEMA, -2
    return joined([tokens, padding])


def readouts_last(example: Example) -> tuple[Example, int]:
    """The same example with the tokens that no adapter changes before the readouts, and their number."""
    asking = example.tokens["role"] == READOUT
    order = np.argsort(asking, kind="stable")
    moved = [*np.argsort(order).tolist(), -1]
    targets = [
        Target(
            moved[readout], [o if o.kind == FIXED else Option(o.kind, moved[o.first], moved[o.last]) for o in options]
        )
        for readout, options in example.targets
    ]
    return Example(example.tokens[order], targets), int((~asking).sum())


def collate(rows: Sequence[Example], length: int, device: torch.device, known: int = 0) -> Batch:
    """The first `known` tokens of each row are in the network's memory already."""
    tokens = np.stack([padded(row.tokens, length) for row in rows])
    asked = [sorted({target.readout for target in row.targets}) for row in rows]
    width = -(-max(1, *map(len, asked)) // _READOUTS_MULTIPLE) * _READOUTS_MULTIPLE
    targets: list[int] = []
    options = []
    for number, (row, places) in enumerate(zip(rows, asked, strict=True)):
        order = {place: number * width + index for index, place in enumerate(places)}
        for target in row.targets:
            for kind, first, last in target.options:
                outcome = first if kind == FIXED else outcomes.FIXED + kind * length + first
                options.append((len(targets), outcome, first if last >= 0 else -1, last))
            targets.append(order[target.readout])
    arrays = (
        tokens["words"][:, known:],
        tokens["segments"][:, known:],
        np.stack([attention(row[known:], row) for row in tokens]),
        np.array([places + [known] * (width - len(places)) for places in asked], np.int64) - known,
        np.array(targets, np.int64),
        np.array(options, np.int64).reshape(-1, 4),
    )
    return Batch(*(torch.from_numpy(np.ascontiguousarray(array)).to(device) for array in arrays))


def summed_loss(output: Output, batch: Batch) -> Tensor:
    """Less the log-probability of any right option, summed over the targets.

    An item of a list does not compete with the other items: each must beat "no change", which must beat the rest.
    """
    target, outcome, first, last = batch.options.unbind(1)
    readout = batch.targets[target]
    logits, inside = output.outcomes.flatten(0, 1), pad(output.inside.flatten(0, 1), (0, 1), value=NEVER)
    others = torch.zeros_like(logits, dtype=torch.bool)
    others[readout, outcome] = True
    others[:, outcomes.NO_CHANGE] = False
    others = others[batch.targets]
    others[target, outcome] = False
    chances = logits[batch.targets].masked_fill(others, NEVER).log_softmax(-1)[target, outcome]

    spans = torch.nonzero(first >= 0)[:, 0]
    inside, places = inside[readout[spans]], torch.arange(inside.shape[1], device=inside.device)
    runs_on, stops = (places > first[spans, None]) & (places <= last[spans, None]), places == last[spans, None] + 1
    chances = chances.index_add(0, spans, (logsigmoid(inside) * runs_on + logsigmoid(-inside) * stops).sum(1))

    best = chances.new_zeros(len(batch.targets)).scatter_reduce(0, target, chances.detach(), "amax", include_self=False)
    return -(torch.zeros_like(best).index_add(0, target, (chances - best[target]).exp()).log() + best).sum()
