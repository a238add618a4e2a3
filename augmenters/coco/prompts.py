"""Goals and slots as the models read them."""

import json
from typing import NamedTuple

from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.schema import Schema

from .filters import feature_words
from .goals import Goal

_SYSTEM_WORDS = 32
"""Of a long system utterance the generator reads the end, where its question is."""
_DESCRIPTION_WORDS = 14


class GeneratorInput(NamedTuple):
    """All that the generator sees."""

    system: str
    goal: str
    domains: tuple[str, ...]
    needs: tuple[tuple[str, ...], ...]
    """Groups of words, of each of which one must be written."""
    values: tuple[str, ...]


class Case(NamedTuple):
    """All that the classifier sees."""

    system: str
    user: str
    schema: str
    """As JSON."""
    history: tuple[tuple[str, str], ...] = ()


def request_for(goal: Goal, schema: Schema) -> GeneratorInput:
    lines: dict[str, list[str]] = {}
    values = {slot: "yes" if is_yes_no(schema[slot]) else value for slot, value in goal.values.items()}
    for slot, value in values.items():
        name, description = slot_words(slot, schema)
        named = name if description == name else f"{name}, {description}"
        lines.setdefault(words_of(domain_of(slot)), []).append(f"{named} = {value}")
    text = " ".join(f"Goal for {domain}: {' | '.join(parts)}" for domain, parts in lines.items())
    needs: list[tuple[str, ...]] = []
    for slot in (slot for slot in values if slot not in goal.accepted):
        needs += feature_words(slot, schema[slot]) if is_yes_no(schema[slot]) else [(values[slot],)]
    needs += [cue.words for cue in goal.cues.values() if cue.words and not cue.own_leads]
    return GeneratorInput(ending(goal.system), text, tuple(lines), (*needs, *goal.topics), tuple(values.values()))


def case_for(system: str, user: str, schema: Schema, history: tuple[tuple[str, str], ...] = ()) -> Case:
    return Case(system, user, json.dumps(schema.to_dict()), history)


def slot_words(slot: str, schema: Schema) -> tuple[str, str]:
    """Its name and its description."""
    name = words_of(name_of(slot))
    return name, " ".join((schema[slot].description or name).lower().rstrip(".?").split()[:_DESCRIPTION_WORDS])


def ending(system: str) -> str:
    return " ".join(system.split()[-_SYSTEM_WORDS:])
