"""From the model's raw answer to a change of state, within the slot's type."""

import re
from collections.abc import Sequence

from anyascii import anyascii
from rapidfuzz import fuzz, process

from fewturn.dialogues.align import find
from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.model import DONTCARE
from fewturn.dialogues.normalize import BOOLEANS, is_day, is_number, is_time, normalize
from fewturn.dialogues.schema import Slot
from fewturn.dialogues.spellings import times_in
from fewturn.tracker.queries import Utterance

# The answers that are no value.
ANY = "any"
WITHDRAWN = "removed"
SAID_BEFORE = "same"

_FITS = {"time": is_time, "number": is_number, "day": is_day}
_NEAR = 80


def interpret(answer: str, slot: Slot, window: Sequence[Utterance], *, declared: bool = True) -> str | None:
    """The slot's new value, "" if it is withdrawn, or None for no change.

    A categorical value is one of its set, and an open value stands in the window, as it was written there. A time,
    number or day must be one; where that type was only inferred, other words from the window pass too.
    """
    key = normalize(answer)
    closed = slot.values if slot.type != "open" else ()
    choices = {normalize(spell(value)): value for spell in (anyascii, str) for value in closed}
    if is_yes_no(slot):
        choices |= {
            word: value for value in slot.values for word in BOOLEANS if BOOLEANS[word] == BOOLEANS[normalize(value)]
        }
    if not answer:
        return None
    if key in choices:
        return choices[key]
    if key in (DONTCARE, WITHDRAWN):
        return DONTCARE if key == DONTCARE else ""
    if not key or refers_back(answer, slot):
        return None
    if slot.type == "categorical" and choices:
        named = [value for value in slot.values if find(value, answer)]
        near = process.extractOne(key, list(choices), scorer=fuzz.ratio, score_cutoff=_NEAR)
        return max(named, key=len) if named else choices[near[0]] if near else None
    if slot.type == "time" and (time := _whole_time(answer, window)):
        return normalize(time) if is_time(time) else time
    if slot.type in _FITS:
        for part in (answer, *(answer[time.start : time.end] for time in times_in(answer)), *answer.split()):
            if _FITS[slot.type](part):
                return normalize(part) if slot.type == "number" or _said(part, window) else None
        if declared:
            return None
    said = _said(answer, window) or _said_in_other_letters(answer, window) or _nearly_said(answer, window)
    return said or (answer if slot.type == "categorical" else None)


def refers_back(answer: str, slot: Slot) -> bool:
    """Whether the answer is "same" or the like of "the same day", so that the value lies before the window."""
    key = normalize(answer)
    return key.removeprefix("the ").split()[:1] == [SAID_BEFORE] and key not in map(normalize, slot.values)


def _whole_time(answer: str, window: Sequence[Utterance]) -> str | None:
    """The time as it was said, such as "5:15 in the evening" where the model copied just the digits."""
    for utterance in reversed(window):
        for time in times_in(utterance.text):
            written = utterance.text[time.start : time.end]
            if re.search(rf"(?<![\w:]){re.escape(answer)}(?![\d:])", written, re.IGNORECASE):
                return written
    return None


def _said(answer: str, window: Sequence[Utterance]) -> str | None:
    for utterance in reversed(window):
        for start, end in find(answer, utterance.text):
            written = utterance.text[start:end]
            inflected = written.casefold().startswith(answer.casefold())
            return written[: len(answer)] if inflected else written
    return None


def _said_in_other_letters(answer: str, window: Sequence[Utterance]) -> str | None:
    """The user's own writing, for a value that the model read in Latin letters."""
    for _, text, _ in reversed(window):
        origin = [index for index, character in enumerate(text) for _ in anyascii(character)]
        for start, end in find(anyascii(answer), anyascii(text)):
            start, end = origin[start], origin[end - 1] + 1
            while end < len(text) and not anyascii(text[end]) and not text[end].isspace():  # a mark with no letter
                end += 1
            return text[start:end]
    return None


def _nearly_said(answer: str, window: Sequence[Utterance]) -> str | None:
    """The run of words most like the answer, for a copy with a slip in it."""
    runs: list[str] = []
    for utterance in reversed(window):
        words = list(re.finditer(r"\w+", utterance.text))
        for length in range(1, len(answer.split()) + 2):
            runs += [utterance.text[a.start() : b.end()] for a, b in zip(words, words[length - 1 :], strict=False)]
    near = process.extractOne(answer, runs, scorer=fuzz.ratio, processor=_plain, score_cutoff=_NEAR)
    return near[0] if near else None


def _plain(text: str) -> str:
    return anyascii(text).casefold()
