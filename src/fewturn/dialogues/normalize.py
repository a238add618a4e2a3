"""The one normaliser: two spellings of a value are equal when `normalize` makes them so."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from fewturn.dialogues.model import DONTCARE
from fewturn.dialogues.spellings.dates import WEEKDAY_SPELLINGS, WEEKDAYS
from fewturn.dialogues.spellings.numbers import in_digits
from fewturn.dialogues.spellings.times import times_in

BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}

_ABSENT = {"none", "not mentioned"}
_DONTCARE = {"dontcare", "dont care", "do nt care", "do not care", "doesnt care", "does not care", "any"}


@lru_cache(maxsize=1 << 16)
def normalize(value: str) -> str:
    """The canonical spelling of a value; empty when it means "absent".

    Ignores letter case, spacing, apostrophes, hyphens between words and closing punctuation. Writes times as HH:MM,
    a number in plain digits, a weekday in full and `&` as `and`. Sorts the items of a list. Never drops a word.
    """
    if len(items := split_items(value)) > 1:
        return "; ".join(sorted(set(map(normalize, items)) - {""}))
    text = unicodedata.normalize("NFKC", value).casefold().replace("&", " and ")
    text = re.sub(r" ?['’](?=s\b)|['’]", "", text)
    text = " ".join(re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", text).split())
    text = text.rstrip(".,!?; ") or text
    if text in _ABSENT:
        return ""
    if text in _DONTCARE:
        return DONTCARE
    return WEEKDAY_SPELLINGS.get(text) or _number(text) or _clock(text) or text


def split_items(text: str) -> list[str]:
    """The items of a `many` slot's value."""
    return [item for part in text.split(";") if (item := part.strip())]


def join_items(items: Iterable[str]) -> str:
    """The value of a `many` slot. An item's own semicolons become commas, so that it stays one item."""
    return "; ".join(item.strip().replace(";", ",") for item in items if item.strip())


def _number(text: str) -> str | None:
    digits = in_digits(re.sub("^a (?=hundred|thousand|million)", "one ", text))
    return digits.replace(",", "") if re.fullmatch(r"(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?", digits) else None


def _clock(text: str) -> str | None:
    """A bare H:MM is on the 24-hour clock. Any other spelling must say which half of the day it means."""
    if re.fullmatch(r"\d:[0-5]\d", text):
        return f"0{text}"
    whole = [time for time in times_in(text) if (time.start, time.end) == (0, len(text)) and time.certain]
    return whole[0].readings[0] if whole and len(whole[0].readings) == 1 else None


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
