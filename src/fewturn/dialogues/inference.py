"""Completing a schema from the dialogues at hand."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import permutations

from fewturn.dialogues.model import DONTCARE, Dialogue, domain_of, name_of
from fewturn.dialogues.normalize import BOOLEANS, is_day, is_number, is_time, normalize, split_items
from fewturn.dialogues.schema import Schema, Slot, SlotType, bounded_type
from fewturn.dialogues.spellings.contacts import phone_readings
from fewturn.dialogues.spellings.types import readings_of

_LONGEST_ITEM = 5
"""In words."""
_SIGNS: dict[SlotType, str] = {
    "email": "@",
    "date": r"\b(?!\d)\w{3}|\d([/.-])\d+\1\d",
    "duration": r"second|min|hour|day|night|week|month|year",
    "money": r"[$£€₹]|dollar|buck|euro|quid|rupee|usd|gbp",
}


def seen_values(dialogues: Iterable[Dialogue]) -> dict[str, list[str]]:
    """Each slot's distinct values in order of appearance, without dontcare."""
    seen: dict[str, dict[str, str]] = defaultdict(dict)
    for dialogue in dialogues:
        for changed in dialogue.changes():
            for slot, values in changed.items():
                known = seen[slot]
                if values and (key := normalize(values[0])) not in (DONTCARE, ""):
                    known.setdefault(key, values[0])
    return {slot: list(known.values()) for slot, known in seen.items()}


def infer_schema(dialogues: Sequence[Dialogue], declared: Schema | None = None) -> Schema:
    """`declared` plus the slots of the states, each with a type, a description and a question.

    No value from the dialogues enters the result: five dialogues cannot show that a set is closed, and the schema is
    stored in adapters. The only closed sets that inference adds are yes/no and true/false.
    """
    declared = declared or Schema()
    seen = seen_values(dialogues)
    slots = {name: _complete(name, declared.get(name, Slot()), seen.get(name, [])) for name in (*declared, *seen)}
    times = [name for name, slot in slots.items() if slot.type == "time"]
    for first, second in permutations(times, 2):
        undeclared = not (declared.get(first, Slot()).before or declared.get(second, Slot()).before)
        if undeclared and domain_of(first) == domain_of(second) and _always_earlier(dialogues, first, second):
            slots[first] = slots[first].model_copy(update={"before": (*slots[first].before, name_of(second))})
    return Schema(slots)


def words_of(name: str) -> str:
    """A slot's or domain's name as plain words: `numberOf_seats` gives "number of seats", `Buses_1` gives "buses"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", re.sub(r"(?<=.)_\d+$", "", name))
    return " ".join(spaced.lower().split()) or name


def is_yes_no(slot: Slot) -> bool:
    closed = slot.type == "categorical" and bool(slot.values)
    return slot.type == "boolean" or (closed and all(normalize(value) in BOOLEANS for value in slot.values))


def _complete(name: str, slot: Slot, seen: list[str]) -> Slot:
    many = slot.many if "many" in slot.model_fields_set else _are_lists(seen)
    evidence = [*slot.values, *(item for value in seen for item in (split_items(value) if many else [value]))]
    kind = slot.type or ("categorical" if slot.synonyms else bounded_type(slot)) or _type_of(name, evidence)
    values = slot.values
    agreeing = evidence and all(normalize(value) in BOOLEANS for value in evidence)
    if kind == "boolean" or (kind == "categorical" and not values and agreeing):
        values = ("True", "False") if evidence and normalize(evidence[0]) in ("true", "false") else ("yes", "no")
    slot = slot.model_copy(update={"type": kind, "values": values, "many": many})
    description = slot.description or words_of(name_of(name))
    domain, phrase = words_of(domain_of(name)), description[:1].lower() + description[1:].rstrip(".?")
    if is_yes_no(slot):
        question = f"Does the user say yes or no to this: {phrase}?"
    else:
        topic = "" if domain in phrase.lower() else f" for the {domain}"
        question = f"What is the {phrase.removeprefix('the ')}{topic}?"
    return slot.model_copy(update={"description": description, "questions": slot.questions or (question,)})


def _are_lists(values: list[str]) -> bool:
    """Whether semicolons part short items, and not the clauses of free text."""
    items = [item for value in values if "; " in value for item in split_items(value)]
    return bool(items) and all(len(item.split()) <= _LONGEST_ITEM for item in items)


def _type_of(name: str, values: list[str]) -> SlotType:
    if not values:
        return "open"
    if all(normalize(value) in BOOLEANS for value in values):
        return "categorical"
    if sum(map(is_time, values)) >= 0.75 * len(values):  # "half past six" is a time that `is_time` cannot place
        return "time"
    if all(map(phone_readings, values)) and re.search(r"phone|mobile|\b(tel|cell|fax)\b", words_of(name_of(name))):
        return "phone"
    if all(map(is_number, values)):
        return "number"
    if all(map(is_day, values)):
        return "day"
    return next((kind for kind, sign in _SIGNS.items() if _are(kind, sign, values)), "open")


def _are(kind: str, sign: str, values: list[str]) -> bool:
    """Whether all the values can be of the type, and two of them can hardly be anything else."""
    sure = 0
    for value in values:
        if (readings := readings_of(kind, value, date.today())) is None:
            return False
        sure += bool(readings and re.search(sign, value, re.IGNORECASE))
    return sure >= (1 if kind == "email" else 2)


def _always_earlier(dialogues: Sequence[Dialogue], first: str, second: str) -> bool:
    states = [turn.state for dialogue in dialogues for turn in dialogue.turns[-1:] if turn.state]
    pairs = [(state[first][0], state[second][0]) for state in states if first in state and second in state]
    order = [normalize(a) < normalize(b) for a, b in pairs if is_time(a) and is_time(b)]
    return bool(order) and all(order)
