"""Labelling what comprehension rows leave out.

They ask only about some final values. A chunk that kept an unasked "Monday" as plain text would contradict the
label of any dialogue that it joined, and the values that users gave up would be lost as examples of mind changes.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fewturn.augmentation.sampler import ValueSampler
from fewturn.dialogues.align import Span, align, find
from fewturn.dialogues.model import Dialogue, State, Turn, domain_of
from fewturn.dialogues.normalize import WEEKDAYS, is_number, is_time, normalize

_DENIAL = re.compile(r"(\bnot|n't( want)?|\bor)( an?| the)? $", re.IGNORECASE)
_WORD = re.compile(r"[\w:]+")


def complete(dialogues: Sequence[Dialogue], pool: ValueSampler) -> list[Dialogue]:
    """Gives a slot a value from the turn in which the user names exactly one, until its own label starts."""
    updates = [align(dialogue, pool.schema) for dialogue in dialogues]
    surroundings: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for dialogue, own in zip(dialogues, updates, strict=True):
        for update in own:
            spans = [update.source] if update.source and is_number(update.values[0]) else update.spans
            surroundings[update.slot] |= {_around(span.utterance(dialogue), span.start, span.end) for span in spans}
    completed = []
    for dialogue, own in zip(dialogues, updates, strict=True):
        # A number may be labelled at a later mention only, so the earlier ones are free to be found here.
        claimed = [span for update in own for span in update.spans if span.turn >= update.turn]
        added: State = {}
        turns = []
        for number, turn in enumerate(dialogue.turns):
            taken = [span for span in claimed if span[:2] == (number, "user")]
            for slot in surroundings:
                values = _named(slot, turn.user, taken, surroundings, pool)
                if len(values) == 1 and slot not in (turn.state or {}):
                    added[slot] = (values[0],)
            turns.append(Turn(turn.system, turn.user, added | (turn.state or {})))
        completed.append(replace(dialogue, turns=turns))
    return completed


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    """The words that touch a mention, without a plural ending."""
    before, after = re.search(r"(\w+) $", text[:start]), re.match(r" (\w+)", text[end:])
    return before[1].lower().removesuffix("s") if before else "", after[1].lower().removesuffix("s") if after else ""


def _named(
    slot: str, text: str, taken: list[Span], surroundings: dict[str, set[tuple[str, str]]], pool: ValueSampler
) -> list[str]:
    """The values of `slot` in `text`: a known one, or a word that stands where the slot's values stood."""
    kind, own = pool.schema[slot].type, surroundings[slot]
    others = [other for other in surroundings if other != slot and pool.schema[other].type == kind]
    units = {after for _, after in own if len(after) > 3} - {after for o in others for _, after in surroundings[o]}
    found: list[tuple[int, int, str]] = []
    if (
        (kind == "day" and not others)
        or kind == "categorical"
        or (kind == "open" and slot not in pool.constraints.slots)
    ):
        choices = WEEKDAYS if kind == "day" else [value for value in pool.known[slot] if not is_number(value)]
        found = [(*place, value) for value in choices if value != domain_of(slot) for place in find(value, text)]
        found = [hit for hit in found if not _DENIAL.search(text[: hit[0]])]
    for word in _WORD.finditer(text):
        before, after = _around(text, *word.span())
        if (
            (kind == "number" and is_number(word[0]) and after in units)
            or (kind == "time" and is_time(word[0]) and not others)
            or (kind == "open" and len(word[0]) > 3 and after in units and (before, after) in own)
        ):
            found.append((*word.span(), normalize(word[0]) if kind == "number" else word[0]))
    return list({value: None for start, end, value in found if all(end <= s.start or s.end <= start for s in taken)})
