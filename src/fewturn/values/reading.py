"""Reading words as the value of a slot."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.mentions import find
from fewturn.dialogues.model import DONTCARE
from fewturn.dialogues.normalize import BOOLEANS, join_items, normalize, split_items
from fewturn.dialogues.schema import Slot
from fewturn.dialogues.spellings.contacts import as_dictated
from fewturn.dialogues.spellings.dates import weekday_of
from fewturn.dialogues.spellings.durations import duration_readings
from fewturn.dialogues.spellings.numbers import in_digits, number_readings
from fewturn.dialogues.spellings.types import READERS, bound_of, readings_of, size_of
from fewturn.errors import FewturnError
from fewturn.values.context import Context, month_around, settle_day, settle_time

_AGREEING = BOOLEANS | dict.fromkeys(("y", "yeah", "yep", "yup"), True) | dict.fromkeys(("n", "nope", "nah"), False)
_LONGEST = 200
"""In characters, of any value but free text, and of the words on each side that are read with it."""
_APART = re.compile(
    r"(?i) \d\d?(?![\w/]|[.,]\d)|(?<![\d:.,/])\d\d?,? |\b(to|till?|from|(?<!week )on)\b|\ba $| (last|next)$"
)
"""Beside a value, a small figure or the other end of a range is a value of its own."""
_FORMS = {
    "number": "a number, such as 3",
    "time": "a time, such as 17:30",
    "day": "a day of the week",
    "date": "a date, such as 2027-03-05 or tomorrow",
    "duration": "a duration, such as 90 minutes",
    "money": "an amount, such as $40",
    "phone": "a phone number",
    "email": "an e-mail address",
}


class Reading(NamedTuple):
    text: str
    """What the state shows."""
    typed: Any = None
    """The Python value, or None if it is `ambiguous`."""
    ambiguous: bool = False
    """Whether the words have several readings, or none that is exact."""


def read_value(
    slot: Slot,
    words: str,
    *,
    before: str = "",
    after: str = "",
    asked: str = "",
    name: str = "",
    now: datetime | None = None,
) -> Reading | None:
    """`words` as the slot's value, or as one item of its list. None if they cannot be one.

    `before` and `after` are the rest of the utterance, `asked` is what the system said last, and `name` is the
    slot's. They settle what the words leave open, such as the half of the day. Relative dates count from `now`.
    """
    words = words.strip()
    if not words or (len(words) > _LONGEST and (slot.pattern or slot.type in READERS)):
        return None
    if is_yes_no(slot) or (slot.type == "categorical" and slot.values):
        return _choice(slot, words)
    if slot.type == "day":
        day = weekday_of(re.sub(r"(?i)^(this|next|last|every) ", "", words))
        return Reading(day, day) if day else None
    if slot.type not in READERS:
        matching = _matching(slot.pattern, words) if slot.pattern else words
        return Reading(words, matching) if matching else None
    about = f"{words_of(name)}: {slot.description or ''}".lower()
    context = Context(before[-_LONGEST:], after[:_LONGEST], asked[-_LONGEST:], about)
    return _typed(slot, words, context, (now or datetime.now()).date())


def checked_value(slot: Slot, text: str, now: datetime | None = None) -> Reading:
    """A value that a program or a labeller gives, read as tracking reads it. Dontcare has no typed value.

    HH:MM is on the 24-hour clock, as a state shows it. Raises FewturnError if it cannot be the slot's value.
    """
    if normalize(text) == DONTCARE and not (slot.type == "categorical" and _choice(slot, text)):
        return Reading(DONTCARE)
    readings = []
    for item in (split_items(text) if slot.many else None) or [text]:
        spelled = f"{item} am" if slot.type == "time" and re.fullmatch(r"1[01]:\d\d", item) else item
        tries = (spelled, item, re.sub(r"(?i)^(on|at|for|about|around) ", "", item))
        if (reading := next(filter(None, (read_value(slot, t, now=now) for t in tries)), None)) is None:
            raise FewturnError(f"{item[:_LONGEST]!r} does not fit this slot. Give {expected(slot)}.")
        readings.append(reading)
    return _as_list(readings) if slot.many else readings[0]


def _as_list(items: Sequence[Reading]) -> Reading:
    """The value of a `many` slot, from its items."""
    kept = {normalize(item.text): item for item in reversed(items)}
    items = [kept[key] for key in dict.fromkeys(normalize(item.text) for item in items)]
    ambiguous = any(item.ambiguous for item in items)
    return Reading(join_items(i.text for i in items), None if ambiguous else [i.typed for i in items], ambiguous)


def expected(slot: Slot) -> str:
    """What the slot takes, as in "a number, such as 3, at least 1"."""
    if is_yes_no(slot):
        return "yes or no"
    if slot.type == "categorical" and slot.values:
        return f"one of: {', '.join(slot.values)}"
    limits = {"at least": slot.min, "at most": slot.max, "matching": slot.pattern}
    form = _FORMS.get(slot.type or "", "some text")
    if stated := [f"{name} {limit}" for name, limit in limits.items() if limit is not None]:
        return f"{form.partition(',')[0]}, {' and '.join(stated)}"
    return form


def _choice(slot: Slot, words: str) -> Reading | None:
    names, key = _names(slot), normalize(words)
    found = names.get(words) or names.get(key or words.casefold())
    if is_yes_no(slot):
        said = _AGREEING.get(normalize(found or key))
        spelt = (value for value in (*slot.values, "yes", "no") if BOOLEANS.get(normalize(value)) == said)
        return None if said is None else Reading(next(spelt), said)
    found = found or names.get(key.removesuffix("s")) or names.get(f"{key}s")
    found = found or next((names[name] for name in names if (0, len(words)) in find(name, words)), None)
    return Reading(found, found) if found else None


@lru_cache(maxsize=4096)
def _names(slot: Slot) -> dict[str, str]:
    """Each way to name a choice. A choice's own spelling comes first."""
    names = {word: choice for choice, words in slot.synonyms.items() for word in words} | {v: v for v in slot.values}
    return {normalize(name) or name.casefold(): choice for name, choice in names.items()} | names


