"""Goals and slots as the models read them."""

from typing import NamedTuple

from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.schema import Schema

from .filters import feature_words
from .goals import Goal

_SYSTEM_WORDS = 32
"""Of a long system utterance the models read the end, where its question is."""
_DESCRIPTION_WORDS = 14


class SlotText(NamedTuple):
    slot: str
    name: str
    description: str
    type: str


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
    slots: tuple[SlotText, ...]


def slot_text(slot: str, schema: Schema) -> SlotText:
    name = words_of(name_of(slot))
    description = " ".join((schema[slot].description or name).lower().rstrip(".?").split()[:_DESCRIPTION_WORDS])
    return SlotText(slot, name, description, schema[slot].type or "open")


def request_for(goal: Goal, schema: Schema) -> GeneratorInput:
    lines: dict[str, list[str]] = {}
    values = {slot: "yes" if is_yes_no(schema[slot]) else value for slot, value in goal.values.items()}
    for slot, value in values.items():
        _, name, description, _ = slot_text(slot, schema)
        named = name if description == name else f"{name}, {description}"
        lines.setdefault(words_of(domain_of(slot)), []).append(f"{named} = {value}")
    text = " ".join(f"Goal for {domain}: {' | '.join(parts)}" for domain, parts in lines.items())
    needs: list[tuple[str, ...]] = []
    for slot in (slot for slot in values if slot not in goal.accepted):
        needs += feature_words(slot, schema[slot]) if is_yes_no(schema[slot]) else [(values[slot],)]
    return GeneratorInput(_ending(goal.system), text, tuple(lines), (*needs, *goal.topics), tuple(values.values()))


def case_for(system: str, user: str, schema: Schema) -> Case:
    return Case(_ending(system), user, tuple(slot_text(slot, schema) for slot in schema))


def _ending(text: str) -> str:
    return " ".join(text.split()[-_SYSTEM_WORDS:])
