"""From a dialogue's labels to the outcomes that are right for each readout."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.mentions import find
from fewturn.dialogues.model import DONTCARE, Dialogue, Turn, Values
from fewturn.dialogues.normalize import BOOLEANS, normalize
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.onepass import outcomes
from fewturn.tracker.onepass.layout import READOUT, SYSTEM, USER, Slots, Tokens, TurnEncoder, choices_of, joined
from fewturn.tracker.onepass.tokenizing import Speller

SET, REMOVE, FIXED = range(3)


class Option(NamedTuple):
    """One right outcome: a fixed one by its number, or the tokens `first` to `last` to set or remove."""

    kind: int
    first: int
    last: int = -1
    """-1 for a fixed outcome, and for a choice at its place in the schema."""


class Target(NamedTuple):
    """One thing that a readout must do, in any of several ways. A list's readout has one for each item."""

    readout: int
    options: list[Option]


class Example(NamedTuple):
    tokens: Tokens
    targets: list[Target]


_STAY = Option(FIXED, outcomes.NO_CHANGE)


def encode_example(
    dialogue: Dialogue,
    schema: Schema,
    slots: Slots,
    speller: Speller,
    limit: int | None = None,
    taught: Collection[str] | None = None,
) -> Example:
    """As many turns as fit in `limit` tokens, with targets for the `taught` slots, by default all.

    A label that is nowhere to be found teaches nothing.
    """
    encoder, parts, size = TurnEncoder(slots, speller), [slots.descriptions], len(slots.descriptions)
    for turn in dialogue.turns:
        part = encoder.encode(turn)
        if limit is not None and (size := size + len(part)) > limit:
            break
        parts.append(part)
    tokens = joined(parts)
    finder, targets = _Finder(dialogue.turns, tokens), []
    readouts = np.flatnonzero(tokens["role"] == READOUT).reshape(-1, len(schema)).tolist()
    before: dict[str, Values] = {}
    for index, (turn, places) in enumerate(zip(dialogue.turns, readouts, strict=False)):
        after = turn.state or {}
        for number, (name, slot) in enumerate(schema.items() if index >= dialogue.context_turns else ()):
            if taught is not None and name not in taught:
                continue
            if name in turn.declined:
                wanted = [[Option(FIXED, outcomes.DECLINED)]]
            else:
                wanted = _wanted(finder, index, number, slot, before.get(name, ()), after.get(name, ()))
            targets += [Target(places[number], options) for options in wanted if all(wanted)]
        before = after
    return Example(tokens, targets)


def _wanted(finder: "_Finder", turn: int, number: int, slot: Slot, old: Values, new: Values) -> list[list[Option]]:
    if not new:
        if slot.many and len(items := _items(old)) == 1 and normalize(old[0]) != DONTCARE:
            return [[Option(FIXED, outcomes.WITHDRAWN), *finder.options(REMOVE, turn, number, slot, *items.values())]]
        return [[Option(FIXED, outcomes.WITHDRAWN) if old else _STAY]]
    same = old == new or not set(map(normalize, old)).isdisjoint(map(normalize, new))
    if normalize(new[0]) == DONTCARE and DONTCARE not in map(normalize, choices_of(slot)):
        return [[_STAY if same else Option(FIXED, outcomes.DONTCARE)]]
    if slot.many and not same:
        held, now = _items(old), _items(new)
        added = [finder.options(SET, turn, number, slot, item) for key, item in now.items() if key not in held]
        gone = [item for key, item in held.items() if key not in now and key != DONTCARE]
        return [*added, *(finder.options(REMOVE, turn, number, slot, item) for item in gone), [_STAY]]
    if same:  # to set a value that the user repeats is no mistake
        return [[_STAY, *(() if slot.many else finder.said(SET, [(turn, USER)], new))]]
    return [finder.options(SET, turn, number, slot, new)]


def _items(values: Values) -> dict[str, Values]:
    return {normalize(item): (item.strip(),) for value in values[:1] for item in value.split(";") if item.strip()}


class _Finder:
    def __init__(self, turns: Sequence[Turn], tokens: Tokens) -> None:
        self._turns, self._tokens = turns, tokens

    def options(self, kind: int, turn: int, number: int, slot: Slot, spellings: Values) -> list[Option]:
        keys = [normalize(spelling) for spelling in spellings]
        if is_yes_no(slot):
            return [
                Option(FIXED, outcomes.YES if BOOLEANS[key] else outcomes.NO) for key in keys[:1] if key in BOOLEANS
            ]
        listed = np.flatnonzero((self._tokens["slot"] == number) & (self._tokens["choice"] >= 0)).tolist()
        chosen = {choice: at for choice, at in zip(choices_of(slot), listed, strict=True) if normalize(choice) in keys}
        spellings = (*spellings, *(word for choice in chosen for word in slot.synonyms.get(choice, ())))
        latest = [] if kind == REMOVE else self.said(kind, [(turn, USER)], spellings)
        places = [(earlier, role) for earlier in range(turn + 1) for role in (SYSTEM, USER)]
        found = latest or self.said(kind, places, spellings)
        if slot.type == "number" and not latest and keys[0] in _COUNTS:
            found.append(Option(FIXED, outcomes.FIRST_COUNT + int(keys[0])))
        return [*found, *(Option(kind, at) for at in chosen.values())]

    def said(self, kind: int, places: Sequence[tuple[int, int]], spellings: Values) -> list[Option]:
        found, tokens = [], self._tokens
        for turn, role in places:
            text = self._turns[turn].user if role == USER else self._turns[turn].system
            for start, end in sorted({span for spelling in spellings for span in _mentions(spelling, text)}):
                mask = (tokens["turn"] == turn) & (tokens["role"] == role)
                if len(covered := np.flatnonzero(mask & (tokens["start"] < end) & (tokens["end"] > start))):
                    found.append(Option(kind, int(covered[0]), int(covered[-1])))
        return [option for option in dict.fromkeys(found) if option.last - option.first < outcomes.LONGEST_VALUE]


_COUNTS = {str(count) for count in range(outcomes.MOST_IMPLIED + 1)}


@lru_cache(maxsize=1 << 14)
def _mentions(spelling: str, text: str) -> list[tuple[int, int]]:
    """The label's very words where they stand, since the model learns its edges from them; else the aligner's."""
    return list(_verbatim(spelling, text)) or find(spelling, text)


def _verbatim(spelling: str, text: str) -> Iterator[tuple[int, int]]:
    if spelling.casefold() in text.casefold() and not spelling.isdigit():
        for match in re.finditer(rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])", text, re.IGNORECASE):
            yield match.span()
