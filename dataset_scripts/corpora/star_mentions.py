"""Finding the values of STAR's queries in what the user typed."""

import re
from collections.abc import Iterable

from fewturn.dialogues.model import Values
from fewturn.dialogues.schema import Schema, Slot

from .corpus import NUMBER_WORDS, slot_entries

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NEGATION = re.compile(r"\b(no|not|nope|nah|never|yet|dont|wont|havent)\b|n['’]t", re.IGNORECASE)
_DOUBT = re.compile(r"remember|recall|know|not sure|forg[eo]t|think|maybe|\?", re.IGNORECASE)
_LEFT_OVER = {
    "day": r"\b((mon|tues|wednes|thurs|fri|satur|sun|to)day|tomorrow|tonight)",
    "time": r"\b(noon|midnight|o'?clock)\b",
    "number": rf"\b({'|'.join(NUMBER_WORDS[1:])})\b",
}


def mention(name: str, slot: Slot, value: str, system: str, user: str) -> Values:
    """The accepted spellings of `value`, which is in lower case, or none if the user does not say it."""
    if slot.type == "boolean":
        on_topic = re.search(slot_entries("star")[name]["cue"], f"{system} {user}", re.IGNORECASE)
        plain = on_topic and not _DOUBT.search(user) and bool(_NEGATION.search(user)) == (value == "no")
        return (value,) if plain else ()
    choice = next((choice for choice in slot.values if choice.casefold() == value), None)
    if slot.type == "categorical":
        return (choice,) if choice and re.search(_choice_pattern(slot, choice), user, re.IGNORECASE) else ()
    pattern, canonical = _pattern(slot, value)
    # A capital straight after a name means that the wizard typed only a part of it.
    found = re.search(rf"(?<![\w:])(?i:{pattern})(?!\w{'| [A-Z][a-z]' * (slot.type == 'open')})", user)
    return tuple(dict.fromkeys([canonical or found[0], found[0]])) if found else ()


def unexplained(user: str, schema: Schema, held: Iterable[tuple[str, Values]]) -> bool:
    """Whether the text holds a number, a day or a choice that none of the held values accounts for."""
    for name, values in sorted(held, key=lambda entry: -len(entry[1][-1])):
        slot = schema[name]
        pattern = (
            _choice_pattern(slot, values[0]) if slot.type == "categorical" else rf"\b{re.escape(values[-1])}(?!\w)"
        )
        user = re.sub(pattern, " ", user, flags=re.IGNORECASE)
    signs = [r"\d", *(_LEFT_OVER.get(slot.type or "", r"\d") for slot in schema.values())]
    signs += (_choice_pattern(slot, choice) for slot in schema.values() for choice in slot.values)
    return bool(re.search("|".join(signs), user, re.IGNORECASE))


def _choice_pattern(slot: Slot, choice: str) -> str:
    return rf"\b({'|'.join(map(re.escape, (choice, *slot.synonyms.get(choice, ()))))})\b"


def _pattern(slot: Slot, value: str) -> tuple[str, str | None]:
    """How a user may type the value, and its canonical spelling if its type has one."""
    if slot.type == "time" and (clock := re.fullmatch(r"(\d+) ([ap])m", value)):
        hour = int(clock[1]) % 12 + 12 * (clock[2] == "p")
        named = {0: "|midnight", 12: "|noon"}.get(hour, "")
        return rf"{clock[1]}(?::00)? ?{clock[2]}\.?m{named}", f"{hour:02}:00"
    if slot.type == "date" and (day := re.fullmatch(r"(\d+)(st|nd|rd|th)", value)):
        return rf"{_MONTH} (?:the )?{day[1]}(?:{day[2]})?|{value}(?: (?:of )?{_MONTH})?", None
    if slot.type == "number" and value.isdecimal():
        spelt = [value, *NUMBER_WORDS[int(value) - 1 : int(value)]]
        return rf"(?:{'|'.join(spelt)})(?! ?[ap]\.?m\b|:| o'?clock)", value
    return re.escape(value), value if slot.type == "day" else None
