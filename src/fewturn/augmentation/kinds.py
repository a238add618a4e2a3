"""What kind of thing a value is, where its slot's type says only `open`."""

import re
from collections.abc import Sequence
from datetime import date

from fewturn.augmentation.lexicon import (
    COMPANY_WORDS,
    FUNCTION_WORDS,
    PLACE_WORDS,
    STREET_WORDS,
    TITLES,
    common_words,
    countries,
    known_names,
)
from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import name_of
from fewturn.dialogues.normalize import is_time
from fewturn.dialogues.schema import Slot
from fewturn.dialogues.spellings.types import READERS, readings_of

SOME_DAY = date(2027, 7, 14)
"""Stands for today, which a dialogue does not state."""
QUANTITIES = ("number", "money", "duration")
PRIVATE = ("person", "address", "code", "phone", "email")
"""The kinds that never pass from one dialogue to another."""

_PERSON = re.compile(
    r"\b(who|whose|whom|person|people|name|names|surname|customer|caller|owner|holder|guest|patient|doctor|driver"
    r"|employee|staff|manager|colleague|member|student|child|parent|contact|recipient|teacher|applicant|candidate)s?\b"
)
_TOPICS = {
    "country": r"country|countries|nation",
    "city": r"city|cities|town|birthplace",
    "company": r"company|employer|firm|business|organi[sz]ation|merchant|vendor|supplier|contractor|insurer",
    "venue": r"venue|departure|destination|(restaurant|hotel|place|attraction|property|shop|salon|theater) name",
}


def words_in(text: str) -> list[str]:
    """In lower case, without the `'s` of a possessive."""
    return re.findall(r"[^\W_]+(?:['’][^\W\d]{2,})?", re.sub(r"['’]s\b", "", text.lower()))


def subject_of(name: str, slot: Slot, values: Sequence[str]) -> str:
    """What the names in an open slot name: `person`, `city`, `country`, `company`, `venue`, or nothing known."""
    own = words_of(name_of(name))
    about = f"{own} {(slot.description or '').lower()}"
    share = sum(_personal(words_in(value)) for value in values) / max(len(values), 1)
    whole = sum(_personal(words := words_in(value)) and len(words) > 1 for value in values) / max(len(values), 1)
    evident = whole > 0.6 or (whole > 0.25 and share > 0.7)
    if not _topic(own) and (evident or (_PERSON.search(about) and (share > 0.35 or not values))):
        return "person"
    topic = _topic(about) or ("venue" if own == "name" else "")
    topic = topic or ("venue" if own in ("from", "to", "origin") else "")
    short = 3 * sum(" " in value for value in values) < len(values)
    return "city" if topic == "venue" and short and "name" not in own else topic


def _topic(text: str) -> str:
    return next((topic for topic, cue in _TOPICS.items() if re.search(rf"\b({cue})\b", text)), "")


def _personal(words: list[str]) -> bool:
    if not 0 < len(words) < 5 or words[-1] in PLACE_WORDS | COMPANY_WORDS or not all(map(_is_name_word, words)):
        return False
    first = words[0] in known_names("male") or words[0] in known_names("female") or words[0] in TITLES
    last = words[-1] in known_names("last") and not common_words().issuperset(words)
    return words[-1] not in STREET_WORDS and (first or last)


def _is_name_word(word: str) -> bool:
    return not any(map(str.isdigit, word)) and (word not in FUNCTION_WORDS or word == "will" or len(word) == 1)


def kind_of(slot: Slot, subject: str, value: str) -> str:
    """A type that has a reader, `code`, `address`, a slot's subject, or `words`. Weekdays are of the kind `date`."""
    if slot.type in READERS or slot.type == "day":
        return "date" if slot.type == "day" else str(slot.type)
    if slot.type == "categorical" and slot.values:
        return next((kind for kind in ("number", "time", "date") if _all_read(kind, slot.values)), "words")
    words = words_in(value)
    if slot.pattern:
        return "code" if re.search(r"\d", value) else "words"
    if subject == "person" and words and all(map(_is_name_word, words)) and len(words) < 5:
        return "person" if _personal(words) or (value.istitle() and common_words().isdisjoint(words)) else "words"
    if len(words) > 1 and words[0] in ("dr", "mr", "mrs", "ms") and _personal(words):
        return "person"
    return _typed(value) or _named(value, words, subject)


def _all_read(kind: str, values: Sequence[str]) -> bool:
    return all(readings_of(kind, value, SOME_DAY) for value in values)


def _typed(value: str) -> str | None:
    if "@" in value and readings_of("email", value, SOME_DAY):
        return "email"
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return "code" if value.isdecimal() and (len(value) > 4 or (len(value) > 1 and value[0] == "0")) else "number"
    if is_time(value):
        return "time"
    if (money := readings_of("money", value, SOME_DAY)) and money[0].currency:
        return "money"
    for kind in ("date", "number", "phone", "time", "duration"):
        glued = kind in ("time", "duration") and (value.isalpha() or re.fullmatch(r"\d+[A-Z]", value))
        if readings_of(kind, value, SOME_DAY) and not glued:
            return kind
    return None


def _named(value: str, words: list[str], subject: str) -> str:
    figures = sum(map(str.isdigit, value))
    if figures > 1 and len(value) > 4 and not re.search(r"[^\W\d_A-Z]{4}|[A-Z][a-z]{2}|\d ?[a-z]{2}$", value):
        return "code"
    if not words or words[0] in FUNCTION_WORDS - {"the"}:
        return "words"
    proper = value != value.lower()
    if STREET_WORDS.intersection(words[1:]) and (words[0][0].isdigit() or (proper and words[-1] in STREET_WORDS)):
        return "address"
    if subject == "country" or (subject and value in countries()):
        return "country" if value.title() in countries() else "words"
    if figures or not (proper or subject == "venue" or not common_words().intersection(words)):
        return "words"
    if len(words) > 1 and words[-1] in PLACE_WORDS and (subject == "venue" or value.istitle()):
        return "venue"
    return subject if subject != "person" and subject else "words"
