"""Moving a date or a time by some amount, in the words that it is written in."""

import re
from collections.abc import Iterator
from datetime import timedelta
from functools import lru_cache

from dateutil.parser import parserinfo

from fewturn.augmentation.kinds import SOME_DAY
from fewturn.augmentation.numerals import MONTH_OF, numerals_in
from fewturn.augmentation.surface import cased_like, numeral_like
from fewturn.dialogues.spellings.dates import WEEKDAYS, date_readings, weekday_of
from fewturn.dialogues.spellings.times import time_readings

MONTHS = [names[-1] for names in parserinfo.MONTHS]
_WORD = re.compile(r"[A-Za-z]+")


@lru_cache(maxsize=1 << 16)
def moved_date(form: str, amount: tuple[int, int]) -> str | None:
    """None for "tomorrow" and its like, and where the date would leave its week, month or year."""
    days, months = amount
    edits: dict[tuple[int, int], str] = {}
    rest = form
    for word in _WORD.finditer(form):
        if day := weekday_of(word[0]):
            at = WEEKDAYS.index(day) + days
            if not 0 <= at < 7:
                return None
            plural = word[0].lower() == f"{day}s"
            new = WEEKDAYS[at] + "s" * plural if plural or word[0].lower() == day else WEEKDAYS[at][:3]
            edits[word.span()] = cased_like(word[0], new if new not in ("sat", "sun") else WEEKDAYS[at])
            rest = rest[: word.start()] + " " * len(word[0]) + rest[word.end() :]
        elif (month := MONTH_OF.get(word[0].lower())) is not None:
            if not 0 <= month + months < 12:
                return None
            whole = word[0].lower() == MONTHS[month].lower()
            edits[word.span()] = cased_like(word[0], MONTHS[month + months][: None if whole else 3])
    if figures := _day_of_month(rest):
        (start, end), nth, ordinal = figures
        if not 1 <= nth + days <= max(28, nth * (not months)):
            return None
        like = form[start:end]
        edits[start, end] = numeral_like("01" if re.match(r"\d{4}-", form) else like, nth + days, ordinal)
    elif rest == form or re.search(r"\d", rest):
        return None
    return _edited(form, edits)


@lru_cache(maxsize=1 << 14)
def _day_of_month(words: str) -> tuple[tuple[int, int], int, bool] | None:
    """Where the words give the day of the month, that day, and whether it is an ordinal."""
    text = words.strip(" ,.")
    text += "th" * text.isdecimal()
    readings = [date_readings(text, SOME_DAY + timedelta(days)) or () for days in (0, 1)]
    days = {day.day for each in readings for reading in each for day in reading if day}
    if len(days) != 1:
        return None
    day = days.pop()
    found = [n for n in numerals_in(re.sub(r"[.,]", "/", words)) if n.value == day]
    if len(found) != 1:
        return None
    return found[0][:2], day, found[0].ordinal


def _edited(text: str, edits: dict[tuple[int, int], str]) -> str:
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text


def minutes_of(clock: str) -> int:
    return 60 * int(clock[:2]) + int(clock[3:])


@lru_cache(maxsize=1 << 16)
def moved_time(form: str, minutes: int) -> str | None:
    """The same words with another hour, and other minutes where those are in digits. The reader checks the result."""
    old = [minutes_of(clock) for clock in time_readings(form) or ()]
    wanted = {(moment + minutes) % 1440 for moment in old}
    for new in _respellings(form, min(old, key=lambda m: abs(m - 13 * 60)), minutes) if old else ():
        read = {minutes_of(clock) for clock in time_readings(new) or ()}
        if read & wanted and (read <= wanted or ":" in form or "." in form):
            return new
    return None


def _respellings(form: str, old: int, minutes: int) -> Iterator[str]:
    hour, minute = divmod((old + minutes) % 1440, 60)
    match = re.fullmatch(r"(\d\d?)(?:([:.h]?)(\d\d))?( ?[ap]\.?m\.?)?", form, re.IGNORECASE)
    if match and (match[3] or match[4]):
        unclear = len(time_readings(form) or ()) > 1
        twelve = match[4] or (unclear and (len(match[1]) == 1 or not match[3]))
        figure = str((hour - 1) % 12 + 1) if twelve else f"{hour:0{1 if unclear and match[2] else 2}}"
        tail = f"{':' if match[2] is None else match[2]}{minute:02}" if match[3] or minute else ""
        yield figure + tail + (match[4] or "")
        return
    for start, end, value, _ in numerals_in(form.replace(".", ":")) if minutes % 60 == 0 else ():
        moved = int(value) + minutes // 60
        yield (
            form[:start]
            + numeral_like(form[start:end], moved % 24 if value > 12 else (moved - 1) % 12 + 1)
            + form[end:]
        )
