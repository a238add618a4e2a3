"""The turns that can be altered, and what their text says of each value."""

from collections.abc import Mapping
from dataclasses import dataclass

from fewturn.dialogues.align import Fact, align, find
from fewturn.dialogues.mentions import Range
from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.schema import Schema


@dataclass(frozen=True)
class Site:
    """Turn number `index` of a dialogue."""

    dialogue: Dialogue
    index: int
    facts: dict[str, Fact]
    """The values that the turn sets."""
    mentions: dict[str, list[Range]]
    """Where the user says a value of each slot, be it new or repeated."""

    @property
    def turn(self) -> Turn:
        return self.dialogue.turns[self.index]

    @property
    def before(self) -> State:
        return (self.dialogue.turns[self.index - 1].state or {}) if self.index else {}

    def said(self, slot: str) -> list[Range]:
        """Where the user says the slot's new value."""
        spans = self.facts[slot].spans
        return [(span.start, span.end) for span in spans if (span.turn, span.speaker) == (self.index, "user")]

    def is_protected(self, slot: str) -> bool:
        """Whether the system has just said the slot's new value, so that the reply cannot do without it."""
        return any(find(value, self.turn.system) for value in self.facts[slot].values)

    def is_foretold(self, slot: str) -> bool:
        """Whether an earlier turn said the slot's new value. The history may then hold it, whatever this turn says."""
        return any(span.turn < self.index for span in self.facts[slot].spans)


def turns_of(dialogue: Dialogue, schema: Schema) -> list[Site]:
    sites = [Site(dialogue, index, {}, {}) for index in range(len(dialogue.turns))]
    for fact in align(dialogue, schema):
        sites[fact.turn].facts[fact.slot] = fact
        for span in fact.spans:
            if span.speaker == "user":
                sites[span.turn].mentions.setdefault(fact.slot, []).append((span.start, span.end))
    return sites


def sites_of(dialogue: Dialogue, schema: Schema) -> list[Site]:
    """The turns, other than context, in which the user speaks and a value is set."""
    own = turns_of(dialogue, schema)[dialogue.context_turns :]
    return [site for site in own if site.facts and site.turn.user.strip()]


def splice(text: str, pieces: Mapping[Range, str]) -> tuple[str, dict[Range, Range]]:
    """`text` with all of `pieces` put in at once, and where each of them now stands."""
    made, at, moved = "", 0, {}
    for (start, end), piece in sorted(pieces.items()):
        made += text[at:start]
        moved[start, end] = (len(made), len(made) + len(piece))
        made, at = made + piece, end
    return made + text[at:], moved


def overlap(one: Range, other: Range) -> bool:
    return one[0] < other[1] and other[0] < one[1]
