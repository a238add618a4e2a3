"""What the slots of a domain mean. Every field is optional; `inference` fills in the rest."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from fewturn.dialogues.model import domain_of, name_of
from fewturn.errors import FewturnError

SlotType = Literal["open", "categorical", "time", "number", "day"]


class Slot(BaseModel):
    """One slot. `values` is the closed set of a categorical slot, and examples for any other.

    `differs_from` and `before` name slots of the same domain, and bind augmenters: this slot's value is never equal
    to theirs, or is an earlier time than theirs.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    type: SlotType | None = None
    description: str | None = None
    questions: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    differs_from: tuple[str, ...] = ()
    before: tuple[str, ...] = ()

    @field_validator("type", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return (value.strip().lower() or None) if isinstance(value, str) else value

    @field_validator("questions", "values", "differs_from", "before", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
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
