"""The turns that can be altered, and what their text says of each value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fewturn.dialogues.align import SlotUpdate, align, find
from fewturn.dialogues.mentions import Range
from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.schema import Schema

_SENTENCE = re.compile(r"\S.*?(?:[.?!](?= )|$)")


@dataclass(frozen=True)
class Site:
    """Turn number `index` of a dialogue."""

    dialogue: Dialogue
    index: int
    updates: dict[str, SlotUpdate]
    """The values that the turn sets."""
    mentions: dict[str, list[Range]]
    """Where the user says a value of each slot, be it new or repeated."""

    @property
    def turn(self) -> Turn:
        return self.dialogue.turns[self.index]

    @property
    def history(self) -> tuple[tuple[str, str], ...]:
        return tuple((turn.system, turn.user) for turn in self.dialogue.turns[: self.index])

    @property
    def before(self) -> State:
        return (self.dialogue.turns[self.index - 1].state or {}) if self.index else {}

    @property
    def held(self) -> State:
        """The earlier values, with any spellings that this turn's labels add to them."""
        kept = {slot: values for slot, values in (self.turn.state or {}).items() if slot not in self.updates}
        return {slot: (*values, *kept.get(slot, ())) for slot, values in self.before.items()}

    def said(self, slot: str) -> list[Range]:
        """Where the user says the slot's new value."""
        spans = self.updates[slot].spans
        return [(span.start, span.end) for span in spans if (span.turn, span.speaker) == (self.index, "user")]

    def is_protected(self, slot: str) -> bool:
        """Whether the system has just said the slot's new value, so that the reply cannot do without it."""
        return any(find(value, self.turn.system) for value in self.updates[slot].values)

    def is_foretold(self, slot: str) -> bool:
        """Whether an earlier turn said the slot's new value. The history may then hold it, whatever this turn says."""
        return any(span.turn < self.index for span in self.updates[slot].spans)


def turns_of(dialogue: Dialogue, schema: Schema) -> list[Site]:
    sites = [Site(dialogue, index, {}, {}) for index in range(len(dialogue.turns))]
    for update in align(dialogue, schema):
        sites[update.turn].updates[update.slot] = update
        for span in update.spans:
            if span.speaker == "user":
                sites[span.turn].mentions.setdefault(update.slot, []).append((span.start, span.end))
    return sites


def sites_of(dialogue: Dialogue, schema: Schema) -> list[Site]:
    """The turns, other than context, in which the user speaks and a value is set."""
    own = turns_of(dialogue, schema)[dialogue.context_turns :]
    return [site for site in own if site.updates and site.turn.user.strip()]


def sentences_in(text: str, whole: Iterable[Range] = ()) -> list[Range]:
    """None ends inside one of the `whole` places, as it would in "Dr. Lind"."""
    for start, end in whole:
        text = text[:start] + "X" * (end - start) + text[end:]
    return [sentence.span() for sentence in _SENTENCE.finditer(text)]


def overlap(one: Range, other: Range) -> bool:
    return one[0] < other[1] and other[0] < one[1]
