"""Random changes to a training dialogue and its schema, so that a base learns to read schemas and not to know them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.schema import Schema, Slot

_VAGUE_TITLES = ("", "", "form", "request", "main", "default", "chat", "bot", "intake", "details", "data")
_SHORT_SCHEMAS = 0.3
"""Users often ask for fewer slots than any domain of the corpora has."""


def varied_schema(
    own: Sequence[Schema], stranger: Schema | None, most_slots: int, rng: Random
) -> tuple[Schema, dict[str, str]]:
    """Some slots of the dialogue's `own` domains and of one that it is not about, with other words for some names.

    All are cut down alike. A base can count a domain's slots, and would take any difference as a sign to ignore it.
    """
    domains = [*own, stranger] if stranger else own
    kept = [item for domain in rng.sample(domains, len(domains)) for item in _some_slots(domain, rng)][:most_slots]
    bare = rng.random() < 0.15  # as with no schema file
    schema = Schema({name: _varied_slot(slot, bare, rng) for name, slot in kept})
    titles = {name: "" for name, slot in schema.items() if slot.description and rng.random() < 0.08}
    if len(own) == 1 and not stranger and rng.random() < 0.12:
        titles[schema.domains[0]] = rng.choice(_VAGUE_TITLES)
    return schema, titles


def _some_slots(domain: Schema, rng: Random) -> list[tuple[str, Slot]]:
    slots = rng.sample(list(domain.items()), len(domain))
    if rng.random() < _SHORT_SCHEMAS:
        return slots[: rng.randint(1, 4)]
    return [item for item in slots if rng.random() > 0.07] or slots


def _varied_slot(slot: Slot, bare: bool, rng: Random) -> Slot:
    change: dict[str, Any] = {"description": rng.choice([slot.description, *slot.questions])}
    if bare or rng.random() < 0.08:
        change["description"] = None
    if slot.type == "categorical" and not is_yes_no(slot):
        change["values"] = tuple(rng.sample(slot.values, len(slot.values)))
        if rng.random() < 0.5:
            change["synonyms"] = {}
        if rng.random() < (0.6 if bare else 0.03):
            change["type"] = "number" if all(value.isdigit() for value in slot.values) else "open"
    elif not is_yes_no(slot) and rng.random() < (0.4 if bare else 0.08):
        change["type"] = "open"
    return slot.model_copy(update=change)


def varied_text(dialogue: Dialogue, rng: Random) -> Dialogue:
    """Some users type without capitals or full stops, and a few in capitals."""
    lower, unstopped, shouted = rng.random() < 0.2, rng.random() < 0.25, rng.random() < 0.01

    def typed(turn: Turn) -> Turn:
        text = turn.user.upper() if shouted else turn.user.lower() if lower else turn.user
        return replace(turn, user=re.sub(r"(?<=\w\w)[.?!]+$", "", text) if unstopped else text)

    return replace(dialogue, turns=[typed(turn) for turn in dialogue.turns])
