"""The one aligner: where in a dialogue each value of its states is said."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fewturn.dialogues.mentions import Texts, find
from fewturn.dialogues.model import Dialogue, Values, name_of
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Schema

__all__ = ["SPEAKERS", "SlotUpdate", "Span", "Speaker", "align", "find"]

Speaker = Literal["system", "user"]
SPEAKERS: tuple[Speaker, Speaker] = ("system", "user")
_REACH = 8
"""How many of a slot's updates with one value, before a mention and after it, may claim it."""
_FILLERS = {"the", "for", "and", "that", "with", "number", "book", "user", "want"}


class Span(NamedTuple):
    """Characters `start:end` of one utterance. Spans sort in the order of speaking."""

    turn: int
    speaker: Speaker
    start: int
    end: int

    def utterance(self, dialogue: Dialogue) -> str:
        turn = dialogue.turns[self.turn]
        return turn.user if self.speaker == "user" else turn.system

    def text(self, dialogue: Dialogue) -> str:
        return self.utterance(dialogue)[self.start : self.end]


@dataclass
class SlotUpdate:
    """A slot taking a new value at a turn."""

    slot: str
    values: Values
    turn: int
    source: Span | None = None
    """The mention that set it: the latest up to its turn, the user's before the system's. None if not said by then."""
    spans: list[Span] = field(default_factory=list)
    """Every mention, later echoes too. Two updates share a span when one string serves both; spans never overlap."""


def align(dialogue: Dialogue, schema: Schema | None = None) -> list[SlotUpdate]:
    """One `SlotUpdate` for each value that a turn sets or changes, in order.

    Where two slots have equal values ("2 people for 2 nights"), nearby words that also stand in a slot's name or
    description decide, and then the order.
    """
    updates = [
        SlotUpdate(slot, values, turn)
        for turn, changed in enumerate(dialogue.changes())
        for slot, values in changed.items()
        if values
    ]
    groups: dict[str, list[SlotUpdate]] = defaultdict(list)
    for update in updates:
        groups[normalize(update.values[0])].append(update)
    for key, spans in _mentions(dialogue, groups).items():
        _attribute(dialogue, groups[key], spans, schema or Schema())
    return updates


def _mentions(dialogue: Dialogue, groups: dict[str, list[SlotUpdate]]) -> dict[str, list[Span]]:
    """The longest value wins where two overlap, so "north" is not found in "North Star Cafe"."""
    spellings = {(value, key) for key, updates in groups.items() for update in updates for value in update.values}
    keys = dict(sorted(spellings))
    for values in {values for turn in dialogue.turns for values in (turn.state or {}).values() if len(values) > 1}:
        spellings.update((new, keys[old]) for old in values if old in keys for new in values if new not in keys)
    texts = Texts([text for turn in dialogue.turns for text in (turn.system, turn.user)])
    hits = {(at, start - end, start, end, key) for value, key in spellings for at, start, end in texts.find(value)}
    mentions: dict[str, list[Span]] = defaultdict(list)
    kept: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for at, _, start, end, key in sorted(hits):
        if all(end <= a or b <= start or (a, b) == (start, end) for a, b in kept[at]):
            kept[at].append((start, end))
            mentions[key].append(Span(at // 2, SPEAKERS[at % 2], start, end))
    return {key: sorted(spans) for key, spans in mentions.items()}


def _attribute(dialogue: Dialogue, updates: list[SlotUpdate], spans: list[Span], schema: Schema) -> None:
    """Share out the mentions of one value among the updates that have it."""
    slots = {update.slot for update in updates}
    near = {span: _neighbours(dialogue, span) if len(slots) > 1 else [] for span in spans}
    cues = {slot: f"{name_of(slot)} {schema[slot].description or '' if slot in schema else ''}" for slot in slots}

    def claimants(span: Span) -> set[str]:
        for word in near[span]:
            if named := {slot for slot, cue in cues.items() if word in cue.casefold()}:
                return named
        return slots

    owners = {span: claimants(span) for span in spans}
    setters: dict[Span, list[SlotUpdate]] = {}
    turns = [span.turn for span in spans]
    for update in updates:
        if end := bisect_right(turns, update.turn):
            update.source = max(
                spans[bisect_left(turns, turns[end - 1]) : end],
                key=lambda s: (update.slot in owners[s], s.speaker, s not in setters, -len(owners[s]), -s.start),
            )
            setters.setdefault(update.source, []).append(update)
    by_slot = [[update for update in updates if update.slot == slot] for slot in slots]
    for span in spans:
        around = [update for own in by_slot for update in _around(own, span.turn)]
        alike = [f for f in around if f.source and near[span] and near[f.source][:1] == near[span][:1]]
        for update in setters.get(span) or alike or [update for update in around if update.slot in owners[span]]:
            update.spans.append(span)


def _around(updates: list[SlotUpdate], turn: int) -> list[SlotUpdate]:
    at = bisect_right(updates, turn, key=lambda update: update.turn)
    return updates[max(at - _REACH, 0) : at + _REACH]


def _neighbours(dialogue: Dialogue, span: Span) -> list[str]:
    """Stems of the telling words around a mention: the next one first, then the three before it."""
    text = span.utterance(dialogue)
    after = re.findall(r"^[ -]([^\W\d]+)", text[span.end :].casefold())
    before = re.split(r"\d[ -]\w+", text[: span.start].casefold())[-1]  # a word after a number belongs to that number
    words = [*after, *re.findall(r"[^\W\d]+", before)[:-4:-1]]
    return [word.removesuffix("s")[:5] for word in words if len(word) > 2 and word not in _FILLERS]
