"""Showing the model numbers, times and weekdays as its training data spells them. It misses "noon" and "Thurs"."""

from collections.abc import Sequence
from functools import lru_cache

from fewturn.dialogues.mentions import numbers_in, short_days_in
from fewturn.dialogues.normalize import is_day, is_number
from fewturn.dialogues.schema import Slot
from fewturn.dialogues.spellings import times_in
from fewturn.tracker.generative.queries import QueryUtterance

_MOST_SPELLED = 10
"""Drills spell counts up to this in words."""


def shown_for(slot: Slot, window: Sequence[QueryUtterance]) -> tuple[QueryUtterance, ...]:
    """The window that a slot is asked about. One that holds the user's own words must see them as they are."""
    listed = slot.type == "categorical" and slot.values and all(is_number(v) or is_day(v) for v in slot.values)
    if listed or slot.type in ("number", "time", "day"):
        return tuple(utterance._replace(text=plainly(utterance.text)) for utterance in window)
    return tuple(window)


@lru_cache(maxsize=4096)
def plainly(text: str) -> str:
    edits = [(place, day.title()) for place, day in short_days_in(text)]
    edits += [(place, n) for place, n in numbers_in(text) if text[place[0]].isalpha() and float(n) > _MOST_SPELLED]
    named = (time for time in times_in(text) if text[time.start : time.end].lower() in ("noon", "midday", "midnight"))
    edits += [((time.start, time.end), time.readings[0]) for time in named]
    for (start, end), plain in sorted(edits, reverse=True):
        text = text[:start] + plain + text[end:]
    return text


def without_day(name: str, days: Sequence[str], window: Sequence[QueryUtterance]) -> str:
    """A name less the short weekday that its copy ran on into, where that is one of the `days` that the turn sets."""
    for utterance in window:
        for (start, end), day in short_days_in(utterance.text):
            if day in days and utterance.text[:end].endswith(name) and len(name) > end - start:
                return name[: start - end].rstrip(", ")
    return name
