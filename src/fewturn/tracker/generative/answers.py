"""From the model's raw answer to a change of state, within the slot's type."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.mentions import find, numbers_in
from fewturn.dialogues.model import DONTCARE
from fewturn.dialogues.normalize import BOOLEANS, is_number, is_time, normalize
from fewturn.dialogues.schema import Slot
from fewturn.tracker.generative.copies import NEAR, UNKNOWN, as_read, original, told_apart
from fewturn.tracker.generative.model import MAX_ANSWER_TOKENS
from fewturn.tracker.generative.queries import QueryUtterance
from fewturn.values import join_items, read_value, split_items

# The answers that are no value.
ANY = "any"
WITHDRAWN = "removed"
SAID_BEFORE = "same"

LONGEST_VALUE = MAX_ANSWER_TOKENS - 1
"""In tokens. Training cuts a value there, and ends the answer."""

_MOST_IMPLIED = 10
_NAME = re.compile(r"Removed|(The )?Same [A-Z].*")


def interpret(answer: str, slot: Slot, window: Sequence[QueryUtterance], *, declared: bool = True) -> str | None:
    """The slot's new value, "" if it is withdrawn, or None for no change.

    A categorical value is one of its set, and an open value stands in the window, as it was written there. Any other
    must be of its type; where that was only inferred, other words from the window pass too. Of a list, the answer
    holds the items that are added.
    """
    if not answer:
        return None
    if slot.many and len(items := split_items(answer)) > 1:
        values = (interpret(item, slot, window, declared=declared) for item in items)
        return join_items(value for value in values if value and value != DONTCARE) or None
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
    if choices:
        named = [choice for name, choice in _names(slot) if find(name, answer)]
        near = process.extractOne(read, list(choices), scorer=fuzz.ratio, score_cutoff=NEAR)
        return max(named, key=len) if named else told_apart(choices[near[0]], answer, window) if near else None
    words = original(answer, window)
    if slot.type not in ("open", "categorical") or slot.pattern:
        value = _longest_value(answer, slot, window)
        if not value and slot.type == "number":
            value = _unsaid(answer, slot, window)
        elif not value and words and slot.type not in ("time", "day"):  # a long copy may have a slip in it
            value = _longest_value(words, slot, window)
        if value or declared or (slot.type == "date" and is_time(answer)):
            return value
    return words or (answer if slot.type == "categorical" and UNKNOWN not in answer else None)


def _longest_value(answer: str, slot: Slot, window: Sequence[QueryUtterance]) -> str | None:
    """The longest part of the answer that was said and is a value of the slot, read among the words around it."""
    words = answer.split()
    for length in range(len(words), 0, -1):
        for first in range(len(words) - length + 1):
            part = " ".join(words[first : first + length]).strip(",;")
            for index in reversed(range(len(window))):
                text, asked = window[index].text, window[index - 1].text if index else ""
                copies = (copy.span() for copy in re.finditer(rf"(?i)(?<![\w:]){re.escape(part)}(?!\w)", text))
                for start, end in find(part, text) or copies:
                    if reading := read_value(slot, text[start:end], before=text[:start], after=text[end:], asked=asked):
                        return reading.text
    return None


def _unsaid(answer: str, slot: Slot, window: Sequence[QueryUtterance]) -> str | None:
    """A count may be implied, as in "my wife and I". A digit of the user's number, or a larger one, is a bad copy."""
    number = next(filter(is_number, (answer, *answer.split())), None)
    if number is None:
        return None
    number, text = normalize(number), window[-1].text if window else ""
    figures = [(digits, text[start:end]) for (start, end), digits in numbers_in(text)]
    spelled = [digits for digits, written in figures if number in digits and not written[0].isdigit()]
    if spelled or (float(number) > _MOST_IMPLIED and figures):
        candidates = spelled or [digits for digits, _ in figures]
        if len(candidates) > 1:
            return None
        number = candidates[0]
    reading = read_value(slot, number)
    return reading.text if reading else None


def withdraws(answer: str, slot: Slot, window: Sequence[QueryUtterance]) -> bool:
    return normalize(answer) == WITHDRAWN and not _is_value(answer, slot, window)


def refers_back(answer: str, slot: Slot, window: Sequence[QueryUtterance]) -> bool:
    """Whether the answer is "same" or the like of "the same day", so that the value lies before the window."""
    return normalize(answer).removeprefix("the ").split()[:1] == [SAID_BEFORE] and not _is_value(answer, slot, window)


def _is_value(answer: str, slot: Slot, window: Sequence[QueryUtterance]) -> bool:
    """Whether the answer is in the slot's closed set, or was written as a name is: "Same Day Couriers"."""
    if slot.type != "open":
        return normalize(answer) in map(normalize, slot.values)
    return _NAME.fullmatch(answer) is not None and any(answer in utterance.text for utterance in window)


def _names(slot: Slot) -> list[tuple[str, str]]:
    """Each value of the slot's closed set and each synonym, with the value."""
    values = {normalize(value): value for value in slot.values if slot.type in ("categorical", "boolean")}
    synonyms = [(word, values.get(normalize(choice))) for choice, words in slot.synonyms.items() for word in words]
    return [(name, value) for name, value in (*synonyms, *((v, v) for v in values.values())) if value]


def _choices(slot: Slot) -> dict[str, list[str]]:
    """The values of the slot's closed set, by what the model makes out of them."""
    choices: dict[str, list[str]] = {}
    for name, value in _names(slot):
        choices.setdefault(as_read(name), []).append(value)
    if is_yes_no(slot):
        choices |= {word: [reading.text] for word in BOOLEANS if (reading := read_value(slot, word))}
    return choices
