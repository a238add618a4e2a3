"""What the words around a value say about it: which half of the day, and whether a date lies behind or ahead."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from fewturn.dialogues.spellings.dates import MONTH, Day
from fewturn.dialogues.spellings.numbers import in_digits
from fewturn.dialogues.spellings.times import DAYTIMES, falls_in, times_in


class Context(NamedTuple):
    before: str = ""
    after: str = ""
    asked: str = ""
    """What the system said last."""
    about: str = ""
    """The slot's name and description, in lower case."""


Direction = Literal["past", "future"]

_CLAUSE_END = re.compile(r"[,;!?\n]|\.(?!\d)| - |\b(?:and|but|then|so|because|or|not|instead of|rather than)\b")
_HOURS = DAYTIMES | {"morning": (4, 12), "tonight": DAYTIMES["night"], "tonite": DAYTIMES["night"]}
_HOURS |= {"breakfast": (5, 12), "brunch": (9, 15), "lunch": (11, 16), "dinner": (16, 24), "supper": (16, 24)}
_WORDS = "|".join(_HOURS)
_CUE = re.compile(rf"(?<!good )(?<!per )(?<!\ba )(?<!\d )(?<!one )\b({_WORDS})(?:time|(?<!night)s)?\b")
_NO_CUE = re.compile(
    rf"^\W*(?:morning|afternoon|evening)\s*[,.!]|\w+ shift|(?:\bnot|\bno|n['’]t|except)(?: [a-z]+){{0,4}} (?:{_WORDS})"
    rf"|(?:{_WORDS})s? (?:is|are) (?:no|not|out|bad)\b|(?:{_WORDS})s? \w+n['’]t"
)
"""Greetings, and parts of the day that are ruled out."""
_UNTIL = r" ?(?:-|–|to|till?|until|and|or) ?"

_PAST = re.compile(
    r"\b(?:was|were|did|didn'?t|had|ago|since|been|bought|broke|came|went|(?<!'s )(?<!ve )got|(?<!a )bit|took|fell|hit"
    r"|lost|left|paid|sent|saw|began|found|stolen?|born|made|ran|gave|ate|spoke|rang|wrote|flew|drove|burst|caught"
    r"|(?<!be )(?<!is )(?<!are )(?<!get )(?<!dy )(?<!tly )(?<!: )(?!need|want|book|schedul|plann|prefer|interest"
    r"|request|arrang|requir|desir|expect|suppos|propos|promis|intend|hop|lik|marri|hundr)[a-z]{2,}[^e\W]ed)\b"
)
_FUTURE = re.compile(
    r"\b(?:will|shall|would|should|can|could|must|needs?|wants?|going|gonna|book|make it|let'?s|until|till|due|hoping"
    r"|thinking|prefer|suits?|works|available|starts|begins|ends|leaves|arrives|goes|comes)\b|['’](?:ll|d like)\b"
)
_PAST_TOPIC = re.compile(
    r"(?:incident|accident|\bloss|theft|attack|crash|damage|injury|purchase|transaction|onset|previous|claim|complaint)\b"
)
_AIMED = re.compile(r"\b(?:for|by|to) (?:the )?$", re.IGNORECASE)
_DATED = re.compile(rf"(?:\d|\d(?:st|nd|rd|th)|\bof|\bin) ({MONTH})\b|\b({MONTH}) (?:the )?\d")
_BIRTH = re.compile(r"\b(?:birth|born|dob|birthdate)\b")


def settle_time(clocks: Sequence[str], context: Context) -> Sequence[str]:
    """The readings of a time that its surroundings leave."""
    before, after = (_NO_CUE.sub("", side.lower()) for side in (context.before, context.after))
    if ranged := _in_range(clocks, before, after):
        return [ranged]
    lone = not times_in(before) and not times_in(after)
    nearby = f"{before.rpartition(' but ')[2]} {after.partition(' but ')[0]}" if lone else ""
    places = [_clause(before, after), nearby, context.asked.lower(), context.about]
    for place in places:
        if cues := _CUE.findall(place if place is places[0] else re.sub("this morning|last night", "", place)):
            fitting = [clock for clock in clocks if all(falls_in(clock, _HOURS[cue]) for cue in cues)]
            if len(fitting) == 1:
                return fitting
    offered = {time.readings[0] for time in times_in(context.asked) if len(time.readings) == 1}
    return [c for c in clocks if c in offered] or [c for c in clocks if c.startswith("12")] or clocks


def _in_range(clocks: Sequence[str], before: str, after: str) -> str | None:
    """In "2 to 4 pm" and "9 am to 5", the other end tells."""
    for end in times_in(after)[:1]:
        if len(end.readings) == 1 and re.fullmatch(_UNTIL, after[: end.start]):
            return max((clock for clock in clocks if clock < end.readings[0]), default=max(clocks))
    for start in times_in(before)[-1:]:
        if len(start.readings) == 1 and re.fullmatch(_UNTIL, before[start.end :]):
            return min((clock for clock in clocks if clock > start.readings[0]), default=min(clocks))
    return None


def month_around(words: str, context: Context) -> tuple[str, bool] | None:
    """The month that is named near a bare day such as "the 5th", and whether a range makes it the day's own."""
    if not re.fullmatch(r"(the )?\d\d?(st|nd|rd|th)", in_digits(words)):
        return None
    if ranged := re.match(rf"{_UNTIL}(?:the )?(\d\d?)(?:st|nd|rd|th)? (?:of )?({MONTH})\b", in_digits(context.after)):
        return ranged[2], int(ranged[1]) > int(re.sub(r"\D", "", in_digits(words)))
    named = _DATED.search(in_digits(f"{context.before} _ {context.after} _ {context.asked}"))
    return (named[1] or named[2], False) if named else None


def settle_day(day: Day, today: date, context: Context) -> list[date]:
    """The past or the future reading of a date, or both if it is unclear which is meant."""
    past, future = day
    if not past or not future or past == future:
        return [past or future or today]
    behind, ahead = (today - past).days, (future - today).days
    if behind + ahead > 20 * 365:  # a year in two digits
        return [future if ahead < 20 * 365 and _direction(context) != "past" else past]
    if _BIRTH.search(context.about) and not re.search("expect|due", context.about):
        return [past, future]
    direction = _direction(context) or ("past" if ahead > 300 and behind <= 31 else "future")
    backward = _tense(context.about) == "past" or _PAST_TOPIC.search(context.about)
    if ahead > 300 if direction == "future" else behind > (300 if backward else 183):
        return [past, future]
    return [future if direction == "future" else past]


def _direction(context: Context) -> Direction | None:
    """The slot's own wording counts most, then the tense of the clause and of the question, and last the topic."""
    clause = _clause(context.before.lower(), context.after.lower())
    question = " ".join(re.findall(r"\b(?:when|what|which|how)\b[^.!?]*", context.asked.lower())[-1:])
    aimed: Direction | None = "future" if _AIMED.search(context.before) else None
    tense = _tense(context.about) or aimed or _tense(clause) or _tense(question)
    return tense or ("past" if _PAST_TOPIC.search(context.about) else None)


@lru_cache(maxsize=4096)
def _tense(text: str) -> Direction | None:
    return "future" if _FUTURE.search(text) else "past" if _PAST.search(text) else None


def _clause(before: str, after: str) -> str:
    """The clause around a value, up to any other time of day."""
    before, after = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
    start = max((time.end for time in times_in(before)), default=0)
    return f"{before[start:]} _ {after[: min((time.start for time in times_in(after)), default=len(after))]}"
