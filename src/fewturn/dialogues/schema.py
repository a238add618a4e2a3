"""What the slots of a domain mean. Every field is optional; `inference` fills in the rest."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date, time
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from fewturn.dialogues.model import domain_of, name_of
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
                slot = slots[f"{domain}-{name}"] = _slot(fields, f"{place}: {domain}-{name}")
                for other in (*slot.differs_from, *slot.before):
                    if other == name or other not in entries:
                        raise FewturnError(f"{place}: {domain}-{name} names {other!r}. Name another slot of {domain}.")
        return cls(slots)


def _slot(fields: Any, place: str) -> Slot:
    if not isinstance(fields or {}, Mapping):
        raise FewturnError(f"{place} must hold fields, as in `{{type: open, description: doctor to see}}`.")
    try:
        return Slot.model_validate({str(key).lower(): value for key, value in (fields or {}).items()})
    except ValidationError as error:
        problem = error.errors()[0]
        remedy = f"use {', '.join(Slot.model_fields)}" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise FewturnError(f"{place} has a bad field {problem['loc'][0]!r}: {remedy}.") from None
