"""From the model's raw answer to a change of state, within the slot's type."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from fewturn.dialogues.align import find
from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.model import DONTCARE
from fewturn.dialogues.normalize import BOOLEANS, is_day, is_number, is_time, normalize
from fewturn.dialogues.schema import Slot
from fewturn.dialogues.spellings import times_in
from fewturn.tracker.generative.copies import NEAR, UNKNOWN, as_read, original, said, told_apart
from fewturn.tracker.generative.model import MAX_ANSWER_TOKENS
from fewturn.tracker.generative.queries import Utterance

# The answers that are no value.
ANY = "any"
WITHDRAWN = "removed"
SAID_BEFORE = "same"

LONGEST_VALUE = MAX_ANSWER_TOKENS - 1
"""In tokens. Training cuts a value there, and ends the answer."""

_FITS = {"time": is_time, "number": is_number, "day": is_day}
_MOST_IMPLIED = 10
_FIGURE = re.compile(r"(?<![\w:.,])\d+(?:,\d{3})*(?:\.\d+)?(?!\w|[:.,]\d)")
_NAME = re.compile(r"Removed|(The )?Same [A-Z].*")


def interpret(answer: str, slot: Slot, window: Sequence[Utterance], *, declared: bool = True) -> str | None:
    """The slot's new value, "" if it is withdrawn, or None for no change.

    A categorical value is one of its set, and an open value stands in the window, as it was written there. A time,
    number or day must be one; where that type was only inferred, other words from the window pass too.
    """
    if not answer:
        return None
    key, read, choices = normalize(answer), as_read(answer), _choices(slot)
    cut = [
        value for whole in choices if len(read) >= LONGEST_VALUE and whole.startswith(read) for value in choices[whole]
    ]
    if alike := choices.get(read, cut):
        return told_apart(alike, answer, window)
    if key == DONTCARE:
        return DONTCARE
    if withdraws(answer, slot, window):
        return ""
    if not key or refers_back(answer, slot, window):
        return None
    if slot.type == "categorical" and choices:
        named = [value for value in slot.values if find(value, answer)]
        near = process.extractOne(read, list(choices), scorer=fuzz.ratio, score_cutoff=NEAR)
        return max(named, key=len) if named else told_apart(choices[near[0]], answer, window) if near else None
    if slot.type == "time" and (time := _whole_time(answer, window)):
        return normalize(time) if is_time(time) else time
    if slot.type in _FITS:
        for part in (answer, *(answer[time.start : time.end] for time in times_in(answer)), *answer.split()):
            if _FITS[slot.type](part):
                return normalize(part) if said(part, window) else _unsaid(part, window) if is_number(part) else None
        if declared:
            return None
    return original(answer, window) or (answer if slot.type == "categorical" and UNKNOWN not in answer else None)


def _unsaid(number: str, window: Sequence[Utterance]) -> str | None:
    """A count may be implied, as in "my wife and I". A larger number beside the user's own figures is a bad copy."""
    figures = _FIGURE.findall(window[-1].text) if window else []
    if float(normalize(number)) <= _MOST_IMPLIED or not figures:
        return normalize(number)
    return figures[0].replace(",", "") if len(figures) == 1 else None


def withdraws(answer: str, slot: Slot, window: Sequence[Utterance]) -> bool:
    return normalize(answer) == WITHDRAWN and not _is_value(answer, slot, window)


def refers_back(answer: str, slot: Slot, window: Sequence[Utterance]) -> bool:
    """Whether the answer is "same" or the like of "the same day", so that the value lies before the window."""
    return normalize(answer).removeprefix("the ").split()[:1] == [SAID_BEFORE] and not _is_value(answer, slot, window)


def _is_value(answer: str, slot: Slot, window: Sequence[Utterance]) -> bool:
    """Whether the answer is in the slot's closed set, or was written as a name is: "Same Day Couriers"."""
    if slot.type != "open":
        return normalize(answer) in map(normalize, slot.values)
    return _NAME.fullmatch(answer) is not None and any(answer in utterance.text for utterance in window)


def _choices(slot: Slot) -> dict[str, list[str]]:
    """The values of the slot's closed set, by what the model makes out of them."""
    choices: dict[str, list[str]] = {}
    for value in {normalize(value): value for value in slot.values if slot.type != "open"}.values():
        choices.setdefault(as_read(value), []).append(value)
    if is_yes_no(slot):
        choices |= {
            word: [value] for value in slot.values for word in BOOLEANS if BOOLEANS[word] == BOOLEANS[normalize(value)]
        }
    return choices


def _whole_time(answer: str, window: Sequence[Utterance]) -> str | None:
    """The time as it was said, such as "5:15 in the evening" where the model copied just the digits."""
    for utterance in reversed(window):
        for time in times_in(utterance.text):
            written = utterance.text[time.start : time.end]
            if re.search(rf"(?<![\w:]){re.escape(answer)}(?![\d:])", written, re.IGNORECASE):
                return written
    return None
