"""Which slots must differ, and which come in an order: as declared, or as the dialogues show."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import permutations
from typing import Any

from fewturn.augmentation.kinds import SOME_DAY, words_in
from fewturn.augmentation.numerals import MONTH_OF
from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import Dialogue, domain_of, name_of
from fewturn.dialogues.normalize import WEEKDAYS, is_implicit, normalize
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.spellings.types import ORDERED, readings_of, size_of

_EVIDENCE = {"number": 3}
"""The dialogues that must agree on the order of two slots of a kind, where one is too few."""
_EARLY = re.compile(r"leav|depart|start|begin|pick.?up|check.?in|earliest|first|\bmin|\bfrom", re.IGNORECASE)
_LATE = re.compile(r"arriv|\bend|finish|drop.?off|check.?out|return|latest|last|\bmax|until", re.IGNORECASE)


def starts_before(first: str, second: str) -> bool:
    """Whether the names of two slots show their order, as `leave_at` and `arrive_by` do."""
    return bool(_EARLY.search(words_of(first)) and _LATE.search(words_of(second)))


@lru_cache(maxsize=1 << 14)
def rank_of(kind: str, value: str) -> tuple[str, Any] | None:
    """A scale and the value's place on it. "The 5th" and "next Friday" are on different scales."""
    key = normalize(value)
    if key in WEEKDAYS:
        return "weekday", WEEKDAYS.index(key)
    readings = readings_of(kind, key if kind == "time" else value, SOME_DAY) if kind in ORDERED else None
    if not readings:
        return None
    if kind != "date":
        return kind, readings[-1] if kind == "time" and key.startswith("12") else size_of(readings[0])
    day = readings[0].future or readings[0].past
    if re.search(r"\d{4}", value):
        return "year", day
    if not MONTH_OF.keys().isdisjoint(words_in(value)):
        return "month", (day.month, day.day)
    return ("day", day.day) if re.search(r"\d(st|nd|rd|th)", value) else ("today", day)


class Constraints:
    """`kind(slot, value)` names the kind of a value."""

    def __init__(self, schema: Schema, dialogues: Iterable[Dialogue], kind: Callable[[str, str], str]) -> None:
        self._kind = kind
        self.differ = [(a, f"{domain_of(a)}-{b}") for a, slot in schema.items() for b in slot.differs_from]
        self.ordered = [(a, f"{domain_of(a)}-{b}") for a, slot in schema.items() for b in slot.before]
        self.ordered += [(a, b) for a, b in self._shown(schema, dialogues) if not {(a, b), (b, a)} & {*self.ordered}]
        self.slots = frozenset(slot for pair in (*self.differ, *self.ordered) for slot in pair)

    def _shown(self, schema: Schema, dialogues: Iterable[Dialogue]) -> Iterator[tuple[str, str]]:
        earlier: Counter[tuple[str, str]] = Counter()
        later: Counter[tuple[str, str]] = Counter()
        kinds: dict[str, str] = {}
        for state in (turn.state or {} for dialogue in dialogues for turn in dialogue.turns[-1:]):
            own = {slot: self._kind(slot, values[0]) for slot, values in state.items() if values and slot in schema}
            kinds |= (own := {slot: kind for slot, kind in own.items() if kind in ORDERED})
            for a, b in permutations(own, 2):
                if domain_of(a) == domain_of(b) and own[a] == own[b]:
                    orders = {self._is_before(a, x, b, y) for x in state[a] for y in state[b]} - {None}
                    earlier[a, b] += orders == {True}
                    later[a, b] += False in orders
        for a, b in permutations(kinds, 2) if len(kinds) < 50 else earlier:
            named = domain_of(a) == domain_of(b) and kinds[a] == kinds[b] and starts_before(name_of(a), name_of(b))
            if (named and not earlier[b, a]) or (earlier[a, b] >= _EVIDENCE.get(kinds[a], 1) and not later[a, b]):
                yield a, b

    def _is_before(self, first: str, value: str, second: str, other: str) -> bool | None:
        """None if the two values cannot be compared."""
        one, two = rank_of(self._kind(first, value), value), rank_of(self._kind(second, other), other)
        return one[1] < two[1] if one and two and one[0] == two[0] else None

    def violations(self, state: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """The pairs of slots whose values in `state` break a constraint, or are dates that may."""
        for a, b in self.differ:
            if a in state and b in state and normalize(state[a]) == normalize(state[b]) and not is_implicit(state[a]):
                yield a, b
        for a, b in self.ordered:
            if a in state and b in state and not (is_implicit(state[a]) or is_implicit(state[b])):
                order = self._is_before(a, state[a], b, state[b])
                if order is False or (order is None and self._kind(a, state[a]) == "date"):
                    yield a, b
