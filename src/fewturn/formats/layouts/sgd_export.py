"""Dialogues written in SGD's layout, with the spans and the schema that its models train on."""

import zipfile
from collections import defaultdict
from pathlib import Path

from datasets import Dataset

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.align import align
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import DONTCARE, Dialogue, State, domain_of, name_of
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.schema import Schema
from fewturn.formats.layouts.common import Record, export, json_array
from fewturn.formats.native import carried

INTENT = "Inform"
"""fewturn tracks no intents, so each service has this one."""

_Spans = dict[str, list[Record]]
"""The spans of one utterance, by service."""


def write_sgd(dataset: Dataset, path: Path) -> None:
    """One file of dialogues; under a name in `.zip`, that file and its `schema.json`."""
    schema = infer_schema(list(iter_dialogues(dataset)), about(dataset).schema)
    records = list(export(iter_dialogues(dataset), carried(dataset), lambda dialogue: _record(dialogue, schema)))
    if path.suffix.lower() != ".zip":
        path.write_bytes(b"".join(json_array(records)))
        return
    # Even when empty, these facts say what was declared; schema.json also holds what was inferred.
    records[0].setdefault("fewturn", Metadata().to_dict())
    services = [_service(domain, schema.restricted([domain])) for domain in schema.domains]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (("dialogues_001.json", records), ("schema.json", services)):
            archive.writestr(zipfile.ZipInfo(name), b"".join(json_array(content)), zipfile.ZIP_DEFLATED)


def _name(slot: str) -> str:
    """Readers strip a leading `service-`, so a name that itself starts that way keeps one more."""
    return slot if name_of(slot).startswith(f"{domain_of(slot)}-") else name_of(slot)


def _service(domain: str, schema: Schema) -> Record:
    slots = [
        {
            "name": _name(name),
            "description": slot.description or _name(name),
            "is_categorical": slot.type == "categorical",
            "possible_values": slot.values if slot.type == "categorical" else [],
        }
        for name, slot in schema.items()
    ]
    intent = {
        "name": INTENT,
        "description": f"Say what is wanted of {domain}",
        "is_transactional": False,
        "required_slots": [],
        "optional_slots": dict.fromkeys(map(_name, schema), DONTCARE),
        "result_slots": [],
    }
    return {"service_name": domain, "description": domain, "slots": slots, "intents": [intent]}


def _record(dialogue: Dialogue, schema: Schema) -> Record:
    spans = _spans(dialogue, schema)
    turns: list[Record] = []
    active, before = dialogue.domains[:1], State()
    for number, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        if number or turn.system:
            said = spans[number, "system"]
            frames = [_frame(service, said, {}) for service in dict.fromkeys([*active, *said])]
            turns.append({"speaker": "SYSTEM", "utterance": turn.system, "frames": frames})
        turns.append({"speaker": "USER", "utterance": turn.user})
        if turn.state is None:
            continue
        said = spans[number, "user"]
        touched = [domain_of(slot) for slot in turn.state | before if turn.state.get(slot) != before.get(slot)]
        active, before = tuple(dict.fromkeys([*touched, *said])) or active, turn.state
        turns[-1]["frames"] = [_frame(s, said, changed) | {"state": _state(s, turn.state)} for s in active]
    numbered = [{"turn_id": str(number), **turn} for number, turn in enumerate(turns)]
    return {"dialogue_id": dialogue.id, "services": dialogue.domains, "turns": numbered}


def _spans(dialogue: Dialogue, schema: Schema) -> dict[tuple[int, str], _Spans]:
    """Where each value of a slot that is not categorical was set, by turn and speaker."""
    spans: dict[tuple[int, str], _Spans] = defaultdict(dict)
    for update in align(dialogue, schema):
        if update.source and (update.slot not in schema or schema[update.slot].type != "categorical"):
            span = {"slot": _name(update.slot), "start": update.source.start, "exclusive_end": update.source.end}
            spans[update.source.turn, update.source.speaker].setdefault(domain_of(update.slot), []).append(span)
    return spans


def _frame(service: str, spans: _Spans, changed: State) -> Record:
    actions = [
        {"act": "INFORM", "slot": _name(slot), "values": values[:1], "canonical_values": values[:1]}
        for slot, values in changed.items()
        if values and domain_of(slot) == service
    ]
    return {"service": service, "slots": spans.get(service, []), "actions": actions}


def _state(service: str, state: State) -> Record:
    values = {_name(slot): values for slot, values in state.items() if domain_of(slot) == service}
    return {"active_intent": INTENT, "requested_slots": [], "slot_values": values}
