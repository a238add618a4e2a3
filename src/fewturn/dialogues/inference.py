"""Completing a schema from the dialogues at hand."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

from fewturn.dialogues.model import DONTCARE, Dialogue, domain_of, name_of
from fewturn.dialogues.normalize import BOOLEANS, is_day, is_number, is_time, normalize
from fewturn.dialogues.schema import Schema, Slot, SlotType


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
    evidence = [*slot.values, *seen]
    kind = slot.type or _type_of(evidence)
    values = slot.values
    if kind == "categorical" and not values and evidence and all(normalize(v) in BOOLEANS for v in evidence):
        values = ("True", "False") if normalize(evidence[0]) in ("true", "false") else ("yes", "no")
    slot = slot.model_copy(update={"type": kind, "values": values})
    description = slot.description or words_of(name_of(name))
    domain, phrase = words_of(domain_of(name)), description[:1].lower() + description[1:].rstrip(".?")
    if is_yes_no(slot):
        question = f"Does the user say yes or no to this: {phrase}?"
    else:
        topic = "" if domain in phrase.lower() else f" for the {domain}"
        question = f"What is the {phrase.removeprefix('the ')}{topic}?"
    return slot.model_copy(update={"description": description, "questions": slot.questions or (question,)})


def _type_of(values: list[str]) -> SlotType:
    if not values:
        return "open"
    if all(normalize(value) in BOOLEANS for value in values):
        return "categorical"
    if sum(map(is_time, values)) >= 0.75 * len(values):  # "half past six" is a time that `is_time` cannot place
        return "time"
    if all(map(is_number, values)):
        return "number"
    return "day" if all(map(is_day, values)) else "open"


def _always_earlier(dialogues: Sequence[Dialogue], first: str, second: str) -> bool:
    states = [turn.state for dialogue in dialogues for turn in dialogue.turns[-1:] if turn.state]
    pairs = [(state[first][0], state[second][0]) for state in states if first in state and second in state]
    order = [normalize(a) < normalize(b) for a, b in pairs if is_time(a) and is_time(b)]
    return bool(order) and all(order)
