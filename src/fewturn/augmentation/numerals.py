"""Finding numerals, and longer expressions that a type's reader accepts, in running text."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from dateutil.parser import parserinfo

from fewturn.augmentation.kinds import SOME_DAY
from fewturn.augmentation.lexicon import FUNCTION_WORDS
from fewturn.augmentation.surface import numeral_like
from fewturn.dialogues.spellings import NUMBER_WORDS
from fewturn.dialogues.spellings.numbers import number_readings
from fewturn.dialogues.spellings.types import readings_of, size_of

MONTH_OF = {name.lower(): number for number, names in enumerate(parserinfo.MONTHS) for name in names}

_UNITS, _TENS = "|".join(NUMBER_WORDS[19::-1]), "|".join(NUMBER_WORDS[20::10])
_NTH = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_SMALL = rf"(?:(?:{_TENS})(?:[ -](?:{'|'.join(NUMBER_WORDS[1:10])}))?|{_UNITS})\b"
_POWER = r"(?:hundred|thousand|million)\b"
_NUMERAL = re.compile(
    rf"""(?<!\d)\d{{1,2}}(?P<nth>st|nd|rd|th)\b | (?<!\d)\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?
    | \b(?P<spelt>(?:(?:twenty|thirty)[ -])?(?:{_NTH})|(?:ten|eleven|\w+teen|twelf|twentie|thirtie)th)\b
    | \b(?:(?:{_SMALL}|a)\ {_POWER}(?:\ {_POWER})?(?:,?\ (?:and\ )?{_SMALL}(?:\ {_POWER})?)*|{_SMALL})""",
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN = re.compile(r"[£$€₹]?[^\W_]+(?:[.,/:'’-][^\W_]+)*")
_BREAK = re.compile(r"\0| (on|from|or|to|-|–) | (after|before) (?!tomorrow|yesterday)", re.IGNORECASE)
_NO_START = FUNCTION_WORDS - {"a", "an", "this", "in", "now"}
_LONGEST = 6


class Numeral(NamedTuple):
    start: int
    end: int
    value: Decimal
    ordinal: bool


@lru_cache(maxsize=1 << 12)
def numerals_in(text: str) -> list[Numeral]:
    found = ((match, number_readings(match[0][:80])) for match in _NUMERAL.finditer(text))
    return [Numeral(*match.span(), read[0], bool(match["nth"] or match["spelt"])) for match, read in found if read]


def plain_value(kind: str, spelling: str) -> Decimal | None:
    """The one numeral that a label's size rests on: not so in "5k" or "an hour and a half"."""
    numerals, readings = numerals_in(spelling), readings_of(kind, spelling, SOME_DAY)
    if len(numerals) != 1 or numerals[0].ordinal or "half" in spelling.lower():
        return None
    return (
        numerals[0].value if kind == "duration" or not readings or size_of(readings[0]) == numerals[0].value else None
    )


def with_number(form: str, number: Decimal) -> str:
    """`form` with `number` for its first numeral."""
    start, end, value, _ = numerals_in(form)[0]
    return form if number == value else form[:start] + numeral_like(form[start:end], number) + form[end:]


def stands_alone(after: str) -> bool:
    """Whether a numeral that is followed by `after` counts nothing, as in "at 5, please" and unlike "5 rooms"."""
    word = re.match(r"[ -]?([^\W\d_]+|%)", after)
    return not word or (after[0] == " " and word[1].lower() in FUNCTION_WORDS - {"of"})


def expressions_in(kind: str, text: str) -> Iterator[tuple[int, int, tuple[Any, ...]]]:
    """The longest runs of words that read as `kind`, as (start, end, readings). None starts with a function word."""
    tokens = list(_TOKEN.finditer(text))
    telling = [_is_telling(kind, token[0].lower()) for token in tokens]
    at = 0
    while at < len(tokens):
        for last in reversed(range(at, min(at + _LONGEST, len(tokens))) if any(telling[at : at + 3]) else ()):
            words = text[tokens[at].start() : tokens[last].end()]
            if any(telling[at : last + 1]) and _is_span(kind, tokens[at : last + 1]) and not _BREAK.search(words):
                readings = readings_of(kind, words, SOME_DAY)
                if readings or (readings is not None and (at == last or not numerals_in(words))):
                    yield tokens[at].start(), tokens[last].end(), readings
                    at = last
                    break
        at += 1


def _is_span(kind: str, tokens: list[re.Match[str]]) -> bool:
    """A date does not end in a small number that is seldom its own, as in "Friday 3" or "5 May 10"."""
    *rest, last = words = [token[0].lower() for token in tokens]
    if words[0] in _NO_START or (last in FUNCTION_WORDS and last != "now"):
        return False
    if kind != "date" or not rest or not (last in NUMBER_WORDS or (last.isdecimal() and len(last) < 3)):
        return True
    return (rest[-1] in MONTH_OF and not numerals_in(" ".join(rest))) or rest[-1] in (*NUMBER_WORDS[19:], "oh")


@lru_cache(maxsize=1 << 16)
def _is_telling(kind: str, word: str) -> bool:
    """Whether an expression of that kind can be built around the word."""
    if len(word) > 30:
        return False
    tries = (word, f"3 {word}", f"3 days {word}", f"in 3 {word}") if kind == "date" else (word, f"3 {word}")
    return word not in FUNCTION_WORDS - {"now"} and any(readings_of(kind, t, SOME_DAY) is not None for t in tries)
