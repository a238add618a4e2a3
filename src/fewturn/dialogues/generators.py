"""Built-in values that come from no data set: times, numbers, dates and invented names. The lists are model-written."""

import re
from random import Random

from fewturn.dialogues.normalize import WEEKDAYS

_MONTHS = "January February March April May June July August September October November December"
_QUALITIES = """amber autumn black blue bright broad copper crimson crystal emerald fair grand granite green grey happy
    hidden high honey iron ivory jade jolly lazy lone lower lucky marble merry misty noble oak olive pearl purple quiet
    red rustic scarlet silver stone summer sunny twin upper urban velvet white wild willow winter yellow"""
_THINGS = """anchor apple badger barn bay beacon bell birch brook cedar cellar cliff clover compass corner cottage crane
    creek crown dolphin dragon falcon fern field forge fox gate glen grove harbour haven heron hill horse island kettle
    lake lantern lark lily lion manor maple meadow mill moon orchard otter owl palm pine plaza pond quay raven ridge
    robin rose sail spring stag summit swan thistle tiger tower tulip valley view wharf wheel wren"""
_PEOPLE = """abbott adler alvarez baker banerjee bianchi brennan carter chen costa dalton diaz dubois ellis fischer
    foster garcia gupta hansen harper hassan holt ibrahim ito jensen keller khan kim kowalski larsen lopez marino mason
    mendez meyer moreau murphy nakamura nguyen novak osei palmer patel petrov quinn reyes rossi santos sato schmidt
    silva singh tanaka turner vargas wagner walsh weber wong young alice amir anna ben carlos clara daniel elena emma
    felix grace hugo ivan julia leo lucy maria marco nina omar oscar paula rosa sam sofia tom victor zoe"""
_ONSETS = "b br c ch d f g gr h k l m n p r s sh st t tr v w z"
_VOWELS = "a a e e i o o u ia ai"
_CODAS = "n l r s th m nd ck ton ley by ford"

MONTHS, QUALITIES, THINGS, PEOPLE = _MONTHS.split(), _QUALITIES.split(), _THINGS.split(), _PEOPLE.split()
ONSETS, VOWELS, CODAS = _ONSETS.split(), _VOWELS.split(), _CODAS.split()

_DATE = re.compile(
    rf"\b({'|'.join([*MONTHS, *WEEKDAYS])}|today|tomorrow)\b|\bthe \d\d?(st|nd|rd|th)$|\bmonth$", re.IGNORECASE
)
_TITLE = re.compile(r"(dr|mr|mrs|ms|prof)\.? ", re.IGNORECASE)


def clock_time(rng: Random) -> str:
    """HH:MM, mostly by day and on the quarter hour."""
    hour = rng.randrange(7, 23) if rng.random() < 0.85 else rng.randrange(24)
    return f"{hour:02}:{rng.choice((0, 15, 30, 45)) if rng.random() < 0.85 else rng.randrange(0, 60, 5):02}"


def number_like(example: str, rng: Random) -> str:
    """A small count for a small count; otherwise a number of the same length."""
    if example.isdecimal() and int(example) <= 10:
        return str(rng.randint(1, max(8, int(example))))
    return _redraw_digits(example, rng)


def date(rng: Random) -> str:
    day = rng.randint(1, 28)
    nth = f"{day}{'th' if 3 < day < 21 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
    month, weekday = rng.choice(MONTHS), rng.choice(WEEKDAYS).title()
    near = rng.choice(("today", "tomorrow", "day after tomorrow", weekday))
    week = rng.choice((f"next {weekday}", f"this {weekday}", f"{weekday} next week", f"{weekday} this week"))
    return rng.choice((f"{month} {nth}", f"{nth} of {month}", f"the {nth}", f"{nth} of this month", near, week))


def word(rng: Random) -> str:
    """A pronounceable word that means nothing."""
    syllables = "".join(rng.choice(ONSETS) + rng.choice(VOWELS) for _ in range(rng.choice((1, 2, 2))))
    return syllables + (rng.choice(CODAS) if len(syllables) < 5 or rng.random() < 0.4 else "")


def name(rng: Random, words: int) -> str:
    """A lower-case name for a place or a person."""
    if words == 1:
        return rng.choice(PEOPLE) if rng.random() < 0.3 else word(rng)
    first = rng.choice(rng.choice((QUALITIES, QUALITIES, PEOPLE))) if rng.random() < 0.75 else word(rng)
    rest = (
        rng.choice(rng.choice((THINGS, THINGS, PEOPLE))) if rng.random() < 0.8 else word(rng) for _ in range(1, words)
    )
    return " ".join((first, *rest))


def is_date(value: str) -> bool:
    return _DATE.search(value) is not None


def value_like(example: str, rng: Random) -> str:
    """An invented value of the same sort as `example`: a date, a code, or a name of about its length."""
    if is_date(example):
        return date(rng)
    if any(character.isdigit() for character in example):
        return _redraw_digits(example, rng)
    if title := _TITLE.match(example):
        return title[0] + cased_like(example, name(rng, 1))
    parts = example.split()
    length = min(4, max(1, len(parts) + rng.choice((-1, 0, 0, 1)))) if len(parts) > 1 else 1
    if length > 1 and rng.random() < 0.4:
        return f"{cased_like(example, name(rng, length - 1))} {parts[-1]}"
    return cased_like(example, name(rng, length))


def cased_like(example: str, text: str) -> str:
    """Lower-case `text` with the capitals of `example`. Text that has capitals of its own keeps them."""
    if not text.islower() or not example[:1].isupper():
        return text
    if example.isupper() and len(example) > 3:
        return text.upper()
    if " " in example and example[1:].islower():
        return text[:1].upper() + text[1:]
    return " ".join(part[:1].upper() + part[1:] for part in text.split(" "))


def _redraw_digits(example: str, rng: Random) -> str:
    def digits(match: re.Match[str]) -> str:
        lowest = 0 if match[0][0] == "0" else 10 ** (len(match[0]) - 1)
        return str(rng.randrange(lowest, 10 ** len(match[0]))).zfill(len(match[0]))

    return re.sub(r"\d{1,18}", digits, example)
