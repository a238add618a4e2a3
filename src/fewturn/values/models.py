"""From a Pydantic class to a JSON Schema, and from a state back to an instance of the class."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import to_json

from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.normalize import BOOLEANS, normalize
from fewturn.dialogues.spellings.money import Money
from fewturn.errors import FewturnError
from fewturn.values.json_schema import Field, Node, domain_name, fields_of, is_money

Model = TypeVar("Model")


class _WithBounds(GenerateJsonSchema):
    """Keeps the bounds of dates, times and durations, which plain JSON Schema cannot hold."""

    def date_schema(self, schema: Any) -> JsonSchemaValue:
        return super().date_schema(schema) | _bounds(schema)

    def time_schema(self, schema: Any) -> JsonSchemaValue:
        return super().time_schema(schema) | _bounds(schema)

    def datetime_schema(self, schema: Any) -> JsonSchemaValue:
        return super().datetime_schema(schema) | _bounds(schema)

    def timedelta_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "format": "duration"} | _bounds(schema)


def _bounds(schema: Mapping[str, Any]) -> dict[str, str]:
    bounds = {}
    for side, keys, tense in (("formatMinimum", ("ge", "gt"), "future"), ("formatMaximum", ("le", "lt"), "past")):
        for limit in (schema[key] for key in keys if key in schema):
            bounds[side] = f"{limit.total_seconds():.0f} seconds" if isinstance(limit, timedelta) else limit.isoformat()
        if schema.get("now_op") == tense:
            bounds[side] = "today"
    return bounds


def json_schema_of(cls: type) -> dict[str, Any]:
    try:
        schema = TypeAdapter(cls).json_schema(by_alias=False, schema_generator=_WithBounds)
    except PydanticUserError as error:
        reason = error.message.partition("\n")[0]
        raise FewturnError(f"{cls.__name__} is no schema ({reason}). Give a Pydantic class of plain fields.") from None
    return {"title": cls.__name__, "type": "object"} | schema


def to_model(cls: type[Model], typed: Mapping[str, object]) -> Model:
    """A validated instance of a Pydantic class, from `state.typed`.

    Raises FewturnError, naming the slots, if a required one has no value or the class refuses one.
    """
    schema = json_schema_of(cls)
    fields, values = fields_of(schema, cls.__name__), _own(typed, domain_name(schema["title"]), cls.__name__)
    started = {field.path[:end] for field in fields if values.keys() & field.slots for end in range(len(field.path))}
    content: dict[str, Any] = {}
    for field in fields:
        given = [values[name] for name in field.slots if name in values]
        if 0 < len(given) < len(field.slots):
            raise FewturnError(f"{cls.__name__} needs both {' and '.join(field.slots)}. Ask for the missing one.")
        if given or (not field.slots and field.path[:-1] in {(), *started}):
            _parent(content, field.path)[field.path[-1]] = _value(field, given)
    adapter = TypeAdapter(cls)
    for _ in range(2):
        try:
            return adapter.validate_json(to_json(content), by_alias=False, by_name=True)
        except ValidationError as error:
            problems = error.errors()
        nulls = {field.path[:end] for field in fields for end in field.nullable}
        for path in nulls.intersection(problem["loc"] for problem in problems if problem["type"] == "missing"):
            _parent(content, path)[path[-1]] = None
    faults = [
        f"{'_'.join(map(str, problem['loc'])) or 'the whole'} "
        + ("has no sure value" if problem["type"] == "missing" else f"is refused ({problem['msg']})")
        for problem in problems
    ]
    raise FewturnError(f"The state is no valid {cls.__name__}: {'; '.join(faults)}. Ask again, or correct the slot.")


def _own(typed: Mapping[str, object], domain: str, place: str) -> dict[str, object]:
    """The values of the class's domain, by their bare names."""
    domains = {domain_of(slot) for slot in typed}
    if domain not in domains and len(domains) > 1:
        raise FewturnError(f"The state holds {', '.join(sorted(domains))}. Pass only the slots that are for {place}.")
    mine = (slot for slot in typed if domain not in domains or domain_of(slot) == domain)
    return {name_of(slot): typed[slot] for slot in mine if typed[slot] is not None}


def _parent(content: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    for step in path[:-1]:
        content = content.setdefault(step, {})
    return content


def _value(field: Field, given: list[Any]) -> Any:
    if len(given) != 1:
        return datetime.combine(*given) if given else field.node["const"]
    return (
        [_plain(item, field.node) for item in given[0]] if isinstance(given[0], list) else _plain(given[0], field.node)
    )


def _plain(value: Any, node: Node) -> Any:
    """A typed value in the form that its field takes."""
    for choice in node.get("enum", ()):
        same = BOOLEANS.get(normalize(str(choice))) is value if isinstance(value, bool) else str(choice) == str(value)
        if same:
            return choice
    if isinstance(value, Money) and not is_money(node):
        value = str(value) if node["type"] <= {"string", "null"} else value.amount
    if isinstance(value, Decimal) and "string" not in node["type"]:
        return int(value) if value == value.to_integral_value() else float(value)
    return value
