"""An adapter's vectors, and the tokens that each is added to."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewturn.dialogues.model import name_of
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.tracker.onepass.layout import READOUT, Tokens

MAX_NUMBERS = 271_360


class Prompts(NamedTuple):
    """Offsets to what the schema's own words give, so that none, or all zeros, is the tracker of the schema alone."""

    names: list[str]
    """`SLOT/layer/N`: the vector is added to that slot's readouts before that layer."""
    vectors: NDArray[np.float32]


def plan(schema: Schema, layers: int, width: int, max_numbers: int = MAX_NUMBERS) -> list[str]:
    """The names of a new adapter's vectors. A schema too large for them all gives up every other layer first."""
    room = max_numbers // width
    if room < len(schema):
        raise FewturnError(
            f"{len(schema)} slots need {len(schema) * width:,} numbers, and an adapter holds {max_numbers:,}. "
            "Train an adapter for each domain, and load them together."
        )
    depths = sorted(range(layers), key=lambda layer: ((layers - 1 - layer) % 2, -layer))
    return [f"{name}/layer/{layer}" for layer in depths[: room // len(schema)] for name in schema]


def inherited(start: Prompts, names: Sequence[str]) -> NDArray[np.float32]:
    """For each name its vector in `start`, or else the mean for slots of that name in other domains, or else zeros."""
    alike = defaultdict(list)
    for name, vector in zip(map(str.casefold, start.names), start.vectors, strict=True):
        alike[name].append(vector)
        alike[f"-{name_of(name)}"].append(vector)
    zeros = [np.zeros_like(start.vectors[0])]
    return np.stack([np.mean(alike[n] or alike[f"-{name_of(n)}"] or zeros, 0) for n in map(str.casefold, names)])


class PromptRows:
    """Finds each token's row among `names`, counted from 1. Row 0 adds nothing."""

    def __init__(self, schema: Schema, names: Sequence[str], layers: int) -> None:
        row = {name: number for number, name in enumerate(names, 1)}
        self._readouts = np.array([[row.get(f"{name}/layer/{n}", 0) for name in schema] for n in range(layers)])

    def of(self, tokens: Tokens) -> NDArray[np.int64]:
        """[layers, *tokens]"""
        rows: NDArray[np.int64] = self._readouts[:, tokens["slot"].clip(0)] * (tokens["role"] == READOUT)
        return rows
