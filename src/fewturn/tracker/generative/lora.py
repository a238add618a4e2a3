"""Low-rank changes to the encoder's query and value weights, kept as the last rows of an adapter's prompt embeddings.

The T5 is shared among adapters and threads, so its weights stay as they are and each call adds its own changes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import prod
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

SCALES = {"q": 4e-5, "v": 4e-4}
"""Of the product of the two stored factors, for T5's small query weights and its larger value weights.

They let the factors learn at the rate of the prompts, whose numbers are far larger.
"""

_SPREAD = 11
_FACTORS: ContextVar[dict[nn.Module, tuple[Tensor, Tensor]] | None] = ContextVar("factors", default=None)


def _layers(t5: Any) -> list[nn.Module]:
    return [getattr(block.layer[0].SelfAttention, name) for block in t5.encoder.block for name in SCALES]


def _shape(t5: Any, rank: int) -> tuple[int, int, int]:
    """For each layer and rank, the vector that reads the input and then the one that writes the output."""
    return len(_layers(t5)), rank, t5.config.d_model + t5.config.num_heads * t5.config.d_kv


def count_rows(t5: Any, rank: int) -> int:
    return -(-prod(_shape(t5, rank)) // int(t5.config.d_model))


def untrained_rows(t5: Any, rank: int, rng: Random) -> Tensor:
    """The writing vectors start from zero, so that nothing changes before training."""
    width = t5.config.d_model
    rows = torch.zeros(count_rows(t5, rank), width)
    reading = _factors(t5, rank, rows)[..., :width]
    reading.normal_(0, _SPREAD, generator=torch.Generator().manual_seed(rng.randrange(2**32)))
    return rows


def _factors(t5: Any, rank: int, prompt_embeddings: Tensor) -> Tensor:
    shape = _shape(t5, rank)
    return prompt_embeddings[len(prompt_embeddings) - count_rows(t5, rank) :].flatten()[: prod(shape)].view(shape)


def prepare(t5: Any) -> None:
    """Let `t5` take changes. This must be done before any thread uses it for them."""
    for layer in _layers(t5):
        if _add_change not in layer._forward_hooks.values():
            layer.register_forward_hook(_add_change)


@contextmanager
def changed(t5: Any, rank: int, prompt_embeddings: Tensor) -> Iterator[None]:
    factors, width = _factors(t5, rank, prompt_embeddings), t5.config.d_model
    scales = prompt_embeddings.new_tensor([*SCALES.values()] * len(t5.encoder.block))[:, None, None]
    reading, writing = (part.to(t5.dtype) for part in (factors[..., :width], factors[..., width:] * scales))
    token = _FACTORS.set(dict(zip(_layers(t5), zip(reading, writing, strict=True), strict=True)))
    try:
        yield
    finally:
        _FACTORS.reset(token)


def _add_change(layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    if (factors := _FACTORS.get()) is None:
        return output
    reading, writing = factors[layer]
    return output + inputs[0] @ reading.T @ writing
