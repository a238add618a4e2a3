"""An adapter's vectors, and the tokens that each is added to."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewturn.dialogues.model import name_of
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.tracker.onepass.layout import READOUT, SCHEMA, Tokens, choices_of

MAX_NUMBERS = 271_360


class Prompts(NamedTuple):
    """Offsets to what the schema's own words give, so that none, or all zeros, is the tracker of the schema alone."""

    names: list[str]
    """`SLOT/description`, `SLOT/choice/VALUE` or `SLOT/layer/N`."""
    vectors: NDArray[np.float32]


def plan(schema: Schema, layers: int, width: int, max_numbers: int = MAX_NUMBERS) -> list[str]:
    """The names of a new adapter's vectors. A schema too large for them all gives up the least useful first."""
    room = max_numbers // width
    if room < len(schema):
        raise FewturnError(
            f"{len(schema)} slots need {len(schema) * width:,} numbers, and an adapter holds {max_numbers:,}. "
            "Train an adapter for each domain, and load them together."
        )
    depths = sorted(range(layers), key=lambda layer: ((layers - 1 - layer) % 2, -layer))
    kinds = [[f"{name}/layer/{layer}" for name in schema] for layer in depths]
    kinds.insert(2, [f"{name}/description" for name in schema])
    kinds.insert(4, [f"{name}/choice/{choice}" for name, slot in schema.items() for choice in choices_of(slot)])
    names: list[str] = []
    for kind in kinds:
        names += kind if len(names) + len(kind) <= room else []
    return names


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
        self._descriptions = np.zeros((len(schema), 1 + max(len(choices_of(s)) for s in schema.values())), np.int64)
        for number, (name, slot) in enumerate(schema.items()):
            self._descriptions[number] = shared = row.get(f"{name}/description", 0)
            for place, choice in enumerate(choices_of(slot)):
                self._descriptions[number, place] = row.get(f"{name}/choice/{choice}", shared)

    def of(self, tokens: Tokens) -> NDArray[np.int64]:
        """[layers, *tokens]"""
        slots = tokens["slot"].clip(0)
        rows: NDArray[np.int64] = self._readouts[:, slots] * (tokens["role"] == READOUT)
        rows[0] += self._descriptions[slots, tokens["choice"]] * ((tokens["role"] == SCHEMA) & (tokens["slot"] >= 0))
        return rows
