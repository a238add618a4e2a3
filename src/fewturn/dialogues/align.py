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

__all__ = ["SPEAKERS", "Fact", "Span", "Speaker", "align", "find"]

Speaker = Literal["system", "user"]
SPEAKERS: tuple[Speaker, Speaker] = ("system", "user")
_REACH = 8
"""How many of a slot's facts with one value, before a mention and after it, may claim it."""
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
class Fact:
    """A slot taking a new value at a turn."""

    slot: str
    values: Values
    turn: int
    source: Span | None = None
    """The mention that set it: the latest up to its turn, the user's before the system's. None if not said by then."""
    spans: list[Span] = field(default_factory=list)
    """Every mention, later echoes too. Two facts share a span when one string serves both; spans never overlap."""


def align(dialogue: Dialogue, schema: Schema | None = None) -> list[Fact]:
    """One `Fact` for each value that a turn sets or changes, in order.

    Where two slots have equal values ("2 people for 2 nights"), nearby words that also stand in a slot's name or
    description decide, and then the order.
    """
    facts = [
        Fact(slot, values, turn)
        for turn, changed in enumerate(dialogue.changes())
        for slot, values in changed.items()
        if values
    ]
    groups: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        groups[normalize(fact.values[0])].append(fact)
    for key, spans in _mentions(dialogue, groups).items():
        _attribute(dialogue, groups[key], spans, schema or Schema())
    return facts


def _mentions(dialogue: Dialogue, groups: dict[str, list[Fact]]) -> dict[str, list[Span]]:
    """The longest value wins where two overlap, so "north" is not found in "North Star Cafe"."""
    spellings = {(value, key) for key, facts in groups.items() for fact in facts for value in fact.values}
    texts = Texts([text for turn in dialogue.turns for text in (turn.system, turn.user)])
    hits = {(at, start - end, start, end, key) for value, key in spellings for at, start, end in texts.find(value)}
    mentions: dict[str, list[Span]] = defaultdict(list)
    kept: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for at, _, start, end, key in sorted(hits):
        if all(end <= a or b <= start or (a, b) == (start, end) for a, b in kept[at]):
            kept[at].append((start, end))
            mentions[key].append(Span(at // 2, SPEAKERS[at % 2], start, end))
    return {key: sorted(spans) for key, spans in mentions.items()}


def _attribute(dialogue: Dialogue, facts: list[Fact], spans: list[Span], schema: Schema) -> None:
    """Share out the mentions of one value among the facts that have it."""
    slots = {fact.slot for fact in facts}
    near = {span: _neighbours(dialogue, span) if len(slots) > 1 else [] for span in spans}
    cues = {slot: f"{name_of(slot)} {schema[slot].description or '' if slot in schema else ''}" for slot in slots}

    def claimants(span: Span) -> set[str]:
        for word in near[span]:
            if named := {slot for slot, cue in cues.items() if word in cue.casefold()}:
                return named
        return slots

    owners = {span: claimants(span) for span in spans}
    setters: dict[Span, list[Fact]] = {}
    turns = [span.turn for span in spans]
    for fact in facts:
        if end := bisect_right(turns, fact.turn):
            fact.source = max(
                spans[bisect_left(turns, turns[end - 1]) : end],
                key=lambda s: (fact.slot in owners[s], s.speaker, s not in setters, -len(owners[s]), -s.start),
            )
            setters.setdefault(fact.source, []).append(fact)
    by_slot = [[fact for fact in facts if fact.slot == slot] for slot in slots]
    for span in spans:
        around = [fact for own in by_slot for fact in _around(own, span.turn)]
        alike = [f for f in around if f.source and near[span] and near[f.source][:1] == near[span][:1]]
        for fact in setters.get(span) or alike or [fact for fact in around if fact.slot in owners[span]]:
            fact.spans.append(span)


def _around(facts: list[Fact], turn: int) -> list[Fact]:
    at = bisect_right(facts, turn, key=lambda fact: fact.turn)
    return facts[max(at - _REACH, 0) : at + _REACH]


def _neighbours(dialogue: Dialogue, span: Span) -> list[str]:
    """Stems of the telling words around a mention: the next one first, then the three before it."""
    text = span.utterance(dialogue)
    after = re.findall(r"^[ -]([^\W\d]+)", text[span.end :].casefold())
    before = re.split(r"\d[ -]\w+", text[: span.start].casefold())[-1]  # a word after a number belongs to that number
    words = [*after, *re.findall(r"[^\W\d]+", before)[:-4:-1]]
    return [word.removesuffix("s")[:5] for word in words if len(word) > 2 and word not in _FILLERS]
