"""The one normaliser: two spellings of a value are equal when `normalize` makes them so."""

import re
import unicodedata
from functools import lru_cache

from fewturn.dialogues.model import DONTCARE

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}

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

_ABSENT = {"none", "not mentioned"}
_DONTCARE = {"dontcare", "dont care", "do nt care", "do not care", "doesnt care", "does not care", "any"}
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d)|(?:[:.](\d\d))? ?([ap])\.? ?m)")
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}


@lru_cache(maxsize=1 << 16)
def normalize(value: str) -> str:
    """The canonical spelling of a value; empty when it means "absent".

    Ignores letter case, spacing, apostrophes, hyphens between words and closing punctuation. Writes times as HH:MM,
    number words as digits and `&` as `and`. Never drops a word.
    """
    text = unicodedata.normalize("NFKC", value).casefold().replace("&", " and ")
    text = re.sub(r" ?['’](?=s\b)|['’]", "", text)
    text = " ".join(re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", text).split())
    text = text.rstrip(".,!?; ") or text
    if text in _ABSENT:
        return ""
    if text in _DONTCARE:
        return DONTCARE
    return NUMBERS.get(text) or _NAMED_TIMES.get(text) or _clock(text) or text


def _clock(text: str) -> str | None:
    match = _CLOCK.fullmatch(text)
    if not match:
        return None
    hour, minute = int(match[1]), int(match[2] or match[3] or 0)
    if match[4] and hour <= 12:
        hour = hour % 12 + 12 * (match[4] == "p")
    return f"{hour:02}:{minute:02}" if hour <= 24 and minute < 60 else None


def is_time(value: str) -> bool:
    return re.fullmatch(r"([01]\d|2[0-4]):[0-5]\d", normalize(value)) is not None


def is_number(value: str) -> bool:
    return re.fullmatch(r"\d{1,9}(\.\d{1,9})?", normalize(value)) is not None


def is_day(value: str) -> bool:
    return normalize(value) in WEEKDAYS


def is_implicit(value: str) -> bool:
    """Whether the value is meant and not quoted: a "yes" in the text is no mention of `parking: yes`."""
    key = normalize(value)
    return key in BOOLEANS or key in (DONTCARE, "")
