"""Invented values, each in the shape of an example."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits
from typing import TypeVar

from fewturn.augmentation import lexicon
from fewturn.augmentation.lexicon import COMPANY_WORDS, FUNCTION_WORDS, PLACE_WORDS, STREET_WORDS, TITLES
from fewturn.augmentation.moves import MONTHS, moved_date
from fewturn.augmentation.surface import numeral_like

_WORD = re.compile(r"[^\W_]+(?:['’][^\W\d]{2,})?")
_CODE_PREFIX = re.compile(r"\W*[A-Za-z]+(?=\W?\d{4})")
_PHONE_PREFIX = re.compile(r"\D*(?:\d\D*){3}(?=(?:\d\D*){6})")

_T = TypeVar("_T")


def pick(items: Sequence[_T], rng: Random) -> _T:
    """`rng.choice` in a third of the time."""
    return items[int(rng.random() * len(items))]


def surname(rng: Random) -> str:
    return pick(lexicon.names("last"), rng)


def name_roles(words: list[str]) -> list[str]:
    """For each word of a person's name in lower case: `male`, `female`, `first`, `last`, or nothing if it stays."""
    gender = next(filter(None, map(lexicon.gender_of, words[:2] if words[0] in TITLES else words[:1])), "first")
    roles = ["" if word in TITLES or len(word) == 1 or word in ("de", "van", "von") else gender for word in words]
    if roles[-1] and len(words) > 1:
        roles[-1] = "last"
    return roles


def name_for(role: str, rng: Random) -> str:
    return rng.choice(lexicon.names(rng.choice(("male", "female")) if role == "first" else role))


def person(example: str, rng: Random) -> str:
    roles = iter(name_roles(_WORD.findall(example.lower())))
    return _WORD.sub(lambda word: name_for(role, rng) if (role := next(roles, "")) else word[0].title(), example)


def venue(example: str, rng: Random) -> str:
    """A name for a place. An article at its start and a word such as "hotel" at its end stay."""
    words = example.split()
    kind = words[-1:] if len(words) > 1 and words[-1].lower() in PLACE_WORDS | STREET_WORDS else []
    first = pick(lexicon.QUALITIES, rng).title() if rng.random() < 0.6 else surname(rng)
    rest = [pick(lexicon.THINGS, rng).title()] * (rng.random() < (0.5 if kind else 0.85))
    article = words[:1] if words[0].lower() == "the" else []
    return " ".join([*article, first, *rest, *(word.title() for word in kind)])


def renamed(example: str, rng: Random) -> str:
    """A street, an address or a firm with other names and numbers. Words such as "Road" and "Ltd" stay."""

    def other(match: re.Match[str]) -> str:
        word = match[0].lower()
        if not word.isalpha():
            return code(match[0], rng)
        stays = word in _KEPT or len(word) < 3
        return match[0] if stays else surname(rng) if rng.random() < 0.7 else rng.choice(lexicon.THINGS).title()

    return _WORD.sub(other, example)


_KEPT = FUNCTION_WORDS | PLACE_WORDS | STREET_WORDS | COMPANY_WORDS | {"flat", "unit", "apt", "apartment", "floor"}


def fixed_prefix(example: str) -> int:
    """The length of the start that other codes of its kind share: the letters of "KD-4471", a phone's area."""
    prefix = _CODE_PREFIX.match(example) or (not re.search("[A-Za-z]", example) and _PHONE_PREFIX.match(example))
    return prefix.end() if prefix else 0


def code(example: str, rng: Random, *, letters: bool = True) -> str:
    """Other digits, and other `letters`, in the same places."""
    random = rng.random
    return "".join([choices[int(random() * len(choices))] for choices in _alphabets(example, letters)])


@lru_cache(maxsize=1 << 12)
def _alphabets(example: str, letters: bool) -> list[str]:
    """What each character may become. A number keeps its leading zero, or its lack of one."""
    alphabets = list(example)
    for at in range(fixed_prefix(example), len(example)):
        if (old := example[at]) in digits:
            alphabets[at] = digits if example[at - 1 : at].isdigit() else old if old == "0" else digits[1:]
        elif letters and old.isascii() and old.isalpha():
            alphabets[at] = ascii_uppercase if old.isupper() else ascii_lowercase
    return alphabets


def email(example: str, rng: Random) -> str:
    """Another mailbox at the same host."""
    mailbox, _, host = example.rpartition("@")
    roles = iter(("first",))

    def other(match: re.Match[str]) -> str:
        if match[0].isdigit() or len(match[0]) < 3:
            return code(match[0], rng)
        return name_for(next(roles, "last"), rng).lower().encode("ascii", "ignore").decode()

    return re.sub(r"\d+|[^\W\d_]+", other, mailbox) + f"@{host}"


def clock_time(rng: Random) -> str:
    """HH:MM, mostly by day and on the quarter hour."""
    hour = pick(range(7, 23), rng) if rng.random() < 0.85 else rng.randrange(24)
    return f"{hour:02}:{pick((0, 15, 30, 45), rng) if rng.random() < 0.85 else rng.randrange(0, 60, 5):02}"


def calendar_date(rng: Random, months: int = 12) -> str:
    """A day in one of the year's last `months`."""
    day, month = rng.randint(1, 28), MONTHS[-rng.randint(1, months)]
    nth = numeral_like("1st", day, ordinal=True)
    return rng.choice((f"{month} {nth}", f"{month} {nth}", f"{nth} of {month}", f"{day} {month}"))


def date(example: str, rng: Random) -> str:
    """Another day in the words of `example`, or else a day of the calendar."""
    for _ in range(4):
        days = rng.randint(-14, 14) if any(map(str.isdigit, example)) else rng.randint(-3, 3)
        if moved := moved_date(example, (days, rng.randint(-2, 6) * (not re.search(r"(?i)day", example)))):
            return moved
    return calendar_date(rng)


INVENTORS: dict[str, Callable[[str, Random], str]] = {
    "person": person,
    "venue": venue,
    "address": renamed,
    "company": renamed,
    "city": lambda _, rng: rng.choice(lexicon.cities()),
    "country": lambda _, rng: rng.choice(lexicon.countries()),
    "code": code,
    "phone": code,
    "email": email,
}
"""By kind of value."""
EXAMPLES = {
    "person": "Robin Hart",
    "company": "Hart Ltd",
    "phone": "07700 900123",
    "email": "robin.hart@example.com",
    "date": "March 14th",
    "time": "10:00",
    "number": "3",
    "money": "$40",
    "duration": "3 days",
}
"""For a slot with no known value."""
