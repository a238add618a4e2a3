"""Putting turns and messages in the order that their numbers or times give."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, TypeVar

from fewturn.errors import FewturnError
from fewturn.formats.fields import NUMBERS, TIMES, key_among

_Item = TypeVar("_Item")
_NUMBER = re.compile(r"\D{0,10}?(\d{1,18})(\.0+)?")


def turn_number(text: object) -> int | None:
    match = _NUMBER.fullmatch(str(text).strip())
    return int(match[1]) if match else None


def by_number(items: Sequence[_Item], numbers: Sequence[int | None], place: str) -> Sequence[_Item]:
    given = [number for number in numbers if number is not None]
    if given == sorted(given):
        return items
    if len(set(given)) < len(items):
        raise FewturnError(
            f"{place} has turn numbers that are out of order, and some repeat or are missing. "
            "Give each turn its own number, and each dialogue its own id."
        )
    return [items[row] for row in sorted(range(len(items)), key=given.__getitem__)]


def in_order(items: Sequence[Any], place: str, *, shuffled: bool = False) -> Sequence[Any]:
    """Objects by their turn numbers, or else reversed if their times show that the newest is first.

    Times only sort the lines of a log, which are `shuffled`: a list's own order is surer than two machines' clocks.
    """
    if not all(isinstance(item, Mapping) for item in items):
        return items
    if key := key_among(items[0], TIMES):
        times = [time for item in items if (time := _seconds(item.get(key))) is not None]
        if len(times) == len(items) and times[0] > times[-1] and all(a >= b for a, b in pairwise(times)):
            items = items[::-1]
        elif len(times) == len(items) and shuffled:
            items = [items[row] for row in sorted(range(len(items)), key=times.__getitem__)]
    if key := key_among(items[0], NUMBERS):
        items = by_number(items, [turn_number(item.get(key)) for item in items], place)
    return items


def _seconds(time: Any) -> float | None:
    try:
        return float(time) if str(time).replace(".", "").isdigit() else datetime.fromisoformat(str(time)).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
