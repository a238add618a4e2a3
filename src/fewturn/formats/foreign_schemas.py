"""Schemas written for other tools: JSON Schema, tool definitions, Rasa domains and SGD's services."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from fewturn.dialogues.model import find_domain
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.values.json_schema import domain_name, fields_of

Slots = dict[str, dict[str, Any]]
Domains = dict[str, Callable[[], Slots]]
"""Each domain's slots are read only if it is wanted, so that one tool which cannot be tracked does not bar the rest."""

_PARAMETERS = ("parameters", "input_schema", "inputSchema", "schema")
_RASA_TYPES = {"bool": "boolean", "float": "number", "categorical": "categorical"}
_RASA_OWN_SLOTS = ("requested_slot", "session_started_metadata")


def read_foreign(content: Any, place: str, domain: str | None, fallback: str) -> Schema | None:
    """The schema, or None if `content` is in no foreign layout. `fallback` names a domain that has no name."""
    try:
        domains = _domains(content, place, domain, domain_name(fallback) or "request")
        if domains is None:
            return None
        if domain is not None and domains:
            chosen = next(iter(domains)) if len(domains) == 1 else find_domain(domain, domains)
            domains = {domain: domains[chosen]}
        found = {name: slots for name, read in domains.items() if (slots := read())}
    except FewturnError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise FewturnError(f"{place} is a malformed schema ({error!r}). Check it with the tool it is for.") from None
    if not found:
        raise FewturnError(f"{place} describes nothing to track. Give it properties or slots.")
    return Schema.from_dict(found, place)


def _domains(content: Any, place: str, domain: str | None, fallback: str) -> Domains | None:
    if isinstance(content, Mapping):
        if _is_json_schema(content):
            return {domain_name(content.get("title", "")) or fallback: partial(_properties, content, place)}
        if _is_rasa(content):
            return _rasa(content, domain, fallback)
        listed = [content[key] for key in ("tools", "functions") if isinstance(content.get(key), list)]
        content = listed[0] if listed else [content]
    if not isinstance(content, list | tuple):
        return None
    domains: Domains = {}
    for entry in (entry for entry in content if isinstance(entry, Mapping)):
        tool = entry.get("function") or entry.get("json_schema") or entry
        if isinstance(entry.get("service_name"), str):
            name, read = entry["service_name"].replace("-", "_"), partial(_sgd, entry)
        elif isinstance(tool, Mapping) and isinstance(tool.get("name"), str):
            parameters: Mapping[str, Any] = next((tool[key] for key in _PARAMETERS if tool.get(key)), {})
            if not any(parameters.get(key) for key in ("properties", "$ref", "allOf")):
                continue
            name, read = domain_name(tool["name"]), partial(_properties, parameters, f"{place}: {tool['name']}")
        else:
            continue
        if domains.setdefault(name, read) is not read:
            raise FewturnError(f"{place} describes {name} twice. Keep one.")
    return domains or None


def _is_json_schema(content: Mapping[str, Any]) -> bool:
    """fewturn's own layout has a mapping under every key, and may have a domain named "properties"."""
    if content.get("type") == "object" or any(isinstance(content.get(key), str) for key in ("$schema", "$ref")):
        return True
    properties = content.get("properties")
    if not isinstance(properties, Mapping):
        return isinstance(content.get("allOf"), list)
    kinds = [entry.get("type") for entry in properties.values() if isinstance(entry, Mapping)]
    return any(not isinstance(v, Mapping) for v in content.values()) or "string" in kinds or "integer" in kinds


def _properties(schema: Mapping[str, Any], place: str) -> Slots:
    return {name: slot for field in fields_of(schema, place) for name, slot in field.slots.items()}


def _is_rasa(content: Mapping[str, Any]) -> bool:
    slots = content.get("slots")
    if not isinstance(slots, Mapping):
        return "intents" in content and not isinstance(content["intents"], Mapping)
    entries = [entry for entry in slots.values() if isinstance(entry, Mapping)]
    marked = any(
        "mappings" in entry or entry.get("type") in ("text", "bool", "float", "list", "any") for entry in entries
    )
    return marked or any(key in content for key in ("version", "intents", "forms", "responses"))


def _rasa(content: Mapping[str, Any], domain: str | None, fallback: str) -> Domains:
    """Each of several forms is a domain, unless `domain` names them all."""
    listed = content.get("forms") if isinstance(content.get("forms"), Mapping) else {}
    forms = {
        domain_name(name).removesuffix("_form"): list((form or {}).get("required_slots", form) or ())
        for name, form in (listed or {}).items()
    }
    required = {name for names in forms.values() for name in names}
    slots = {
        name: _rasa_slot(entry or {}, (content.get("responses") or {}).get(f"utter_ask_{name}"), name in required)
        for name, entry in (content.get("slots") or {}).items()
        if name in required or not (name in _RASA_OWN_SLOTS or _set_by_code(entry or {}))
    }
    if len(forms) < 2 or (domain is not None and domain.lower() not in forms):
        order = [*(name for names in forms.values() for name in names), *slots]
        groups = {next(iter(forms), fallback): order}
    else:
        groups = forms | {fallback: [*forms.get(fallback, ()), *(name for name in slots if name not in required)]}
    return {title: partial(dict, {n: slots[n] for n in names if n in slots}) for title, names in groups.items()}


def _set_by_code(entry: Mapping[str, Any]) -> bool:
    mappings = entry.get("mappings") or ()
    return bool(mappings) and all(mapping.get("type") in ("custom", "controlled") for mapping in mappings)


def _rasa_slot(entry: Mapping[str, Any], asking: Any, required: bool) -> dict[str, Any]:
    kind = _RASA_TYPES.get(entry.get("type", ""), "open")
    return {
        "type": kind,
        "description": entry.get("description"),
        "questions": [ask["text"] for ask in asking or () if "{" not in ask.get("text", "{")],
        "values": [value for value in entry.get("values") or () if kind == "categorical" and value != "__other__"],
        "required": required,
        "many": entry.get("type") == "list",
    }


def sgd_slots(service: Mapping[str, Any], used: Collection[str] = ()) -> Slots:
    """The slots that a state can hold: an intent's arguments and those `used`, but not results such as a price."""
    intents, prefix = service.get("intents") or (), f"{service['service_name']}-"
    asked = {slot for intent in intents for key in ("required_slots", "optional_slots") for slot in intent.get(key, ())}
    return {
        entry["name"].removeprefix(prefix): sgd_slot(entry)
        for entry in service["slots"]
        if not intents or entry["name"] in asked or entry["name"].removeprefix(prefix) in used
    }


def sgd_slot(entry: Mapping[str, Any]) -> dict[str, Any]:
    """A slot as SGD and ConvLab-3 declare it."""
    closed = entry.get("possible_values") if entry.get("is_categorical") in (True, "true") else None
    return {
        "type": "categorical" if closed else None,
        "description": entry.get("description") or None,
        "values": closed or (),
    }


def _sgd(service: Mapping[str, Any]) -> Slots:
    """A slot is required if every intent needs it."""
    needs = [intent.get("required_slots", ()) for intent in service.get("intents") or ()]
    return {
        name: slot | {"required": bool(needs) and all(name in need for need in needs)}
        for name, slot in sgd_slots(service).items()
    }
