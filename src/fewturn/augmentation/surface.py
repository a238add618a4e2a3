"""Putting a value into a sentence: its letter case, its spelling, and the words that must agree with it."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from fewturn.augmentation.kinds import SOME_DAY
from fewturn.augmentation.lexicon import FUNCTION_WORDS
from fewturn.dialogues.mentions import Range
from fewturn.dialogues.normalize import is_time, normalize
from fewturn.dialogues.spellings import NUMBER_WORDS
from fewturn.dialogues.spellings.dates import date_readings

ARTICLE = re.compile(r"(?<![\w'’-])([Aa]n?|AN) $")
"""An indefinite article at the end of a text."""
ONE = ("1", "one", "One", "ONE")
LEADS = tuple(form for word in ("a ", "an ", "the ", "on ") for form in (word, word.title()))
"""The endings of a text that `before` may change."""

_NEAR = ("today", "tomorrow", "yesterday", "tonight")


@cache
def _english() -> Any:
    import inflect  # its import takes a second

    return inflect.engine()


@lru_cache(maxsize=1 << 14)
def cased_like(example: str, text: str) -> str:
    """`text` in lower case, in capitals, or with the initial capitals of `example`, as that is written."""
    if example.islower():
        return text.lower() if text.isascii() else text[:1].lower() + text[1:]
    if example.isupper() and sum(map(str.isalpha, example)) > 4:
        return text.upper()
    if not text.islower() or not example[:1].isupper():
        return text
    if " " in example and example[1:].islower():
        return text[:1].upper() + text[1:]
    return " ".join(part[:1].upper() + part[1:] for part in text.split(" "))


@lru_cache(maxsize=1 << 14)
def spell(value: str, like: str) -> str:
    """`value` in the manner of the mention `like`: its letter case, a number in words, or the 12-hour clock."""
    if not value[0].isdigit():
        return cased_like(like, value) if like[0].isupper() else value
    if value.isdecimal() and like[0].isalpha() and len(value) < 3:
        return numeral_like(like, int(value))
    if like[-1].lower() in "m." and is_time(value):
        hour, minute = normalize(value).split(":")
        clock = str((int(hour) - 1) % 12 + 1) + ("" if minute == "00" else f":{minute}")
        return f"{clock}{' ' * (' ' in like)}{'am' if int(hour) % 24 < 12 else 'pm'}"
    return value


def before(text: str, value: str) -> str:
    """`text` as it must end for `value` to follow: "an" before "hour", and no "on" before "tomorrow"."""
    if not text.endswith(LEADS):
        return text
    start = text.rfind(" ", 0, -1) + 1
    lead, first = text[start:-1], value.partition(" ")[0].lower()
    if lead.lower() in ("a", "an"):
        return text[:start] if first in ("a", "an", "the") else f"{text[:start]}{article_for(value, lead)} "
    needless = ("the", *_NEAR) if lead.lower() == "the" else _NEAR if lead.lower() == "on" else ()
    dated = lead.lower() == "the" and value[0].isalpha() and date_readings(value, SOME_DAY)
    return text[:start] if dated or (first in needless and (first == "the" or " " not in value)) else text


@lru_cache(maxsize=1 << 12)
def after_one(text: str) -> str | None:
    """`text` as it must start after the number 1: " nights" gives " night". None if that is not enough."""
    noun = re.match(r" ((?:[a-z]+ )??(?:[a-z]+s|people|children|men|women))\b( (?:are|were|have|need|want)\b)?", text)
    if text.startswith(" of ") or (noun and noun[2]):
        return None
    if not noun or not FUNCTION_WORDS.isdisjoint(noun[1].split()) or noun[1].endswith(("ss", "us")):
        return text
    return f" {_english().singular_noun(noun[1]) or noun[1]}{text[noun.end(1) :]}"


def splice(text: str, pieces: Mapping[Range, str]) -> tuple[str, dict[Range, Range]]:
    """`text` with all of `pieces` put in at once, and where each of them now stands."""
    made, at, one = "", 0, False
    moved: dict[Range, Range] = {}
    for (start, end), piece in [*sorted(pieces.items()), ((len(text), len(text)), "")]:
        made += (one and after_one(text[at:start])) or text[at:start]
        changed = piece.strip() and piece != text[start:end]
        made, one = before(made, piece) if changed else made, bool(changed) and piece in ONE
        moved.setdefault((start, end), (len(made), len(made) + len(piece)))
        made, at = made + piece, end
    return made, moved


def with_articles(text: str) -> str:
    """`text` with "an" for "a" wherever the next word wants it."""
    return re.sub(r"(?<![\w'’-])(a|^A)(?= (\w\S*))", lambda found: article_for(found[2], found[1]), text)


def article_for(text: str, like: str) -> str:
    """The indefinite article before `text`, with the capitals of the article `like`."""
    article = _article(text.partition(" ")[0].lstrip("£$€₹"))
    return article if like.islower() else article.upper() if like == "AN" else article.title()


@lru_cache(maxsize=1 << 14)
def _article(word: str) -> str:
    if figure := re.match(r"\d[\d,]*", word):
        word = _english().number_to_words(figure[0].replace(",", "")[:15])
    return str(_english().a(word or "x").partition(" ")[0])


@lru_cache(maxsize=1 << 14)
def numeral_like(example: str, number: Decimal | int, ordinal: bool = False) -> str:
    """`number` in words or in digits, with the separators, decimals and leading zero of `example`."""
    if example[0].isalpha():
        whole = number == int(number) and number < len(NUMBER_WORDS)
        words = NUMBER_WORDS[int(number)] if whole else _english().number_to_words(f"{number:f}").replace(",", "")
        words = _english().ordinal(words) if ordinal else words
        words = words.replace(" ", "-") if whole and "-" in example else words
        return words.upper() if example.isupper() else words.capitalize() if example[0].isupper() else words
    if ordinal:
        return cased_like(example, _english().ordinal(int(number)))
    decimals = max(len(example.partition(".")[2]), -int(Decimal(number).normalize().as_tuple().exponent))
    text = f"{number:{',' * (',' in example)}.{decimals}f}"
    return text.zfill(len(example)) if re.match(r"0\d", example) else text
