"""Filling a sequence of chunks with values. Text, states and spans all come from the same placeholders."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from fewturn.augmentation.chunks import Chunk, Line, Mark
from fewturn.augmentation.pool import ValuePool
from fewturn.augmentation.template import spell
from fewturn.dialogues.align import Span, Speaker
from fewturn.dialogues.model import State, Turn
from fewturn.dialogues.normalize import is_implicit, normalize

_ATTEMPTS = 20
_RECASED = 0.3
"""The share of names and days that the text capitalises differently from their label, as people do."""

Said = tuple[str, str]
"""A value, and how the text spells it."""


class _NoValue(Exception):
    """The slot has run out of values, or a constraint cannot be met."""


@dataclass(frozen=True)
class Stock:
    """What placeholders are filled from."""

    pool: ValuePool
    distractors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    fillers: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def fill(self, chunks: Iterable[Chunk], rng: Random) -> tuple[list[Turn], dict[str, Span]] | None:
        """The turns and the mention that set each slot, or None if no values fit."""
        try:
            return _Filler(self, rng).write(chunks)
        except _NoValue:
            return None


class _Filler:
    def __init__(self, stock: Stock, rng: Random) -> None:
        self.stock, self.pool, self.rng = stock, stock.pool, rng
        self.turns: list[Turn] = []
        self.state: State = {}
        self.labels: dict[str, str] = {}
        self.current: dict[str, Said] = {}
        self.earlier: dict[str, Said] = {}
        self.offers: dict[str, Said] = {}
        self.others: dict[tuple[str, str], Said] = {}
        self.taken: set[tuple[str, str]] = set()
        self.spans: dict[str, Span] = {}
        self.offer_spans: dict[str, Span] = {}

    def write(self, chunks: Iterable[Chunk]) -> tuple[list[Turn], dict[str, Span]]:
        for chunk in chunks:
            self.others.clear()
            for system, user in chunk.turns:
                self.turns.append(Turn(self._say(system, "system"), self._say(user, "user"), self.state.copy()))
        return self.turns, self.spans

    def _say(self, line: Line, speaker: Speaker) -> str:
        text = ""
        for part in line[int(self.rng.random() * len(line))] if len(line) > 1 else line[0]:
            if isinstance(part, str):
                text += part
            elif part.op == "fill":
                text += self.rng.choice(self.stock.fillers[part.slot])
            elif said := self._apply(part):
                start = len(text)
                text += spell(said[1], part.like) if part.like else said[1]
                if part.op == "set" or part.op == "offer":
                    spans = self.spans if part.op == "set" else self.offer_spans
                    spans[part.slot] = Span(len(self.turns), speaker, start, len(text))
        return text

    def _apply(self, mark: Mark) -> Said | None:
        """Carry out a placeholder, and return what it says."""
        op, slot = mark.op, mark.slot
        if op == "set":
            if mark.changes or slot not in self.current:
                self._set(slot, self.offers.get(slot) or self._fresh(slot))
            return self.current[slot]
        if op == "same" or (op == "any" and slot in self.current):
            return self.current[slot]
        if op == "offer" or op == "any":
            return self.offers.get(slot) or self.offers.setdefault(slot, self._fresh(slot))
        if op == "old" and slot in self.earlier:
            return self.earlier[slot]
        if op == "other" or op == "old":
            key = (slot, mark.detail)
            return self.others.get(key) or self.others.setdefault(key, self._fresh(slot, distractor=True))
        if op == "accept":
            self._set(slot, self.offers[slot])
            self.spans[slot] = self.offer_spans[slot]
        elif op == "copy":
            said, span = self.current[mark.detail], self.spans.get(mark.detail)
            if not self.pool.admits(slot, said[0]):
                raise _NoValue
            self._set(slot, said)
            if span:
                self.spans[slot] = span
        elif op == "put":
            self._put(slot, mark.detail)
        return None

    def _put(self, slot: str, value: str) -> None:
        self._set(slot, (value, value))
        self.taken.add((self.pool.rivals[slot], normalize(value)))
        if is_implicit(value):
            del self.current[slot]
        if not value:
            del self.state[slot], self.labels[slot]

    def _set(self, slot: str, said: Said) -> None:
        if self._breaks(slot, said[0]):
            raise _NoValue
        if slot in self.current:
            self.earlier[slot] = self.current[slot]
            self.spans.pop(slot, None)
        self.offers.pop(slot, None)
        self.current[slot], self.labels[slot], self.state[slot] = said, said[0], (said[0],)

    def _breaks(self, slot: str, value: str) -> bool:
        return slot in self.pool.constrained and any(self.pool.violations(self.labels | {slot: value}))

    def _fresh(self, slot: str, distractor: bool = False) -> Said:
        """A value that the dialogue has not used."""
        rng, listed = self.rng, distractor and self.stock.distractors.get(slot)
        for _ in range(_ATTEMPTS):
            value = rng.choice(listed) if listed else self.pool.draw(slot, rng)
            if value is None:
                break
            key = (self.pool.rivals[slot], normalize(value))
            if key not in self.taken and (distractor or not self._breaks(slot, value)):
                self.taken.add(key)
                if slot in self.pool.recased and rng.random() < _RECASED:
                    return value, _recased(value)
                return value, value
        raise _NoValue


def _recased(value: str) -> str:
    if not value.isascii():  # other scripts can change their length with their case
        return value
    return " ".join(word.capitalize() for word in value.split(" ")) if value.islower() else value.lower()
