"""Times of day."""

import re
from functools import lru_cache
from typing import NamedTuple

from fewturn.dialogues.spellings.numbers import NUMBER_WORDS, in_digits


def _spelled(first: int, last: int) -> str:
    return "|".join(word.replace(" ", "[ -]") for word in reversed(NUMBER_WORDS[first : last + 1]))


DAYTIMES = {"morning": (0, 12), "afternoon": (12, 19), "evening": (16, 24), "night": (18, 30)}
"""The hours that each part of the day covers. The night runs on past midnight."""

_DAYTIME = "morning|afternoon|evening"
_TIME = re.compile(
    rf"""(?<![\w:£$€])(?<!\d[.,])
    (?:(?P<early>{_DAYTIME})\ (?=\d\d?(?:\W*$|[:.,?!]|\ (?:on|at|for|please)\b)))?
    (?: (?P<count>half|quarter|\d\d?|{_spelled(1, 29)})(?:\ min(?:ute)?s?)?[ -](?:past|after(?<=quarter\ after))[ ]
      | (?P<short>half)[ -]
      | (?<!from\ )(?P<lack>quarter|twenty[ -]five|twenty|ten|five|\d\d?(?=\ min))(?:\ min(?:ute)?s?)?\ (?:to|till?)[ ]
    )?
    (?: (?:(?:12|twelve)(?::00)?\ ?)?(?P<named>noon|midday|midnight)
      | (?P<hour>\d\d?|(?:oh\ )?(?:{_spelled(1, 23)}))
        (?: (?P<mark>[:.h ]|)(?P<minute>[0-5]\d)(?::00)?
          | [ -](?P<spoken>(?:oh?|zero)[ -](?:{_spelled(1, 9)})|{_spelled(10, 59)}|hundred) )?
        (?P<oclock>\ ?o["'’ ]?\ ?clock)? (?:-?ish)? (?(minute)(?P<hours>\ ?(?:hours|hrs|h))?|(?P<h>h)?)
        (?:\ ?(?P<half>[ap])(?:\.\ ?m\.|\.?\ ?m) | \ (?:in\ the|at(?=\ n))\ (?P<late>{_DAYTIME}|night))?
    )(?:[ -]?ish)?(?!\w|[:.]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_VAGUE = re.compile(
    rf"(?:(?:early|mid|late) ?)?(?:{_DAYTIME}|night)s?|(?:breakfast|lunch|tea|dinner|bed) ?time|first thing"
    r"|dawn|dusk|sunrise|sunset|(?:right )?now|asap|as soon as possible|(?:5|10|20|25) to \d\d?"
)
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
        marked = any(match[group] for group in ("named", "early", "late", "half", "oclock", "count"))
        certain = marked or match["mark"] == ":" or (match["lack"] or "").lower() == "quarter"
        figures = match["minute"] and match["mark"] != " "
        led = _PREPOSITION.search(text[max(0, match.start() - 8) : match.start()])
        if certain or figures or match["short"] or led:
            found.append(Time(*match.span(), _readings(match), certain))
    return found


@lru_cache(maxsize=1 << 14)
def time_readings(words: str) -> tuple[str, ...] | None:
    """As HH:MM."""
    text = " ".join(words.lower().split()).removeprefix("a ")
    text = re.sub(rf" (?:this ({_DAYTIME})|to(night))$", lambda day: f" in the {day[1] or day[2]}", text)
    if match := _TIME.fullmatch(text):
        return _readings(match) or None
    return () if _VAGUE.fullmatch(in_digits(text)) else None


def falls_in(clock: str, hours: tuple[int, int]) -> bool:
    return any(hours[0] <= int(clock[:2]) + day < hours[1] for day in (0, 24))


def _readings(match: re.Match[str]) -> tuple[str, ...]:
    minutes = int(match["minute"] or 0) + _number(match["spoken"]) % 100
    minutes += _number(match["count"] or match["short"]) - _number(match["lack"])
    if match["named"]:
        hours = [0 if match["named"].lower() == "midnight" else 12]
    elif (hour := _number(match["hour"])) > 24 or (hour > 12 and (match["half"] or "").lower() == "a"):
        hours = []
    elif match["half"]:
        hours = [hour % 12 + 12 * (match["half"].lower() == "p")]
    elif hour > 12 or match["hour"].lower().startswith(("0", "oh")) or match["hours"] or match["mark"] == "h":
        hours = [hour]
    else:
        hours = [hour % 12, hour % 12 + 12]
    totals = (hour * 60 + minutes + 1440 * (hour * 60 + minutes < 0) for hour in hours)
    clocks = [f"{total // 60:02}:{total % 60:02}" for total in totals]
    daytime = DAYTIMES.get((match["early"] or match["late"] or "").lower(), (0, 24))
    return tuple([clock for clock in clocks if falls_in(clock, daytime)] or clocks)


def _number(words: str | None) -> int:
    text = in_digits(words or "0")
    return {"half": 30, "quarter": 15}.get(text) or int(re.sub(r"\D", "", text))
