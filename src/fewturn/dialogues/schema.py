"""What the slots of a domain mean. Every field is optional; `inference` fills in the rest."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date, time
from typing import Any, Literal, cast

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.normalize import BOOLEANS, normalize
from fewturn.dialogues.spellings.types import ORDERED, bound_of
from fewturn.errors import FewturnError

SlotType = Literal[
    "open", "categorical", "boolean", "number", "time", "day", "date", "duration", "money", "phone", "email"
]


class Slot(BaseModel):
    """One slot. `values` is the closed set of a categorical slot, and examples for any other.

    `synonyms` gives other words for some of the choices. `pattern` is a regular expression that a whole value matches.
    `min` and `max` are numbers, or text in the slot's type ("08:00", "today"). A `many` slot holds a list.

    `differs_from` and `before` name slots of the same domain, and bind augmenters: this slot's value is never equal
    to theirs, or is an earlier time than theirs.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    type: SlotType | None = None
    description: str | None = None
    questions: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    synonyms: dict[str, tuple[str, ...]] = {}
    pattern: str | None = None
    min: int | float | str | None = None
    max: int | float | str | None = None
    required: bool = False
    many: bool = False
    differs_from: tuple[str, ...] = ()
    before: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash((self.type, self.description, self.values, self.pattern, self.min, self.max))

    @field_validator("type", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return (value.strip().lower() or None) if isinstance(value, str) else value

    @field_validator("questions", "values", "differs_from", "before", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return _texts(value)

    @field_validator("synonyms", mode="before")
    @classmethod
    def _words_by_choice(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value or {}
        return {key: _texts(words) for choice, words in value.items() for key in _texts(choice)}

    @field_validator("required", "many", mode="before")
    @classmethod
    def _blank_is_false(cls, value: Any) -> Any:
        return value or False

    @field_validator("min", "max", mode="before")
    @classmethod
    def _number_or_text(cls, value: Any) -> Any:
        if isinstance(value, date | time):
            return value.isoformat()
        if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", value.strip()):
            return float(value) if "." in value else int(value)
        return None if value == "" else value

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, value: str | None) -> str | None:
        try:
            return re.compile(value).pattern if value else None
        except re.error as error:
            raise ValueError(f"it is no regular expression ({error})") from None


def _texts(value: Any) -> list[Any]:
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item).lower() if isinstance(item, bool) else item for item in items if item not in (None, "")]


class Schema(Mapping[str, Slot]):
    """From `domain-name` to its `Slot`, in the declared order."""

    def __init__(self, slots: Mapping[str, Slot] | None = None) -> None:
        self._slots = dict(slots or {})

    def __getitem__(self, slot: str) -> Slot:
        return self._slots[slot]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slots)

    def __len__(self) -> int:
        return len(self._slots)

    def __repr__(self) -> str:
        return f"Schema({', '.join(self)})"

    def __or__(self, other: "Schema") -> "Schema":
        """Both schemas; where both set a field of a slot, `other` wins."""
        merged = dict(self._slots)
        for name, slot in other.items():
            merged[name] = merged.get(name, slot).model_copy(update=slot.model_dump(exclude_defaults=True))
        return Schema(merged)

    @property
    def domains(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(domain_of, self)))

    def restricted(self, domains: Collection[str]) -> "Schema":
        keep = {domain.casefold() for domain in domains}
        return Schema({name: slot for name, slot in self.items() if domain_of(name).casefold() in keep})

    def to_dict(self) -> dict[str, dict[str, dict[str, Any]]]:
        """The layout of a schema file."""
        nested: dict[str, dict[str, dict[str, Any]]] = {}
        for name, slot in self.items():
            nested.setdefault(domain_of(name), {})[name_of(name)] = slot.model_dump(mode="json", exclude_defaults=True)
        return nested

    @classmethod
    def from_dict(cls, content: Any, place: str = "schema") -> "Schema":
        """Check and read the layout of a schema file; `place` names it in errors."""
        if not isinstance(content, Mapping):
            raise FewturnError(f"{place}: expected domains with their slots, as in `clinic: {{day: {{type: day}}}}`.")
        slots: dict[str, Slot] = {}
        for domain, entries in content.items():
            if "-" in str(domain):
                raise FewturnError(f"{place}: the domain {domain!r} holds a hyphen. Put slots under their domain.")
            if not isinstance(entries, Mapping):
                raise FewturnError(f"{place}: {domain} must hold slots, as in `{domain}: {{day: {{type: day}}}}`.")
            for name, fields in entries.items():
                if not str(domain).strip() or not str(name).strip():
                    raise FewturnError(f"{place}: {f'{domain}-{name}'!r} has a blank domain or slot name. Fill it in.")
                slot = slots[f"{domain}-{name}"] = checked_slot(fields, f"{place}: {domain}-{name}")
                for other in (*slot.differs_from, *slot.before):
                    if other == name or other not in entries:
                        raise FewturnError(f"{place}: {domain}-{name} names {other!r}. Name another slot of {domain}.")
        return cls(slots)


