"""What marked words stand for, and whether their slot allows it."""

import re
from dataclasses import dataclass
from datetime import date

from fewturn.dialogues.schema import Slot

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CLOSED = ("categorical", "boolean")

_NUMBER = r"-?\d+(?:\.\d+)?"
_MINUTES = {"m": 1, "h": 60, "d": 1440, "w": 10080, "mo": 43200, "y": 525600}
_SPELLINGS = {
    "number": (_NUMBER, "32"),
    "time": (r"([01]\d|2[0-3]):[0-5]\d", "14:30"),
    "day": ("|".join(WEEKDAYS), "friday"),
    "date": (r"\d{4}-\d\d-\d\d", "2027-03-05"),
    "duration": (rf"{_NUMBER}({'|'.join(_MINUTES)})", "90m, 2h, 3d, 2w, 6mo or 1y"),
    "money": (rf"{_NUMBER}( [A-Z]{{3}})?", "90 USD or 90"),
    "phone": (r"\+?[\d ().-]{3,}((x|ext\.?) ?\d+)?", "0161 496 0000"),
    "email": (r"[^@\s]+@[^@\s]+\.\w+", "ana@example.com"),
}


@dataclass(frozen=True)
class Item:
    """A slot's value, or one item of a list."""

    words: str
    typed: str | None
    """The choice, typed value or full name. None for words with several readings."""

    @property
    def key(self) -> str:
        """Equal for two wordings of one value."""
        return (self.typed or self.words).casefold()


def read_item(slot: Slot, words: str, value: str | None) -> Item:
    """Raises ValueError unless `value`, or else `words`, is spelt as the slot's type asks."""
    typed = value or words
    if slot.type in CLOSED:
        return Item(words, _choice(slot, typed))
    if value == "?":
        return Item(words, None)
    if slot.type in _SPELLINGS:
        pattern, example = _SPELLINGS[slot.type]
        typed = typed.lower() if slot.type == "day" else typed
        if not re.fullmatch(pattern, typed):
            raise ValueError(f"{typed!r} is no typed {slot.type}: give `=` and a value such as {example}, or `=?`")
        if slot.type == "date":
            date.fromisoformat(typed)
    return Item(words, typed)


def _choice(slot: Slot, text: str) -> str:
    choices = ("yes", "no") if slot.type == "boolean" else slot.values
    for choice in choices:
        if text.casefold() in map(str.casefold, (choice, *slot.synonyms.get(choice, ()))):
            return choice
    raise ValueError(f"{text!r} is not one of {', '.join(choices)}: give `=` and the choice")


def check_limits(slot: Slot, item: Item) -> None:
    """Raises ValueError if the slot's pattern or bounds rule the value out."""
    if item.typed is None:
        return
    if slot.pattern and not any(re.fullmatch(slot.pattern, text, re.IGNORECASE) for text in (item.words, item.typed)):
        raise ValueError(f"{item.typed!r} does not match the pattern {slot.pattern}")
    for bound, sign in ((slot.min, 1), (slot.max, -1)):
        if bound is not None and sign * (_size(slot, item.typed) - _size(slot, str(bound))) < 0:
            raise ValueError(f"{item.typed} lies beyond the bound {bound}")


def _size(slot: Slot, text: str) -> float:
    typed = read_item(slot, text, None).typed or ""
    if slot.type == "duration":
        amount = typed.rstrip("mhdwoy")
        return float(amount) * _MINUTES[typed.removeprefix(amount)]
    if slot.type in ("time", "date"):
        return float(re.sub(r"\D", "", typed))
    return WEEKDAYS.index(typed) if slot.type == "day" else float(typed.split()[0])
