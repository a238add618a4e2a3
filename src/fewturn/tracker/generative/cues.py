"""Word cues, which some adapters of format 1 have: a logistic regression over hashed words and word pairs.

They say how likely a turn is to change a slot. None are fitted, since customers' words can be listed from them.
"""

import math
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from fewturn.tracker.generative.queries import Point
from fewturn.tracker.generative.spelling import plainly

_EARLIER_TURNS = 3
_FADING = 0.6
_WORD = re.compile(r"\w+(?::\d+)?|\?")
_SUREST = 1e-3


@dataclass(frozen=True)
class Cues:
    slots: tuple[str, ...]
    weights: Tensor
    """A row for each hash bucket, and a column for each slot."""

    def odds(self, points: Iterable[Point]) -> list[dict[str, float]]:
        """For each point, the log-odds that each slot changes there."""
        places, starts, sizes = _bags(map(_features, points), len(self.weights))
        sums = embedding_bag(places, self.weights, starts, mode="sum", per_sample_weights=sizes)
        return [dict(zip(self.slots, row, strict=True)) for row in sums.tolist()]


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def log_odds(chance: float) -> float:
    return math.log(max(chance, _SUREST) / max(1 - chance, _SUREST))


def _features(point: Point) -> dict[str, float]:
    """Words and pairs of the latest exchange, and words of the ones before it, which count less and less."""
    turns, index = point
    found = {"": 1.0}
    for back in range(min(index, _EARLIER_TURNS), -1, -1):
        turn = turns[index - back]
        for speaker, text in (("system", turn.system), ("user", turn.user)):
            words = _WORD.findall(re.sub(r"\d", "0", plainly(text).casefold()))
            found |= {f"{'earlier ' * bool(back)}{speaker} {word}": _FADING**back for word in words}
            if not back:
                found |= {f"{speaker} {a} {b}": 1 if speaker == "user" else _FADING for a, b in pairwise(words)}
    return found


def _bags(rows: Iterable[dict[str, float]], buckets: int) -> tuple[Tensor, Tensor, Tensor]:
    """The buckets of all rows in one run, where each row starts, and the size of each entry."""
    places: list[int] = []
    sizes: list[float] = []
    lengths = [0]
    for row in rows:
        places += (zlib.crc32(name.encode()) % buckets for name in row)
        sizes += row.values()
        lengths.append(len(row))
    starts = list(accumulate(lengths))[:-1]
    return torch.tensor(places).long(), torch.tensor(starts).long(), torch.tensor(sizes, dtype=torch.float32)
