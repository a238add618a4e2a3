"""Labelled dialogues as queries with their answers, and the batches that training draws from them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from fewturn.dialogues.align import Fact, align
from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.model import DONTCARE, Dialogue, domain_of
from fewturn.dialogues.normalize import BOOLEANS, is_implicit, normalize
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.answers import ANY, SAID_BEFORE, WITHDRAWN
from fewturn.tracker.queries import RECALL_WINDOW, Query, window

RESTATE = int(os.environ.get("RESTATE", 1))


class Example(NamedTuple):
    query: Query
    answer: str
    """Empty for "no change"."""
    weight: float = 1


def examples_of(dialogue: Dialogue, schema: Schema, size: int) -> Iterator[Example]:
    """For each turn and slot, the slot's value if the last `size` utterances say it."""
    facts = {(fact.turn, fact.slot): fact for fact in align(dialogue, schema)}
    slots = {name: slot for name, slot in schema.items() if dialogue.involves(domain_of(name))}
    latest: dict[str, Fact | None] = {}
    for index, changed in enumerate(dialogue.changes()):
        latest |= {name: facts.get((index, name)) for name in changed}
        shown = window(dialogue.turns, index, size)
        first = 2 * index + 2 - size  # counting utterances, two to a turn
        for name, slot in slots.items():
            query, fact = Query(name, shown), latest.get(name)
            if fact is None:
                yield Example(query, WITHDRAWN) if name in changed else Example(query, "", 2 if changed else 1)
                continue
            visible = [s for s in fact.spans if first <= 2 * s.turn + (s.speaker == "user") and s.turn <= index]
            if name in changed and fact.source and not visible:
                yield Example(query, SAID_BEFORE)
                yield Example(
                    Query(name, window(dialogue.turns, index, RECALL_WINDOW)),
                    _answer(fact, slot, fact.source.text(dialogue)),
                    0.5,
                )
            elif name in changed:
                if visible or slot.type != "open" or is_implicit(fact.values[0]):
                    yield Example(query, _answer(fact, slot, visible[-1].text(dialogue) if visible else None))
            elif visible or 2 * fact.turn + 1 >= first:
                if RESTATE == 1 and visible:
                    yield Example(query, _answer(fact, slot, visible[-1].text(dialogue)), 0.3)
                elif RESTATE == 0:
                    yield Example(query, "")
            else:
                yield Example(query, "", 2 if changed else 1)


def _answer(fact: Fact, slot: Slot, written: str | None) -> str:
    """What the model should write: a member of the closed set, or else a copy of the dialogue's words."""
    value = fact.values[0]
    if normalize(value) == DONTCARE:
        return ANY
    if is_yes_no(slot) and normalize(value) in BOOLEANS:
        return "yes" if BOOLEANS[normalize(value)] else "no"
    if written is None or slot.type in ("categorical", "number"):
        return value
    return written[: len(value)] if written.casefold().startswith(value.casefold()) else written


def draw(examples: Sequence[Example], count: int, rng: Random, positive: float = 0.35) -> list[Example]:
    """A `positive` share has a value, and the slots are spread more evenly than the data has them."""
    totals: dict[tuple[bool, str], float] = defaultdict(float)
    for example in examples:
        totals[bool(example.answer), example.query.slot] += example.weight
    sides = {side: sum(total**0.5 for key, total in totals.items() if key[0] == side) for side in (False, True)}
    scales = {key: (positive if key[0] else 1 - positive) / total**0.5 / sides[key[0]] for key, total in totals.items()}
    return rng.choices(examples, [e.weight * scales[bool(e.answer), e.query.slot] for e in examples], k=count)
