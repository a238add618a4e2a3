"""A tracked state, with all that a bot needs to choose its next question."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from fewturn.dialogues.align import Span
from fewturn.dialogues.model import DONTCARE, Turn
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.updates import SURE, Held, Update, texts
from fewturn.values import Reading, read_value


class TrackedState(dict[str, str]):
    """From slot to value. It is a copy, so changing it leaves the conversation as it is."""

    typed: dict[str, Any]
    """Python values. Dontcare has none, and nor have words with several readings."""
    missing: list[str]
    """The required slots that are neither set nor declined, in the schema's order."""
    declined: list[str]
    """The slots that the user could not or would not answer."""
    unsure: list[str]
    """The set slots to confirm: those of low confidence, or with more than one reading."""
    confidence: dict[str, float]
    """For each slot, the chance that its value is right. 1 after a correction."""
    source: dict[str, Span | None]
    """Where each value, or a list's last item, was said. None for one that is not quoted, such as yes and dontcare."""

    @classmethod
    def of(cls, held: Held, schema: Schema, turns: Sequence[Turn], now: datetime) -> "TrackedState":
        state = cls(texts(held))
        state.confidence = {name: min(item.confidence for item in held[name]) for name in state}
        state.source = {name: held[name][-1].source for name in state}
        state.declined = [name for name in schema if name in held and name not in state]
        state.missing = [name for name, slot in schema.items() if slot.required and name not in held]
        state.typed, unread = {}, set()
        for name in state:
            if state[name] == DONTCARE and DONTCARE not in schema[name].values:
                continue
            readings = [_reading(item, schema[name], turns, now) for item in held[name]]
            typed = [reading.typed for reading in readings if reading and not reading.ambiguous]
            if len(typed) < len(readings):
                unread.add(name)
            else:
                state.typed[name] = typed if schema[name].many else typed[0]
        state.unsure = [name for name in schema if name in unread or state.confidence.get(name, 1) < SURE]
        return state


def _reading(update: Update, slot: Slot, turns: Sequence[Turn], now: datetime) -> Reading | None:
    words, source = update.words or update.value, update.source
    if source:
        turn = turns[source.turn]
        text, asked = (turn.user, turn.system) if source.speaker == "user" else (turn.system, "")
        if text[source.start : source.end] == words:
            return read_value(
                slot,
                words,
                before=text[: source.start],
                after=text[source.end :],
                asked=asked,
                name=update.slot,
                now=now,
            )
    return read_value(slot, words, name=update.slot, now=now)