def _matching(pattern: str, words: str) -> str | None:
    """The words as the pattern wants them, whatever their letter case and spacing, and also if dictated."""
    if re.fullmatch(pattern, words):
        return words
    for said in (words, as_dictated(words)):
        for spaced in (said, said.replace(" ", ""), re.sub(r"[ -]+", "-", said), re.sub(r"[ -]", "", said)):
            for cased in (spaced, spaced.upper(), spaced.lower(), spaced.title()):
                if re.fullmatch(pattern, cased):
                    return cased
    return None


@lru_cache(maxsize=4096)
def _typed(slot: Slot, words: str, context: Context, today: date) -> Reading | None:
    kind = slot.type or ""
    if context.before.lower().endswith("good ") and re.fullmatch("(?i)morning|afternoon|evening|night", words):
        return None
    options = readings_of(kind, words, today)
    if options is None and kind == "duration" and number_readings(words):
        units = set(re.findall(r"\b(minute|hour|day|night|week|month|year)s\b", f"{context.about} {context.asked}"))
        options = readings_of(kind, f"{words} {units.pop()}s", today) if len(units) == 1 else ()
    if options is None and not (kind == "date" and duration_readings(words)):  # as of "in 3 weeks"
        return None
    whole, context = _widened(kind, words, context, today)
    allowed = _allowed(slot, options or (), context, today)
    if whole != words:
        options = readings_of(kind, whole, today) or ()
        if (wider := _allowed(slot, options, context, today)) != allowed:
            words, allowed = re.sub("(?i)^the ", "", whole), wider
    if kind == "date" and (near := month_around(words, context)):
        there = _allowed(slot, readings_of(kind, f"{words} {near[0]}", today) or (), context, today)
        allowed = there if near[1] else sorted({*allowed, *there})
    if options is None or (options and not allowed):
        return None
    if len(allowed) != 1:
        return Reading(words, None, True)
    shown, typed = words, allowed[0]
    if kind == "time":
        shown, typed = typed, time(int(typed[:2]) % 24, int(typed[3:]))
    elif isinstance(typed, Decimal):
        shown = words if words.isascii() and words.isdecimal() else f"{typed:f}"
        typed = int(typed) if typed == typed.to_integral_value() else typed
    if slot.pattern and not any(_matching(slot.pattern, str(form)) for form in (shown, typed)):
        return None
    return Reading(shown, typed)


def _allowed(slot: Slot, options: Sequence[Any], context: Context, today: date) -> Sequence[Any]:
    """The readings that lie within the slot's bounds, narrowed by the context."""
    low, high = (None if limit is None else bound_of(slot.type or "", limit, today) for limit in (slot.min, slot.max))

    def fits(value: Any) -> bool:
        above, below = low is None or size_of(value) >= low, high is None or size_of(value) <= high
        overnight = slot.type == "time" and low and high and low > high
        return (above or below) if overnight else (above and below)

    if slot.type == "date":
        days = (day._make(side if side and fits(side) else None for side in day) for day in options)
        return [found for day in days if any(day) for found in settle_day(day, today, context)]
    if slot.type == "time" and len(options) > 1:
        settled = settle_time(options, context)
        return [clock for clock in settled if fits(clock)] or [clock for clock in options if fits(clock)]
    return [option for option in options if fits(option)]


def _widened(kind: str, words: str, context: Context, today: date) -> tuple[str, Context]:
    """The whole value that `words` are part of, as "thirty" is of "thirty two" and "Friday" of "last Friday"."""
    before, after = context.before, context.after
    if kind in ("phone", "email"):
        return words, context
    starts = [word.start() for word in re.finditer(r"[£$€₹]|[\w'’]+", before)][-3:]
    ends = [word.end() for word in re.finditer(r"[£$€₹]|[\w'’]+(?:-[a-z]+)*", after)][:4]
    spelled = not re.search(r"\d", words)

    def joins(added: str) -> bool:
        if kind == "number" and re.fullmatch(" (m|k|grand)", added):  # metres, kilometres and pianos
            return False
        return not _APART.search(added if spelled else in_digits(f"_{added}_").strip("_"))

    def is_value(text: str) -> bool:
        return bool(readings_of(kind, text, today))

    start = next((at for at in starts if joins(before[at:]) and is_value(before[at:] + words)), len(before))
    words = before[start:] + words
    end = next((at for at in reversed(ends) if joins(after[:at]) and is_value(words + after[:at])), 0)
    return words + after[:end], context._replace(before=before[:start], after=after[end:])
