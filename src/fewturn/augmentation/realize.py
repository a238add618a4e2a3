"""Filling a sequence of chunks with values. Text, states and spans all come from the same placeholders."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from fewturn.augmentation import invent
from fewturn.augmentation.chunks import Chunk, Line, Mark
from fewturn.augmentation.invent import pick
from fewturn.augmentation.sampler import ValueSampler
from fewturn.augmentation.surface import LEADS, ONE, after_one, before, spell
from fewturn.dialogues.align import Span, Speaker
from fewturn.dialogues.model import State, Turn
from fewturn.dialogues.normalize import is_implicit, normalize

_ATTEMPTS = 20
_RECASED = 0.3
"""The share of names and days that the text capitalises differently from their label, as people do."""
_PLURAL_VERBS = (" are ", "'re ", " were ")

Lists = Mapping[str, Sequence[str]]
Said = tuple[str, str]
"""A value, and how the text spells it."""


class _NoValue(Exception):
    """The slot has run out of values, or a constraint cannot be met."""


class Realized(NamedTuple):
    turns: list[Turn]
    spans: dict[str, Span]
    """The mention that set each slot."""
    drawn: list[tuple[str, str]]
    """Each slot and value that was drawn."""


class Realizer:
    """What placeholders are filled from."""

    def __init__(self, sampler: ValueSampler, distractors: Lists | None = None, fillers: Lists | None = None) -> None:
        self.sampler, self.distractors, self.fillers = sampler, distractors or {}, fillers or {}
        self.rivals = {name: "" if slot.type == "open" else name for name, slot in sampler.schema.items()}
        """Within a dialogue, slots with the same rivals never repeat a value: all open ones, and each other one."""
        self.recased = {name for name, slot in sampler.schema.items() if slot.type in ("open", "day")}

    def fill(self, chunks: Sequence[Chunk], rng: Random) -> Realized | None:
        """None if no values fit."""
        try:
            return _Writer(self, chunks, rng).write()
        except _NoValue:
            return None


class _Writer:
    def __init__(self, realizer: Realizer, chunks: Sequence[Chunk], rng: Random) -> None:
        self.realizer, self.sampler, self.chunks, self.rng = realizer, realizer.sampler, chunks, rng
        self.fixed = frozenset[str]().union(*[chunk.fixed for chunk in chunks])
        self.turns: list[Turn] = []
        self.state: State = {}
        self.declined: tuple[str, ...] = ()
        self.labels: dict[str, str] = {}
        self.written: set[str] = set()
        """The slots whose values a chunk spelt out, and which were not drawn."""
        self.current: dict[str, Said] = {}
        self.earlier: dict[str, Said] = {}
        self.offers: dict[str, Said] = {}
        self.others: dict[tuple[str, str], Said] = {}
        self.codes: dict[str, str] = {}
        self.taken: set[tuple[str, str]] = set()
        self.drawn: list[tuple[str, str]] = []
        self.spans: dict[str, Span] = {}
        self.offer_spans: dict[str, Span] = {}

    def write(self) -> Realized:
        for chunk in self.chunks:
            self.others.clear()
            self.written.clear()
            for system, user in chunk.turns:
                asked, said = self._say(system, "system"), self._say(user, "user")
                self.turns.append(Turn(asked, said, self.state.copy(), (), self.declined))
                self.declined = ()
        return Realized(self.turns, self.spans, self.drawn)

    def _say(self, line: Line, speaker: Speaker) -> str:
        text, one = "", False
        for part in pick(line, self.rng) if len(line) > 1 else line[0]:
            if isinstance(part, str):
                if one:
                    if (agreeing := after_one(part)) is None:
                        raise _NoValue
                    part, one = agreeing, False
                text += part
            elif part.op == "fill":
                words = pick(self.realizer.fillers[part.slot], self.rng)
                text = before(text, words) + words
            elif part.op == "code":
                make = invent.email if "@" in part.detail else invent.code
                text += self.codes.setdefault(part.detail, make(part.detail, self.rng))
            elif said := self._apply(part):
                words = spell(said[1], part.like) if part.like else said[1]
                text, one = before(text, words) if text.endswith(LEADS) else text, words in ONE
                if (one and text.endswith(_PLURAL_VERBS)) or (
                    part.like and not self.sampler.fits(part.slot, said[0], part.like)
                ):
                    raise _NoValue
                if part.op == "set" or part.op == "offer":
                    spans = self.spans if part.op == "set" else self.offer_spans
                    spans[part.slot] = Span(len(self.turns), speaker, len(text), len(text) + len(words))
                text += words
        return text

    def _apply(self, mark: Mark) -> Said | None:
        """Carry out a placeholder, and return what it says."""
        op, slot = mark.op, mark.slot
        if op == "set":
            if mark.changes or slot not in self.current:
                self._set(slot, self.offers.get(slot) or self._fresh(mark))
            return self.current[slot]
        if op == "same" or (op == "any" and slot in self.current):
            if ";" in self.current[slot][0]:  # a sentence about one item does not hold a list
                raise _NoValue
            return self.current[slot]
        if op == "offer" or op == "any":
            return self.offers.get(slot) or self.offers.setdefault(slot, self._fresh(mark))
        if op == "old" and slot in self.earlier:
            return self.earlier[slot]
        if op == "other" or op == "old":
            key = (slot, mark.detail)
            return self.others.get(key) or self.others.setdefault(key, self._fresh(mark, distractor=True))
        if op == "accept":
            self._set(slot, self.offers[slot])
            self.spans[slot] = self.offer_spans[slot]
        elif op == "copy":
            said, span = self.current[mark.detail], self.spans.get(mark.detail)
            if not self.sampler.admits(slot, said[0]):
                raise _NoValue
            self._set(slot, said)
            if span:
                self.spans[slot] = span
        elif op == "put" or op == "decline":
            self.declined += (slot,) * (op == "decline")
            self._put(slot, mark.detail)
        return None

    def _put(self, slot: str, value: str) -> None:
        self.written.add(slot)
        self._set(slot, (value, value))
        self.taken.add((self.realizer.rivals[slot], normalize(value)))
        if is_implicit(value):
            del self.current[slot]
        if not value:
            del self.state[slot], self.labels[slot]

    def _set(self, slot: str, said: Said) -> None:
        if slot in self.sampler.constraints.slots and self._breaks(slot, said[0]):
            raise _NoValue
        if slot in self.current:
            self.earlier[slot] = self.current[slot]
            self.spans.pop(slot, None)
        self.offers.pop(slot, None)
        self.current[slot], self.labels[slot], self.state[slot] = said, said[0], (said[0],)

    def _breaks(self, slot: str, value: str) -> bool:
        """Two values that one chunk spells out are as their source had them."""
        broken = self.sampler.constraints.violations(self.labels | {slot: value})
        return any(slot in pair and not self.written.issuperset(pair) for pair in broken)

    def _fresh(self, mark: Mark, distractor: bool = False) -> Said:
        """A value that the dialogue has not used, and if possible one that its fixed text does not name."""
        slot, found, found_key = mark.slot, None, ""
        rivals, free = self.realizer.rivals[slot], distractor or slot not in self.sampler.constraints.slots
        for value in self._candidates(mark, distractor):
            key = normalize(value)
            if (rivals, key) not in self.taken and (free or not self._breaks(slot, value)):
                found, found_key = value, key
                if not self.fixed.issuperset(key.split()):
                    break
        if found is None:
            raise _NoValue
        self.taken.add((rivals, found_key))
        self.drawn.append((slot, found))
        return found, _recased(found) if slot in self.realizer.recased and self.rng.random() < _RECASED else found

    def _candidates(self, mark: Mark, distractor: bool) -> Iterator[str]:
        listed = distractor and self.realizer.distractors.get(mark.slot)
        if listed or mark.like or not self.sampler.is_closed(mark.slot):
            for _ in range(_ATTEMPTS):
                if value := pick(listed, self.rng) if listed else self.sampler.draw(mark.slot, self.rng, mark.like):
                    yield value
        elif known := self.sampler.known[mark.slot]:
            yield pick(known, self.rng)
            start = int(self.rng.random() * len(known))
            yield from known[start:] + known[:start]


@lru_cache(maxsize=1 << 12)
def _recased(value: str) -> str:
    if not value.isascii():  # other scripts can change their length with their case
        return value
    return " ".join(word.capitalize() for word in value.split(" ")) if value.islower() else value.lower()
