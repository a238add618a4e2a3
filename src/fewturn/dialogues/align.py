"""The one aligner: where in a dialogue each value of its states is said."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fewturn.dialogues.mentions import find
from fewturn.dialogues.model import Dialogue, Values, name_of
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Schema

__all__ = ["SPEAKERS", "Fact", "Span", "Speaker", "align", "find"]

Speaker = Literal["system", "user"]
SPEAKERS: tuple[Speaker, Speaker] = ("system", "user")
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
    mentions: dict[str, list[Span]] = defaultdict(list)
    for index, turn in enumerate(dialogue.turns):
        for speaker, text in zip(SPEAKERS, (turn.system, turn.user), strict=True):
            hits = {(start - end, start, end, key) for value, key in spellings for start, end in find(value, text)}
            kept: list[tuple[int, int]] = []
            for _, start, end, key in sorted(hits):
                if all(end <= a or b <= start or (a, b) == (start, end) for a, b in kept):
                    kept.append((start, end))
                    mentions[key].append(Span(index, speaker, start, end))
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
    taken: set[Span] = set()
    for fact in facts:
        fact.source = max(
            (span for span in spans if span.turn <= fact.turn),
            key=lambda s: (s.turn, fact.slot in owners[s], s.speaker, s not in taken, -len(owners[s]), -s.start),
            default=None,
        )
        if fact.source:
            taken.add(fact.source)
    for span in spans:
        setters = [fact for fact in facts if fact.source == span]
        alike = [f for f in facts if f.source and near[span] and near[f.source][:1] == near[span][:1]]
        for fact in setters or alike or [fact for fact in facts if fact.slot in owners[span]]:
            fact.spans.append(span)


def _neighbours(dialogue: Dialogue, span: Span) -> list[str]:
    """Stems of the telling words around a mention: the next one first, then the three before it."""
    text = span.utterance(dialogue)
    after = re.findall(r"^[ -]([^\W\d]+)", text[span.end :].casefold())
    before = re.split(r"\d[ -]\w+", text[: span.start].casefold())[-1]  # a word after a number belongs to that number
    words = [*after, *re.findall(r"[^\W\d]+", before)[:-4:-1]]
    return [word.removesuffix("s")[:5] for word in words if len(word) > 2 and word not in _FILLERS]
