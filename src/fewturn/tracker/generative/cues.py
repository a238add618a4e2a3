"""Word cues: how likely the wording of a turn makes it that a slot changes.

A run has time to show the T5 a few thousand examples. A logistic regression over hashed words and word pairs reads
every turn in seconds, so with many dialogues it knows labelling habits that the prompts never met.
"""

import math
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag

from fewturn.dialogues.align import find
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.normalize import is_implicit
from fewturn.dialogues.schema import Schema
from fewturn.tracker.generative.queries import Point
from fewturn.tracker.generative.spelling import plainly

MOST_BUCKETS = 16_384
FEWEST_BUCKETS = 1024

_EARLIER_TURNS = 3
_FADING = 0.6
_HIDDEN = "\ufffc"
_WORD = re.compile(rf"\w+(?::\d+)?|[?{_HIDDEN}]")
_FEWEST_DIALOGUES = 3
_DRILL_WEIGHT = 0.3
_PENALTY = 1.0
_ITERATIONS = 50
_SUREST = 1e-3


@dataclass(frozen=True)
class Cues:
    slots: tuple[str, ...]
    weights: Tensor
    """A row for each hash bucket, and a column for each slot."""

    def odds(self, points: Iterable[Point]) -> list[dict[str, float]]:
        """For each point, the log-odds that each slot changes there."""
        sums = _sums(self.weights, _bags(map(_features, points), len(self.weights)))
        return [dict(zip(self.slots, row, strict=True)) for row in sums.tolist()]

    @classmethod
    def joined(cls, parts: Sequence["Cues"]) -> "Cues":
        """The cues of several domains, with their slots in sorted order, as they are stored."""
        columns = {slot: column for part in parts for slot, column in zip(part.slots, part.weights.T, strict=True)}
        return cls(slots := tuple(sorted(columns)), torch.stack([columns[slot] for slot in slots], dim=1))


@dataclass(frozen=True)
class Fitted:
    cues: Cues
    halves: tuple[Cues, Cues]
    """Each has seen half of the dialogues."""

    def unseen_chances(self, dialogue: Dialogue) -> list[dict[str, float]]:
        """For a training dialogue or a copy of one, the chances of a change by the half that has not seen it."""
        turns = self.halves[1 - _half(dialogue)].odds(_points(dialogue))
        return [{slot: chance(odds) for slot, odds in turn.items()} for turn in turns]


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def log_odds(chance: float) -> float:
    return math.log(max(chance, _SUREST) / max(1 - chance, _SUREST))


def fit_cues(dialogues: Sequence[Dialogue], drills: Sequence[Dialogue], schema: Schema, buckets: int) -> Fitted:
    """Open values are hidden, and so are words and pairs that few dialogues have."""
    shown = [_without_open_values(dialogue, schema) for dialogue in (*dialogues, *drills)]
    common = _common_features(shown)
    found = (_features(point) for dialogue in shown for point in _points(dialogue))
    bags = _bags(({name: size for name, size in some.items() if name in common} for some in found), buckets)
    changed, counted = torch.cat([_labels(dialogue, schema) for dialogue in (*dialogues, *drills)]).unbind(-1)
    shares = [(1.0, 1.0 - _half(d), float(_half(d))) for d in dialogues for _ in d.turns]
    shares += [(_DRILL_WEIGHT,) * 3 for drill in drills for _ in drill.turns]
    importance = (torch.tensor(shares)[:, :, None] * counted[:, None]).flatten(1)
    weights = _regress(bags, changed.repeat(1, 3), importance, buckets)
    whole, first, second = (Cues(tuple(schema), part.contiguous()) for part in weights.chunk(3, dim=1))
    return Fitted(whole, (first, second))


def _regress(bags: tuple[Tensor, Tensor, Tensor], labels: Tensor, importance: Tensor, buckets: int) -> Tensor:
    weights = torch.zeros(buckets, labels.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe")

    @torch.enable_grad()
    def loss() -> Tensor:
        total = binary_cross_entropy_with_logits(_sums(weights, bags), labels, importance, reduction="sum")
        total = total + _PENALTY * weights.square().sum()
        [weights.grad] = torch.autograd.grad(total, weights)
        return total.detach()

    optimizer.step(loss)
    return weights.detach()


def _labels(dialogue: Dialogue, schema: Schema) -> Tensor:
    """For each turn and slot, whether it changes, and whether that counts: a value said again may go either way."""
    rows = []
    for index, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        again = {slot for slot, held in (turn.state or {}).items() if any(find(value, turn.user) for value in held)}
        own = index >= dialogue.context_turns
        rows.append([(slot in changed, own and (slot in changed or slot not in again)) for slot in schema])
    return torch.tensor(rows, dtype=torch.float32)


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


def _common_features(dialogues: Sequence[Dialogue]) -> Collection[str]:
    by_source: dict[str, list[Dialogue]] = {}
    for dialogue in dialogues:
        by_source.setdefault(_source(dialogue), []).append(dialogue)
    counts: Counter[str] = Counter()
    for copies in by_source.values():
        counts.update({name for dialogue in copies for point in _points(dialogue) for name in _features(point)})
    return {name for name, count in counts.items() if count >= _FEWEST_DIALOGUES and _HIDDEN not in name}


def _without_open_values(dialogue: Dialogue, schema: Schema) -> Dialogue:
    open_slots = [name for name, slot in schema.items() if slot.type == "open"]
    values = {value for turn in dialogue.turns for slot in open_slots for value in (turn.state or {}).get(slot, ())}

    def hidden(text: str) -> str:
        letters = list(text)
        for start, end in (span for value in values if not is_implicit(value) for span in find(value, text)):
            letters[start:end] = _HIDDEN * (end - start)
        return "".join(letters)

    return replace(dialogue, turns=[Turn(hidden(turn.system), hidden(turn.user)) for turn in dialogue.turns])


def _bags(rows: Iterable[dict[str, float]], buckets: int) -> tuple[Tensor, Tensor, Tensor]:
    """The buckets of all rows in one run, where each row starts, and the size of each entry."""
    places: list[int] = []
    sizes: list[float] = []
    lengths = [0]
    for row in rows:
        places += (_hash(name) % buckets for name in row)
        sizes += row.values()
        lengths.append(len(row))
    starts = list(accumulate(lengths))[:-1]
    return torch.tensor(places).long(), torch.tensor(starts).long(), torch.tensor(sizes, dtype=torch.float32)


def _sums(weights: Tensor, bags: tuple[Tensor, Tensor, Tensor]) -> Tensor:
    places, starts, sizes = bags
    return embedding_bag(places, weights, starts, mode="sum", per_sample_weights=sizes)


def _points(dialogue: Dialogue) -> list[Point]:
    return [(dialogue.turns, index) for index in range(len(dialogue.turns))]


def _source(dialogue: Dialogue) -> str:
    return min(dialogue.sources, default=dialogue.id)


def _half(dialogue: Dialogue) -> int:
    return _hash(_source(dialogue)) % 2


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())
