"""Dates and weekdays."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser
from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from fewturn.dialogues.spellings.durations import duration_readings
from fewturn.dialogues.spellings.numbers import in_digits

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY_SPELLINGS = {
    spelling: day for day in WEEKDAYS for spelling in (day, f"{day}s", day[:3])
} | {"tues": "tuesday", "weds": "wednesday", "thur": "thursday", "thurs": "thursday"}  # fmt: skip

_WEEKDAY = "|".join(WEEKDAY_SPELLINGS)
MONTH = "|".join(name.lower() for names in parser.parserinfo.MONTHS for name in names)
_DAYTIME = "morning|afternoon|evening|night|lunchtime"
_NEAR = {"today": 0, "tonight": 0, "tonite": 0, "now": 0, "right now": 0, "yesterday": -1, "yday": -1, "last night": -1}
_NEAR |= dict.fromkeys(("tomorrow", "tmrw", "tmr", "tmw", "tomoz", "tomorow", "tommorow", "tommorrow", "2moro"), 1)
_NEAR |= {"night before last": -2}
_FEASTS = {
    "christmas": "25 dec",
    "xmas": "25 dec",
    "christmas eve": "24 dec",
    "boxing": "26 dec",
    "halloween": "31 oct",
}
_FEASTS |= {"new years": "1 jan", "new years eve": "31 dec", "valentines": "14 feb"}
_STEPS = {"last": -1, "this": 0, "next": 1}
_NAMED_DAY = re.compile(
    rf"(?:(?P<which>this coming|this past|this|next|last|coming|past) )?(?P<day>{_WEEKDAY})"
    r"(?: (?:of )?(?P<week>this|next|last) week"
    r"| (?P<after>after next|week|next|just gone|just past|gone|last|before last))?"
)
_CALENDAR = re.compile(
    rf"(?:(?P<weekday>{_WEEKDAY}) )?"
    rf"(?P<date>\d\d?(?:st|nd|rd|th)?[ -]?(?:of )?(?:{MONTH})|(?:{MONTH})[ -]?\d\d?(?:st|nd|rd|th)?"
    r"|(?P<figures>\d\d?(?P<mark>[/.-])\d\d?)|(?P<nth>\d\d?)(?(weekday)(?:st|nd|rd|th)?|(?:st|nd|rd|th)))"
    r"(?:(?(mark)(?:(?P=mark)| (?=\d{4}))|(?: of | |-))(?P<year>\d{4}|\d\d)"
    r"| (?:of )?(?P<step>this|next|last) (?P<unit>month|year))?"
)
_ANCHOR = (
    rf"{_WEEKDAY}|{MONTH}|{'|'.join(_NEAR)}|weekend|spring|summer|autumn|fall|winter|easter|christmas|xmas|new year"
    r"|thanksgiving|(?:bank )?holidays?|half term|(?:19|20)\d\d"
    r"|(?:this|next|last|coming|of|other) (?:day|week|month|year)"
    r"|(?:day|week|month|year)s? (?:ago|back|after next|before last)|asap|as soon as possible|\d\d?/(?:19|20)\d\d"
)
_FILLER = (
    r"this|next|last|coming|past|early|mid|late|later|earlier|end|start|beginning|middle|half|of|in|after|before|from"
    r"|or|to|sometime|some|time|a|few|couple|several|day|days|week|weeks|month|months|year|years|\d\d?(?:st|nd|rd|th)?"
)
_VAGUE = re.compile(rf"(?!(?:of|in|or|to|from|after|before) )(?:(?>(?:{_ANCHOR}|{_FILLER})[ -])){{0,7}}(?:{_ANCHOR})")


class Day(NamedTuple):
    """One reading of a date. Words that do not say which week, month or year have a `past` and a `future` day."""

    past: date | None
    future: date | None


def weekday_of(words: str) -> str | None:
    return WEEKDAY_SPELLINGS.get(words.casefold().rstrip("."))


@lru_cache(maxsize=1 << 14)
def date_readings(words: str, today: date) -> tuple[Day, ...] | None:
    text = re.sub(r"'s?(?=\d\d| |$)|(?<=[a-z])\.|,", lambda sign: "s" if sign[0] == "'s" else " ", in_digits(words))
    text = " ".join(word for word in text.split() if word != "the")
    text = re.sub(r"(?<= )(19|20) (?:oh (\d)|(\d\d))$", lambda y: y[1] + (y[3] or f"0{y[2]}"), text)
    text = re.sub(rf"^(?:(?:later|earlier) )?(?:today|this (?:{_DAYTIME}))$", "today", text)
    text = re.sub(rf"(?<!last)(?<!next) (?:{_DAYTIME})$", "", text)
    try:
        days = _days(text, today)
    except (ValueError, OverflowError):
        return None
    return () if days is None and _VAGUE.fullmatch(text) else days


def _days(text: str, today: date) -> tuple[Day, ...] | None:
    """Raises ValueError for a day that no calendar has."""
    if text in _NEAR:
        return _fixed([today + timedelta(_NEAR[text])])
    if re.fullmatch(r"\d{4}([/.-])\d\d?\1\d\d?", text):
        return _fixed([date(*map(int, re.findall(r"\d+", text)))])
    if re.fullmatch(r"easter (sunday|monday)|good friday", text):
        shift = timedelta({"sunday": 0, "monday": 1, "friday": -2}[text[-6:]])
        return (_around([easter(today.year + step) + shift for step in (-1, 0, 1)], today),)
    if match := _NAMED_DAY.fullmatch(re.sub(r"^(\w+ week) (?:on )?(\w+)$", r"\2 \1", text)):
        return _named_day(match, today)
    if match := _CALENDAR.fullmatch(_FEASTS.get(text.removesuffix(" day"), text)):
        return _calendar(match, today)
    return _counted(text, today)


def _named_day(match: re.Match[str], today: date) -> tuple[Day, ...]:
    in_this_week = today + timedelta(WEEKDAYS.index(WEEKDAY_SPELLINGS[match["day"]]) - today.weekday())
    week = timedelta(weeks=1)
    coming = in_this_week + week * (in_this_week <= today)
    gone = in_this_week - week * (in_this_week >= today)
    if match["week"]:
        return _fixed([in_this_week + week * _STEPS[match["week"]]])
    match match["after"] or match["which"]:
        case "next":  # on a Wednesday, "next Friday" is this week's to some and next week's to others
            return _fixed([in_this_week + week, *[coming] * ((coming - today).days > 1)])
        case "last":
            return _fixed([in_this_week - week, *[gone] * ((today - gone).days > 1)])
        case "coming" | "this coming":
            return _fixed([coming])
        case "past" | "this past" | "gone" | "just gone" | "just past":
            return _fixed([gone])
        case "week" | "after next":
            return _fixed([coming + week])
        case "before last":
            return _fixed([gone - week])
        case "this" if in_this_week >= today:
            return _fixed([in_this_week])
    return (Day(today, today), Day(gone, coming)) if in_this_week == today else (Day(gone, coming),)


def _calendar(match: re.Match[str], today: date) -> tuple[Day, ...]:
    step = _STEPS.get(match["step"], 0)
    if match["nth"]:
        if match["year"] or match["unit"] == "year":
            raise ValueError("no month")
        firsts = [today + relativedelta(months=n, day=1) for n in ([step] if match["step"] else range(-2, 3))]
        options = [[(first.year, first.month, int(match["nth"])) for first in firsts]]
    else:
        years = [today.year + n for n in ([step] if match["step"] else range(-4, 5))]
        if year := match["year"]:
            years = [int(year)] if len(year) == 4 else [1900 + int(year), 2000 + int(year)]
        options = [[(year, month, day) for year in years] for month, day in _months_and_days(match)]
    found = [days for option in options if (days := list(_existing(option)))]
    if not found:
        raise ValueError("no such day")
    readings = [_around(days, today) for days in found]
    if weekday := match["weekday"]:
        fitting = [[d for d in days if d and WEEKDAYS[d.weekday()] == WEEKDAY_SPELLINGS[weekday]] for days in readings]
        return tuple(_around(days, today) for days in fitting if days)
    return tuple(readings)


def _months_and_days(match: re.Match[str]) -> list[tuple[int, int]]:
    if match["figures"]:
        first, second = map(int, match["figures"].split(match["mark"]))
        return list(dict.fromkeys([(second, first), (first, second)]))
    parsed = parser.parse(f"{match['date']} 2000", default=datetime(2000, 1, 1))
    if parsed.day != int(re.sub(r"\D", "", match["date"])):
        raise ValueError("no such day")
    return [(parsed.month, parsed.day)]


def _counted(text: str, today: date) -> tuple[Day, ...] | None:
    """Such as "in 3 days", "2 weeks ago", "a week on Friday", "the day after tomorrow"."""
    match = re.fullmatch(r"(in )?(.+?)s?(?: (ago|back|time|(?:from|after|before|on) .+|today|tomorrow))?", text)
    lengths = duration_readings(match[2]) if match and (match[1] or match[3]) else None
    if not match or lengths is None:
        return None
    anchor = re.sub(r"^(ago|back|time|from|after|before|on) ?", "", match[3] or "") or "today"
    starts = _days(anchor, today)
    if starts is None or (anchor != "today" and not re.search("day|week|night|month|year", match[2])):
        return None
    if not lengths or re.search(r"mo|y(?:ea)?r|decade|couple", match[2]):  # "a month ago" is seldom meant to the day
        return ()
    shift = timedelta(lengths[0].days) * (-1 if (match[3] or "").startswith(("ago", "back", "before")) else 1)
    return _fixed(day + shift for start in starts if (day := start.future or start.past))


def _existing(options: list[tuple[int, int, int]]) -> Iterable[date]:
    for option in options:
        with suppress(ValueError):
            yield date(*option)


def _around(days: list[date], today: date) -> Day:
    past = max((day for day in days if day <= today), default=None)
    return Day(past, min((day for day in days if day >= today), default=None))


def _fixed(days: Iterable[date]) -> tuple[Day, ...]:
    return tuple(Day(day, day) for day in dict.fromkeys(days))
