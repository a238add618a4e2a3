"""Completing a name where the model's copy stops short, as at "Midsummer House" in "Midsummer House Restaurant"."""

import re
from collections.abc import Sequence

from fewturn.dialogues.align import align
from fewturn.dialogues.generators import MONTHS
from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import Dialogue, domain_of
from fewturn.dialogues.normalize import WEEKDAYS
from fewturn.dialogues.schema import Schema
from fewturn.tracker.generative.phrasing import phrasings
from fewturn.tracker.generative.queries import Utterance

_WORD = re.compile(r" (and |& )?([^\W\d]\w*(?:['’]s)?)(?!['’]\w)")
_NO_PART = {*WEEKDAYS, *map(str.lower, MONTHS), "today", "tomorrow", "tonight", "please", "thanks", "i"}
_MOST_CUT = 0.1


def name_slots(domain: str, schema: Schema, dialogues: Sequence[Dialogue]) -> frozenset[str]:
    """The slots that name what the talk is about, unless their labels often stop before the name does."""
    worded = phrasings(_kind(domain), schema.restricted([domain]), ())
    cut: dict[str, list[bool]] = {slot: [] for slot, phrasing in worded.items() if phrasing.role == "name"}
    for dialogue in dialogues if cut else ():
        for fact in align(dialogue, schema):
            if fact.slot in cut and (said := fact.source):
                cut[fact.slot].append(_end(said.utterance(dialogue), said.start, said.end, domain) > said.end)
    return frozenset(slot for slot, found in cut.items() if sum(found) <= _MOST_CUT * len(found))


def whole_name(slot: str, value: str, window: Sequence[Utterance]) -> str:
    """`value` with the capitalised words that follow it where it was last said, and the domain's own word."""
    for utterance in reversed(window):
        if said := re.search(rf"(?<!\w){re.escape(value)}(?!\w)", utterance.text):
            return utterance.text[said.start() : _end(utterance.text, *said.span(), domain_of(slot))]
    return value


def _kind(domain: str) -> str:
    return words_of(domain).removesuffix("s")


def _end(text: str, start: int, end: int, domain: str) -> int:
    while word := _WORD.match(text, end):
        name, after = text[start:end], _WORD.match(text, word.end())
        capitals = name.split()[-1][0].isupper() and _is_part(word[2]) and not text.isupper()
        if word[1]:  # "Cucina and Bar" is one name, but "Sala Thong and Bangkok City" are two
            goes_on = capitals and " " in name and not (after and not after[1] and _is_part(after[2]))
        else:
            goes_on = capitals or (word[2].lower() == _kind(domain) and _kind(domain) not in name.lower())
        if not goes_on:
            break
        end = word.end()
    return end


def _is_part(word: str) -> bool:
    return word[0].isupper() and word.lower() not in _NO_PART
