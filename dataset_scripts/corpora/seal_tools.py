"""Seal-Tools: thousands of described schemas, and requests that fill some of them."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.schema import Schema, Slot, SlotType

from .corpus import Contents, CorpusScript, snake_case

_TOOLS = "Seal-Tools_Dataset/tool.jsonl"
_TYPES: dict[str, SlotType] = {"int": "number", "float": "number", "bool": "boolean"}
_EXAMPLES = re.compile(r"[ ,]*\(?\b(?:e\.g\.,?|such as) ([^()]*)\)?\.?$")
_PLACEHOLDER = re.compile(r"\b(specific|specified|given|particular|certain|provided) $")


class SealTools(CorpusScript):
    name = "seal-tools"
    repository, commit = "fairyshine/Seal-Tools", "ce753ecd60ed08dd376984035de531ab8421f1c6"

    title = "Seal-Tools"
    description = "Model-written schemas of some 4,000 tools, and single requests that call them."
    license = "apache-2.0"
    credit = "Seal-Tools: Wu et al. 2024. Model-written."
    notes = (
        "A tool is a domain, and the examples in a description are its slot's `values`. Most tools have no dialogue.",
        "A request keeps only the calls whose every value it quotes. Upstream's `dev` is `train`.",
    )

    def schema(self, files: Contents) -> Schema:
        tools = {snake_case(tool["api_name"]): tool for tool in map(json.loads, files[_TOOLS].splitlines())}
        return Schema(
            {
                f"{domain}-{snake_case(name)}": _slot(parameter, name in tool["required"])
                for domain, tool in tools.items()
                for name, parameter in tool["parameters"].items()
            }
        )

    def dialogues(self, files: Contents, schema: Schema) -> Iterator[tuple[str, Dialogue]]:
        for path, content in files.items():
            for row in map(json.loads, content.splitlines() if path != _TOOLS else ()):
                calls = Counter(call["api"] for call in row["calling"])
                states = {
                    snake_case(c["api"]): _state(c, row["query"], schema)
                    for c in row["calling"]
                    if calls[c["api"]] == 1
                }
                if domains := tuple(domain for domain, state in states.items() if state):
                    turn = Turn("", row["query"], {slot: v for state in states.values() for slot, v in state.items()})
                    yield "test" if "/test_" in path else "train", Dialogue(row["id"], domains, [turn])


def _slot(parameter: Mapping[str, str], required: bool) -> Slot:
    kind = _TYPES.get(parameter["type"], "open")
    listed = _EXAMPLES.search(parameter["description"])
    examples = [text.strip(" '\".") for text in re.split(r", (?:or |and )?| or ", listed[1])] if listed else []
    values = tuple(text for text in examples if text != "etc" and kind != "boolean")
    return Slot(type=kind, description=_EXAMPLES.sub("", parameter["description"]), values=values, required=required)


def _state(call: Any, text: str, schema: Schema) -> State:
    """The call's values as the text spells them, or nothing if one is not quoted or only stands for a value."""
    state: State = {}
    for name, value in call["parameters"].items():
        slot = f"{snake_case(call['api'])}-{snake_case(name)}"
        if str(value).startswith("API_call_"):
            continue
        spelt = f"{value:g}" if isinstance(value, float) and value.is_integer() else str(value)
        found = re.search(rf"(?<![\w.]){re.escape(spelt)}(?:\.0)?(?!\w|\.\d)", text, re.IGNORECASE)
        if not spelt or not found or slot not in schema or schema[slot].type == "boolean":
            return {}
        generic = spelt.casefold() in f"{name} {schema[slot].description}".casefold().replace("_", " ")
        if generic or _PLACEHOLDER.search(text[: found.start()]):
            return {}
        state[slot] = (found[0],)
    return state
