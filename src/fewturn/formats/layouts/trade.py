"""TRADE's `*_dials.json`, in and out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from datasets import Dataset

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue, State, Turn, Values, domain_of
from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.contract import Format, Placed, Source
from fewturn.formats.fields import text_of, texts_of
from fewturn.formats.layouts.common import Record, dialogue_of, expecting, export, json_array
from fewturn.formats.layouts.woz_labels import spaced_slot, woz_slot, woz_values
from fewturn.formats.native import carried


class TRADELayout(Format):
    def recognises(self, source: Source) -> bool:
        return "dialogue_idx" in source.first and "dialogue" in source.first

    def read(self, source: Source) -> Dataset:
        return source.collect(self.stream(source))

    def stream(self, source: Source) -> Placed:
        for place, record in source.records:
            with source.record():
                dialogue = _dialogue(record, place, source.domain)
                source.declare(record.get("fewturn"), place)
                yield place, dialogue

    def write(self, dataset: Dataset, path: Path) -> None:
        self.write_dialogues(iter_dialogues(dataset), carried(dataset), path)

    def write_dialogues(self, dialogues: Iterable[Dialogue], facts: Metadata, path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(json_array(export(dialogues, facts, _record)))


def _dialogue(record: Any, place: str, domain: str | None) -> Dialogue:
    with expecting("TRADE", place):
        name = record["dialogue_idx"]
    place = f"{place}, dialogue {name!r}"
    with expecting("TRADE", place):
        turns = [
            Turn(
                text_of(turn.get("system_transcript") or "", f"{place}: a system_transcript"),
                text_of(turn["transcript"], f"{place}: a transcript"),
                None if turn.get("belief_state") is None else _state(turn["belief_state"], place, domain),
            )
            for turn in record["dialogue"]
        ]
        return dialogue_of(name, record.get("domains"), turns, record, place)


def _state(beliefs: Any, place: str, domain: str | None) -> State:
    state: State = {}
    for belief in beliefs:
        if belief.get("act", "inform") != "inform":
            continue
        for slot, label in belief["slots"]:
            exact = belief.get("exact")
            # Once another program has changed the pair, the pair is what counts.
            if exact and _pair(exact["slot"], exact["values"]) == [slot, label]:
                state[exact["slot"]] = texts_of(exact["values"], f"{place}: the value of {slot}")
                continue
            if "-" not in slot and not domain:
                raise FewturnError(f"{place}: the slot {slot!r} names no domain. Give one with --domain, or `domain=`.")
            text = "|".join(texts_of(label, f"{place}: the value of {slot}"))
            name, values = _label(slot if "-" in slot else f"{domain}-{slot}", text)
            if values:
                state[name] = values
    return state


def _label(slot: str, text: str) -> tuple[str, Values]:
    domain, _, name = slot.partition("-")
    return woz_slot(domain, name), woz_values(text, domain)


def _pair(slot: str, values: Values) -> list[str]:
    return [spaced_slot(slot), values[0] if values else "none"]


def _belief(slot: str, values: Values) -> Record:
    """TRADE holds one spelling, and gives `none` and `|` a meaning. `exact` keeps what the pair would lose."""
    pair = _pair(slot, values)
    exact = {} if _label(*pair) == (slot, values) else {"exact": {"slot": slot, "values": values}}
    return {"slots": [pair], "act": "inform", **exact}


def _record(dialogue: Dialogue) -> Record:
    turns, domain = [], next(iter(dialogue.domains), "")
    for number, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        domain = next(map(domain_of, changed), domain)
        written: Record = {"turn_idx": number, "system_transcript": turn.system, "transcript": turn.user}
        if turn.state is not None:
            written["belief_state"] = [_belief(slot, values) for slot, values in turn.state.items()]
            written["turn_label"] = [_pair(slot, values) for slot, values in changed.items()]
        turns.append(written | {"system_acts": [], "domain": domain})
    return {"dialogue_idx": dialogue.id, "domains": dialogue.domains, "dialogue": turns}
