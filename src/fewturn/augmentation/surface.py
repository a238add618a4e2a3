"""Putting a value into a sentence: its letter case, its spelling, and the words that must agree with it."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from fewturn.dialogues.spellings import NUMBER_WORDS

ARTICLE = re.compile(r"(?<![\w'’-])([Aa]n?|AN) $")
"""An indefinite article at the end of a text."""


@cache
def _english() -> Any:
    import inflect  # its import takes a second

    return inflect.engine()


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
