"""How numbers and times of day are written in English."""

import re
from functools import lru_cache
from typing import NamedTuple

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = (
    *_UNITS.split(),
    *(f"{ten} {unit}".removesuffix(" zero") for ten in _TENS.split() for unit in _UNITS.split()[:10]),
)
"""The words for 0 to 99, in order."""
NUMBERS = {word: str(number) for number, word in enumerate(NUMBER_WORDS)}

_HOUR = rf"\d\d?|{'|'.join(NUMBER_WORDS[1:13])}"
_DAYTIME = "morning|afternoon|evening"
_TIME = re.compile(
    rf"""(?<![\w:£$€])(?<!\d[.,])
    (?: (?P<named>noon|midday|midnight)
      | (?:(?P<early>{_DAYTIME})\ (?=\d\d?(?:\W*$|[:.,?!]|\ (?:on|at|for|please)\b)))?
        (?:(?P<part>half\ past|quarter\ past|quarter\ to)\ )? (?P<hour>{_HOUR}) (?:(?P<mark>[:.]|)(?P<minute>[0-5]\d))?
        (?P<oclock>\ ?o["'’ ]?clock)?
        (?:\ ?(?P<half>[ap])(?:\.\ ?m\.|\.?\ ?m) | \ in\ the\ (?P<late>{_DAYTIME}))?
    )(?!\w|[:.]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMED = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_PARTS = {"half past": 30, "quarter past": 15, "quarter to": -15}
_PREPOSITION = re.compile(r"\b(at|by|after|before|around|until) $", re.IGNORECASE)


class Time(NamedTuple):
    start: int
    end: int
    readings: tuple[str, ...]
    """As HH:MM. There are two when the text does not say which half of the day it means."""
    certain: bool
    """Whether it can be nothing but a time, unlike "at 5" or "1730"."""


@lru_cache(maxsize=4096)
def times_in(text: str) -> list[Time]:
    found = []
    for match in _TIME.finditer(text):
        if match["named"]:
            found.append(Time(*match.span(), (_NAMED.get(match[0].lower(), "12:00"),), True))
            continue
        daytime = match["early"] or match["late"]
        half = match["half"] or (daytime and "pa"[daytime.lower() == "morning"])
        certain = bool(half or match["part"] or match["oclock"] or match["mark"] == ":")
        hour = NUMBERS.get(match["hour"].lower(), match["hour"])
        if not hour.isdecimal() or not (certain or match["minute"] or _PREPOSITION.search(text[: match.start()][-8:])):
            continue
        if int(hour) > 12 or (not half and hour.startswith("0")):
            hours = [int(hour)]
        else:
            hours = [int(hour) % 12 + 12 * (letter == "p") for letter in (half or "ap").lower()]
        offset = int(match["minute"] or 0) + _PARTS.get((match["part"] or "").lower(), 0)
        minutes = [h * 60 + offset + 1440 * (h * 60 + offset < 0) for h in hours if h <= 24]
        found.append(Time(*match.span(), tuple(f"{m // 60:02}:{m % 60:02}" for m in minutes), certain))
    return found
