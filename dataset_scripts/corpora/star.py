"""STAR. Its only labels are the wizard's database queries, so each value is traced to the turn that says it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.schema import Schema

from .corpus import Contents, CorpusScript, slot_entries
from .star_mentions import mention, unexplained

_VALUE = re.compile(r'(?:api\.is_equal_to\()?"?([^"()]*)"?\)?')
_FORGOTTEN = re.compile(r"forg[eo]t|(n't|n’t|not|nt) (\w+ )?(know|remember|recall|have)|no idea", re.IGNORECASE)


class STAR(CorpusScript):
    name = "star"
    repository, commit = "RasaHQ/STAR", "3058975092cdd09798e4a3a9e4ae135755824545"

    title = "STAR"
    description = "Chats between two people about banking, doctors, parties, rides and more, with many short replies."
    license = "mit"
    credit = "STAR: Mosig et al. 2020."
    notes = (
        "A task is a domain. Only complete dialogues of one task are read, and searches and trivia are left out.",
        "A value of the wizard's query is set at the first turn in which the user says it. A dialogue is cut where a "
        "value cannot be placed, or where the user says one that no query holds.",
        "Slots of free text are left out. The slots' names and descriptions are model-written.",
    )

    def dialogues(self, files: Contents, schema: Schema) -> Iterator[tuple[str, Dialogue]]:
        schemas = {domain: schema.restricted([domain]) for domain in schema.domains}
        for chat in map(json.loads, files.values()):
            task = chat["Scenario"]["WizardCapabilities"][0]["Task"]
            if task in schemas:
                turns = list(_turns(_placed(chat["Events"], schemas[task]), schemas[task]))
                if turns and turns[-1].state:
                    yield "train", Dialogue(f"star-{chat['DialogueID']}", (task,), turns)


@dataclass
class _Exchange:
    system: str
    act: str
    """The wizard's label for what was said last, such as `bank_ask_pin`."""
    user: str
    changes: State = field(default_factory=dict)


def _placed(events: Any, schema: Schema) -> list[_Exchange]:
    """The exchanges with their changes, up to the last query whose values can all be placed."""
    slots = {slot_entries("star")[slot]["upstream"]: slot for slot in schema}
    exchanges: list[_Exchange] = []
    held: dict[str, tuple[str, int]] = {}
    system, act, trusted = "", "", 0
    for event in events:
        if event["Action"] in ("utter", "pick_suggestion"):
            text = " ".join(event["Text"].split())
            if event["Agent"] != "User":
                system, act = f"{system} {text}".strip(), event.get("ActionLabel", "")
            elif text:
                exchanges.append(_Exchange(system, act, text))
                system, act = "", ""
        elif event["Action"] == "query":
            for name, written in (pair for constraint in event["Constraints"] for pair in constraint.items()):
                value = found[1].strip().casefold() if (found := _VALUE.fullmatch(str(written))) else ""
                before, start = held.get(name, (None, 0))
                if name in slots and value != before:
                    at = _place(exchanges, max(start, trusted - 1), slots[name], value, schema)
                    if at is None:
                        return exchanges[:trusted]
                    held[name] = value, at + 1
            trusted = len(exchanges)
    return exchanges[: trusted and trusted + 2]


def _place(exchanges: list[_Exchange], start: int, slot: str, value: str, schema: Schema) -> int | None:
    for at, exchange in list(enumerate(exchanges))[start:]:
        if value and (found := mention(slot, schema[slot], value, exchange.system, exchange.user)):
            exchange.changes[slot] = found
            return None if list(exchange.changes.values()).count(found) > 1 else at
    return None


def _turns(exchanges: list[_Exchange], schema: Schema) -> Iterator[Turn]:
    """Stops at a turn that seems to give more than its labels hold."""
    state: State = {}
    for exchange in exchanges:
        before, state = state, state | exchange.changes
        asked = [slot for slot in schema if exchange.act.endswith(slot_entries("star")[slot].get("ask", " "))]
        declined = tuple(slot for slot in asked if slot not in state)
        if declined and (exchange.changes or not _FORGOTTEN.search(exchange.user)):
            return
        if unexplained(exchange.user, schema, [*before.items(), *exchange.changes.items()]):
            return
        yield Turn(exchange.system, exchange.user, state, declined=declined)