def checked_slot(fields: Any, place: str) -> Slot:
    """A slot from its fields in a schema file; `place` names it in errors."""
    if not isinstance(fields or {}, Mapping):
        raise FewturnError(f"{place} must hold fields, as in `{{type: open, description: doctor to see}}`.")
    given = {str(key).lower(): _unquoted(value, place) for key, value in (fields or {}).items()}
    for key in (
        "differs_from",
        "before",
        *(["values"] if str(given.get("type", "categorical")).lower() == "categorical" else []),
    ):
        given |= {key: _listed(given[key], place)} if key in given else {}
    if isinstance(given.get("synonyms"), Mapping):
        given["synonyms"] = {choice: _listed(words, place) for choice, words in given["synonyms"].items()}
    try:
        slot = Slot.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        remedy = f"use {', '.join(Slot.model_fields)}" if problem["type"] == "extra_forbidden" else problem["msg"]
        field, remedy = problem["loc"][0], remedy.removeprefix("Value error, ")
        raise FewturnError(f"{place} has a bad field {field!r}: {remedy}.") from None
    if conflict := _bounds_conflict(slot) or _choices_conflict(slot):
        raise FewturnError(f"{place} {conflict}.")
    return slot


def _unquoted(value: Any, place: str) -> Any:
    """Without the curly quotes of a word processor, which YAML takes for text."""
    if isinstance(value, list | tuple):
        items = [_unquoted(item, place) for item in value]
        if any(isinstance(item, str) and item.startswith("“") and "”" not in item for item in items):
            raise FewturnError(f'{place} has a comma between curly quotes. Use straight quotes, as in "a, b".')
        return items
    if isinstance(value, Mapping):
        return {_unquoted(key, place): _unquoted(item, place) for key, item in value.items()}
    return re.sub(r"^[“„‘]([^“”‘]*)[”“’]$", r"\1", value.strip()) if isinstance(value, str) else value


def _listed(value: Any, place: str) -> Any:
    """A list written without its brackets."""
    return _unquoted(re.split(r",(?!\d{3})|[;\n]", value), place) if isinstance(value, str) else value


def _bounds_conflict(slot: Slot) -> str | None:
    limits = [limit for limit in (slot.min, slot.max) if limit is not None]
    kind = slot.type or bounded_type(slot)
    if limits and kind not in ORDERED:
        return f"has a min or max, which needs one of the types {', '.join(ORDERED)}. Give it one"
    bounds = [bound_of(str(kind), limit, date.today()) for limit in limits]
    if None in bounds:
        return (
            f"has the bound {limits[bounds.index(None)]!r}, which is no exact {kind}. Write it as {ORDERED[str(kind)]}"
        )
    if bounds and kind not in ("time", "date") and bounds[0] > bounds[-1]:
        return "has a min above its max. Swap them"
    return None


def bounded_type(slot: Slot) -> SlotType | None:
    """The type that a slot's `min` and `max` are written in."""
    limits = [limit for limit in (slot.min, slot.max) if limit is not None]
    kinds = (kind for kind in ORDERED if all(bound_of(kind, limit, date.today()) is not None for limit in limits))
    return cast(SlotType | None, next(kinds, None)) if limits else None


def _choices_conflict(slot: Slot) -> str | None:
    choices = BOOLEANS if slot.type == "boolean" else [normalize(value) or value for value in slot.values]
    if slot.synonyms and slot.type not in (None, "categorical", "boolean"):
        return "has synonyms, which only choices have. Make it categorical"
    if strays := [choice for choice in slot.synonyms if choices and (normalize(choice) or choice) not in choices]:
        return f"has synonyms for {strays[0]!r}, which is not among its values. Add it, or mend its spelling"
    if slot.many and (
        slot.type == "boolean" or any(";" in value for value in slot.values if slot.type == "categorical")
    ):
        return "cannot be a list of yes and no, or of choices that hold a semicolon. Remove `many`"
    return None
