"""Lengths of time."""

import re
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache

from fewturn.dialogues.spellings.numbers import VAGUE_COUNT, in_digits, number_readings

_UNITS = {
    "seconds?|secs?|s": timedelta(seconds=1),
    "minutes?|mins?|m": timedelta(minutes=1),
    "hours?|hrs?|h": timedelta(hours=1),
    "days?|nights?|d": timedelta(days=1),
    "weeks?|wks?|w": timedelta(weeks=1),
    "fortnights?": timedelta(weeks=2),
    "months?|mths?|mos?": timedelta(days=30),
    "years?|yrs?|y": timedelta(days=365),
    "decades?": timedelta(days=3650),
}
_MINUTE, _HOUR, _MONTH, _YEAR = timedelta(minutes=1), timedelta(hours=1), timedelta(days=30), timedelta(days=365)
_LONGEST = 1000 * _YEAR
_UNIT = "|".join(_UNITS)
_PART = re.compile(rf"(?:,? and |,? )?(.*?)[ -]?(?<![a-z])(?:(?:full|whole|more) )?({_UNIT})(?![a-z])( and a half)?")
_VAGUE = re.compile(
    rf"(?:{VAGUE_COUNT}|some|many) ?(?:{_UNIT})|an? (?:{_UNIT}) or (?:2|so)|(?:\w+ )?(?:working|business) days?"
    r"|(?:(?:a|the|all|whole|full|long) )*(?:weekend|morning|afternoon|evening|summer|winter|term|semester|season)"
    r"|(?:all|half)(?: a| the)? day|all (?:night|week)|overnight|a while|ages|(?:hour|day|week|month|year)s"
)


@lru_cache(maxsize=1 << 14)
def duration_readings(words: str) -> tuple[timedelta, ...] | None:
    """A month has 30 days, and a year or twelve months 365."""
    text = re.sub(r"\b2nd\b", "second", in_digits(words))
    if _VAGUE.fullmatch(text):
        return ()
    text = re.sub(r"^(\d+):([0-5]\d)(?: ?(?:hours|hrs|h))?$", r"\1h\2", text)
    total, at, unit = timedelta(), 0, None
    while part := _PART.match(text, at):
        count = re.sub(r"(?:^| )(?:of )?an?$", "", part[1].strip())
        counts = number_readings(count) if count else (Decimal(1),) if len(part[2]) > 2 else None
        if not counts or not 0 <= counts[0] <= _LONGEST / unit_of(part[2]) or (unit and unit <= unit_of(part[2])):
            return None
        unit, at = unit_of(part[2]), part.end()
        years, rest = divmod(float(counts[0]) + 0.5 * bool(part[3]), 12 if unit == _MONTH else float("inf"))
        total += years * _YEAR + rest * unit
    if unit == _HOUR and (minutes := re.fullmatch(r" ?([0-5]\d)", text[at:])):
        return (total + int(minutes[1]) * _MINUTE,)
    return (total,) if unit and at == len(text) else None


def unit_of(word: str) -> timedelta:
    return next(length for spellings, length in _UNITS.items() if re.fullmatch(spellings, word))
