"""The reader of each slot type."""

from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from fewturn.dialogues.spellings.contacts import email_readings, phone_readings
from fewturn.dialogues.spellings.dates import date_readings
from fewturn.dialogues.spellings.durations import duration_readings
from fewturn.dialogues.spellings.money import Money, money_readings
from fewturn.dialogues.spellings.numbers import number_readings
from fewturn.dialogues.spellings.times import time_readings

READERS: dict[str, Callable[..., tuple[Any, ...] | None]] = {
    "number": number_readings,
    "time": time_readings,
    "date": date_readings,
    "duration": duration_readings,
    "money": money_readings,
    "email": email_readings,
    "phone": phone_readings,
}
ORDERED = {"number": "12", "time": "17:30", "date": "2027-03-05", "duration": "90 minutes", "money": "40"}
"""The types that can have a `min` and a `max`, each with an example."""


def readings_of(kind: str, words: str, today: date) -> tuple[Any, ...] | None:
    return READERS[kind](words, today) if kind == "date" else READERS[kind](words)


def size_of(reading: Any) -> Any:
    """What a reading is compared by."""
    return reading.amount if isinstance(reading, Money) else reading


def bound_of(kind: str, limit: float | str, today: date) -> Any:
    """A `min` or `max` as it is compared, or None if it is no exact value. Times are on the 24-hour clock."""
    readings = readings_of(kind, limit if isinstance(limit, str) else f"{Decimal(str(limit)):f}", today)
    if kind == "date" and readings == ():  # as a bound, "in 6 months" is exact enough
        length = duration_readings(str(limit).removeprefix("in ").removesuffix(" ago"))
        return today + timedelta(length[0].days) * (-1 if str(limit).endswith("ago") else 1) if length else None
    if not readings:
        return None
    if kind == "date":
        days = {day for reading in readings for day in reading if day}
        return days.pop() if len(days) == 1 else None
    return readings[-1] if kind == "time" and readings[-1].startswith("12") else size_of(readings[0])
