"""Labelled dialogues as queries with their answers, and the batches that training draws from them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from random import Random
from typing import NamedTuple

from fewturn.dialogues.align import SlotUpdate, align, find
from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.model import DONTCARE, Dialogue
from fewturn.dialogues.normalize import BOOLEANS, is_implicit, join_items, normalize, split_items
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.generative.answers import ANY, SAID_BEFORE, WITHDRAWN
from fewturn.tracker.generative.queries import RECALL_WINDOW, Query, topic_of, window
from fewturn.tracker.generative.topics import Topics

_OFF_TOPIC = 0.2
_IMPLIED = ("categorical", "boolean", "number", "time", "day")
"""The types whose values are taught even where they are not quoted."""


class QueryExample(NamedTuple):
    query: Query
    answer: str
    """Empty for "no change"."""
    weight: float = 1


def topic_examples(dialogue: Dialogue, topics: Topics, size: int) -> Iterator[QueryExample]:
    """What each turn is about. Turns that name a value count most, since only there can the answer do harm."""
    labels = topics.label(dialogue, (size + 1) // 2)
    for index, (topic, changed) in enumerate(zip(labels, dialogue.changes(), strict=True)):
        if topic is not None and index >= dialogue.context_turns:
            weight = 2.5 if changed else 1 if topic == topics.word else 2
            yield QueryExample(Query(topic_of(topics.domain), window(dialogue.turns, index, size)), topic, weight)


def slot_examples(
    dialogue: Dialogue, schema: Schema, topics: Topics, offered: Collection[str], size: int
) -> Iterator[QueryExample]:
    """What each turn does to each slot. Turns about other things count little, since few of them are ever asked.

    The model does not see the state, so it cannot tell an offer that is taken from one that was taken before. For the
    `offered` slots, both are answered with the value.
    """
    labels = topics.label(dialogue, len(dialogue.turns))
    updates = {(update.turn, update.slot): update for update in align(dialogue, schema)}
    for index, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        shown = window(dialogue.turns, index, size)
        for name, slot in schema.items() if index >= dialogue.context_turns else ():
            query, update, held = Query(name, shown), updates.get((index, name)), (turn.state or {}).get(name, ())
            if name in changed and (update is None or _set_to_none(dialogue, update, slot)):
                yield QueryExample(query, WITHDRAWN)
            elif update is None:
                if name in offered and (echoes := [span for value in held for span in find(value, turn.system)]):
                    yield QueryExample(query, _answer(held[0], slot, turn.system[slice(*echoes[0])]), 0.5)
                elif not any(find(value, turn.user) for value in held):  # to answer it again would change nothing
                    alike = any(schema[other].type == slot.type for other in changed if other in schema)
                    weight = _OFF_TOPIC if labels[index] in topics.others else 4 if alike else 1.5 if changed else 1
                    yield QueryExample(query, "", weight)
            elif slot.many and not is_implicit(held[0]):
                if added := _added(dialogue, update, slot):
                    yield QueryExample(query, added)
            elif update.source is None:
                if slot.type in _IMPLIED or is_implicit(held[0]):
                    yield QueryExample(query, _answer(held[0], slot, None))
            elif 2 * (index - update.source.turn) + (update.source.speaker == "system") < size:
                yield QueryExample(query, _answer(held[0], slot, update.source.text(dialogue)))
            else:
                yield QueryExample(query, SAID_BEFORE)
                recall = Query(name, window(dialogue.turns, index, RECALL_WINDOW))
                yield QueryExample(recall, _answer(held[0], slot, update.source.text(dialogue)), 0.5)


def _added(dialogue: Dialogue, update: SlotUpdate, slot: Slot) -> str:
    """The items that a turn adds to a list. The model does not see the state, so it cannot give the whole."""
    before = (dialogue.turns[update.turn - 1].state or {}).get(update.slot, ("",)) if update.turn else ("",)
    held, turn = set(map(normalize, split_items(before[0]))), dialogue.turns[update.turn]
    new = (item for item in split_items(update.values[0]) if normalize(item) not in held)
    return join_items(item for item in new if slot.type in _IMPLIED or find(item, f"{turn.system} {turn.user}"))


def _set_to_none(dialogue: Dialogue, update: SlotUpdate, slot: Slot) -> bool:
    """Whether a value gives way to "none", which outside a closed set is a way to write that the slot is absent."""
    before = (dialogue.turns[update.turn - 1].state or {}).get(update.slot, ()) if update.turn else ()
    return slot.type != "categorical" and not normalize(update.values[0]) and any(map(normalize, before))


def _answer(value: str, slot: Slot, written: str | None) -> str:
    """What the model should write: a member of the closed set, or else a copy of the dialogue's words."""
    if normalize(value) == DONTCARE:
        return ANY
    if is_yes_no(slot) and normalize(value) in BOOLEANS:
        return "yes" if BOOLEANS[normalize(value)] else "no"
    if written is None or slot.type in ("categorical", "number"):
        return value
    return written[: len(value)] if written.casefold().startswith(value.casefold()) else written


def draw(examples: Sequence[QueryExample], count: int, positive: float, rng: Random) -> list[QueryExample]:
    """A `positive` share has a value, and the slots are spread more evenly than the data has them."""
    if not examples:
        return []
    totals: dict[tuple[bool, str], float] = defaultdict(float)
    for example in examples:
        totals[bool(example.answer), example.query.slot] += example.weight
    sides = {side: sum(total**0.5 for key, total in totals.items() if key[0] == side) for side in (False, True)}
    scales = {key: (positive if key[0] else 1 - positive) / total**0.5 / sides[key[0]] for key, total in totals.items()}
    return rng.choices(examples, [e.weight * scales[bool(e.answer), e.query.slot] for e in examples], k=count)
