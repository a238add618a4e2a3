"""The slots that a JSON Schema describes."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from fewturn.dialogues.inference import words_of
from fewturn.errors import FewturnError

Node = dict[str, Any]

MAX_FIELDS = 1000
_MAX_DEPTH = 20
_FORMATS = {"date": "date", "time": "time", "duration": "duration", "email": "email", "idn-email": "email"}
_FORMATS |= dict.fromkeys(("phone", "phone-number", "tel"), "phone") | dict.fromkeys(("money", "currency"), "money")


class Field(NamedTuple):
    """One value of an instance, with the slots that it is tracked as: none for a constant, and two for a date-time."""

    path: tuple[str, ...]
    slots: dict[str, dict[str, Any]]
    node: Node
    """The value's own schema, or its items', with references and unions resolved and `type` as a set."""
    nullable: tuple[int, ...]
    """The lengths at which the path may end in null."""


def domain_name(title: object) -> str:
    return re.sub(r"\W+", "_", str(title).lower()).strip("_")


def fields_of(schema: Mapping[str, Any], place: str) -> list[Field]:
    """The values of an object. The names of nested ones are joined by `_`."""
    walk = _Walk(schema, place)
    found: list[Field] = []
    names: set[str] = set()
    for field in walk.fields(walk.resolved(schema, ()), (), (), required=True):
        if repeated := names.intersection(field.slots):
            raise FewturnError(f"{place}: two fields would both be the slot {repeated.pop()!r}. Rename one.")
        names.update(field.slots)
        found.append(field)
    return found


class _Walk:
    def __init__(self, root: Mapping[str, Any], place: str) -> None:
        self.root, self.place, self.steps = root, place, 0

    def refusal(self, path: tuple[str, ...], what: str) -> FewturnError:
        return FewturnError(
            f"{self.place}: {'.'.join(path) or 'the schema'} is {what}, which cannot be tracked. "
            "Leave it out, or make it a plain value, a list of plain values or an object of those."
        )

    def fields(self, node: Node, path: tuple[str, ...], nulls: tuple[int, ...], *, required: bool) -> Iterator[Field]:
        for name, entry in node.get("properties", {}).items():
            here = (*path, str(name))
            child = self.resolved(entry, here)
            nullable = (*nulls, len(here)) if "null" in child["type"] else nulls
            must = required and name in node["required"] and not nullable
            if child.get("readOnly") in (True, "true"):
                continue
            if child.get("properties"):
                if child.get("$ref", here) in node.get("within", ()) or len(here) > _MAX_DEPTH:
                    raise self.refusal(here, "an object that holds itself")
                child["within"] = (*node.get("within", ()), child.get("$ref"))
                yield from self.fields(child, here, nullable, required=must)
            else:
                yield self.leaf(child, here, required=must, nullable=nullable)

    def leaf(self, node: Node, path: tuple[str, ...], *, required: bool, nullable: tuple[int, ...]) -> Field:
        name, many = "_".join(path), "array" in node["type"] and not is_money(node)
        title = node.get("title") if "$ref" not in node else None
        titled = title if title and words_of(str(title)) != words_of(path[-1]) else None
        slot = {"description": node.get("description") or titled, "required": required, "many": many}
        if many:
            if node.get("prefixItems") or isinstance(node.get("items"), list):
                raise self.refusal(path, "a tuple")
            node = self.resolved(node.get("items", {}), path)
            if node["type"] & {"object", "array"} and not is_money(node):
                raise self.refusal(path, f"a list of {'objects' if 'object' in node['type'] else 'lists'}")
        elif "object" in node["type"]:
            raise self.refusal(path, "an object with no fixed properties")
        if "const" in node and not many:
            return Field(path, {}, node, nullable)
        if node.get("format") != "date-time":
            return Field(path, {name: slot | _constraints(node)}, node, nullable)
        if many:
            raise self.refusal(path, "a list of date-times")
        about = slot["description"] or words_of(name)
        parts = {
            f"{name}_{part}": slot | {"type": part, "description": f"{about} ({part})"} for part in ("date", "time")
        }
        parts[f"{name}_date"] |= {side: str(limit).partition("T")[0] for side, limit in _bounds(node).items()}
        return Field(path, parts, node, nullable)

    def resolved(self, entry: Any, path: tuple[str, ...], depth: int = 0) -> Node:
        self.steps += 1
        if self.steps > 10 * MAX_FIELDS:
            raise FewturnError(f"{self.place} is over the limit of about {MAX_FIELDS:,} fields. Keep those to track.")
        if depth > _MAX_DEPTH:
            raise self.refusal(path, "a reference to itself")
        if entry in (True, "true", None):
            entry = {}
        if not isinstance(entry, Mapping) or not isinstance(entry.get("properties", {}), Mapping):
            raise FewturnError(f'{self.place}: {".".join(path)} is no JSON Schema. Write it as {{"type": "string"}}.')
        parts = [self.target(entry["$ref"], path)] if "$ref" in entry else []
        parts = [self.resolved(part, path, depth + 1) for part in (*parts, *entry.get("allOf", ()))]
        if options := entry.get("anyOf") or entry.get("oneOf"):
            parts.append(self.united([self.resolved(option, path, depth + 1) for option in options], path))
        kinds = entry.get("type", [])
        own = {kind or "null" for kind in (kinds if isinstance(kinds, list) else [kinds])}
        own |= {"object"} if "properties" in entry else {"array"} if "items" in entry else set()
        own |= {"null"} if entry.get("nullable") in (True, "true") or None in entry.get("enum", ()) else set()
        node: Node = {"type": set()}
        for part in (*parts, {**entry, "type": own}):
            merged: Node = {"type": node["type"] | part["type"]}
            merged["properties"] = {**node.get("properties", {}), **part.get("properties", {})}
            lists = [each["required"] for each in (node, part) if isinstance(each.get("required"), list)]
            node = node | part | merged | {"required": [name for names in lists for name in names]}
        return node

    def united(self, options: list[Node], path: tuple[str, ...]) -> Node:
        kinds = set().union(*(option["type"] for option in options))
        real = [option for option in options if option["type"] != {"null"}]
        choices = [value for o in real for value in ([o["const"]] if "const" in o else o.get("enum", ()))]
        if len(real) == 1:
            return real[0] | {"type": kinds}
        if "object" in kinds:
            raise self.refusal(path, "a choice between objects")
        if "array" in kinds:
            return next(option for option in real if "array" in option["type"]) | {"type": kinds}
        if real and all("const" in option or "enum" in option for option in real):
            titles = {str(o["const"]): [o["title"]] for o in real if "const" in o and "title" in o}
            return {"type": kinds, "enum": choices, "synonyms": titles}
        numeric = [option for option in real if option["type"] & {"number", "integer"}]
        if numeric and (len(numeric) == len(real) or ("number" in kinds and not choices)):  # Pydantic's Decimal
            return numeric[0] | {"type": kinds, "numeric": True}
        return {"type": kinds, "examples": choices}

    def target(self, reference: Any, path: tuple[str, ...]) -> Any:
        found: Any = self.root if str(reference).startswith("#") else None
        for step in str(reference).split("/")[1:]:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            found = found.get(key) if isinstance(found, Mapping) else None
        if found is None:
            where = ".".join(path) or "the schema"
            raise FewturnError(f"{self.place}: {where} refers to {reference}, which is not in it. Put it under $defs.")
        return found


def is_money(node: Node) -> bool:
    """Whether the node is what Pydantic makes of `Money`."""
    return [item.get("title") for item in node.get("prefixItems", ())] == ["Amount", "Currency"]


def _constraints(node: Node) -> dict[str, Any]:
    kinds = node["type"] - {"null"}
    choices = [value for value in node.get("enum", [node.get("const")]) if value not in (None, "")]
    if choices and kinds != {"boolean"}:
        return {"type": "categorical", "values": choices, "synonyms": node.get("synonyms")}
    if kind := "money" if is_money(node) else _FORMATS.get(node.get("format", "")):
        return {"type": kind, **_bounds(node)}
    if kinds == {"boolean"}:
        return {"type": "boolean"}
    if node.get("numeric") or (kinds and kinds <= {"integer", "number"}):
        return {"type": "number", "pattern": r"-?\d+" if kinds == {"integer"} else None, **_bounds(node)}
    examples = [example for example in node.get("examples") or () if isinstance(example, str)]
    return {"type": "open", "pattern": _whole(node.get("pattern")), "values": examples}


def _bounds(node: Node) -> dict[str, Any]:
    bounds: dict[str, Any] = {}
    for side, word, step in (("min", "Minimum", 1), ("max", "Maximum", -1)):
        strict = node.get(f"exclusive{word}")
        limit = node.get(word.lower(), node.get(f"format{word}"))
        if str(strict).lower() not in ("none", "true", "false"):
            limit = strict
        if limit is not None and "integer" in node["type"] and str(strict).lower() not in ("none", "false"):
            limit = step * (math.floor(step * float(limit)) + 1)
        bounds |= {} if limit is None else {side: limit}
    return bounds


def _whole(pattern: str | None) -> str | None:
    """JSON Schema searches for a pattern, but a slot's must match the whole value."""
    if not pattern:
        return None
    opens, closes = pattern.startswith("^"), pattern.endswith("$")
    if opens == closes and (opens or re.search(r"[+*{]", pattern)):
        return pattern
    return f"{'' if opens else '.*'}(?:{pattern}){'' if closes else '.*'}"
