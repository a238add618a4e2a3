"""The layout of SGD and MultiWOZ 2.2, and the Hub's rows of both."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue, State, domain_of, name_of
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema, Slot
from fewturn.formats.contract import Source
from fewturn.formats.corpus import CorpusFormat, Files, by_split, split_of
from fewturn.formats.documents import Archive
from fewturn.formats.fields import text_of, texts_of
from fewturn.formats.foreign_schemas import sgd_slots
from fewturn.formats.layouts.common import (
    Utterance,
    dialogue_of,
    expecting,
    facts_in,
    member_records,
    pair_up,
    read_records,
    starts_with,
)
from fewturn.formats.layouts.sgd_export import write_sgd
from fewturn.terminal import progress

SCHEMA = "schema.json"
_DIALOGUES = re.compile(r"(^|/)dialogues_\d+\.json(\.gz)?$")
_SPEAKERS = {0: "user", 1: "system"}


class SGDLayout(CorpusFormat):
    def recognises_one(self, source: Source) -> bool:
        turns = source.first.get("turns")
        first = turns[0] if isinstance(turns, list) and turns else turns
        return isinstance(first, dict) and "speaker" in first and ("frames" in first or "services" in source.first)

    def read_one(self, source: Source) -> Dataset:
        dialogues = read_records(source, _dialogue)
        folder = source.path.absolute().parent
        beside = {SCHEMA: folder.parent / SCHEMA, f"{folder.name}/{SCHEMA}": folder / SCHEMA}
        files = Files({name: path for name, path in beside.items() if path.is_file()}, str(folder.parent))
        # Only a file under its upstream name is taken to belong with the schema beside it.
        name = f"{folder.name}/{source.path.name}"
        schemas = [_schema_of(files, name)] if _DIALOGUES.search(name) else []
        return _dataset(dialogues, facts_in(source.records), files, schemas)

    def recognises_corpus(self, corpus: Archive) -> bool:
        return any(starts_with(corpus, name, b"[", "speaker") for name in dialogue_files(corpus)[:1])

    def read_corpus(self, corpus: Archive) -> Dataset | DatasetDict:
        names = dialogue_files(corpus)
        groups: dict[str | None, list[str]] = {}
        for name in names:
            groups.setdefault(split_of(PurePosixPath(name).parent.name), []).append(name)
        splits = {}
        with progress("Reading", len(names), "file") as advance:
            for split, members in groups.items():
                dialogues, stored = [], []
                for name in members:
                    records = member_records(corpus, name)
                    dialogues += [_dialogue(record, place) for place, record in records]
                    stored += records[:1]
                    advance(1)
                splits[split] = _dataset(dialogues, facts_in(stored), corpus, [_schema_of(corpus, n) for n in members])
        return by_split(splits, corpus.place)

    def write(self, dataset: Dataset, path: Path) -> None:
        write_sgd(dataset, path)


def dialogue_files(corpus: Archive) -> list[str]:
    return sorted(filter(_DIALOGUES.search, corpus.names))


def _schema_of(corpus: Archive, name: str) -> str | None:
    """SGD keeps a schema in each split's folder, and MultiWOZ 2.2 one above them."""
    nearest = (str(folder / SCHEMA) for folder in PurePosixPath(name).parents[:2])
    return next((n for n in nearest if n in corpus.names and starts_with(corpus, n, b"[", "service_name")), None)


def _dataset(
    dialogues: list[Dialogue], facts: Metadata | None, corpus: Archive, schemas: Sequence[str | None]
) -> Dataset:
    """An export's own facts hold its whole declared schema, so the schema file counts only without them."""
    if facts is None:
        facts = Metadata()
        used = {slot for dialogue in dialogues for turn in dialogue.turns for slot in turn.state or ()}
        for name in filter(None, dict.fromkeys(schemas)):
            facts = replace(facts, schema=facts.schema | _schema(corpus, name, used))
    return to_dataset(dialogues, facts)


def _schema(corpus: Archive, name: str, used: set[str]) -> Schema:
    slots: dict[str, Slot] = {}
    for place, service in member_records(corpus, name):
        with expecting("SGD schema", place):
            domain = _domain(service["service_name"])
            own = {name_of(slot) for slot in used if domain_of(slot) == domain}
            slots |= {f"{domain}-{slot}": Slot(**fields) for slot, fields in sgd_slots(service, own).items()}
    return Schema(slots)


def _domain(service: str) -> str:
    return service.replace("-", "_")


def _slot_name(service: str, name: str) -> str:
    return f"{_domain(service)}-{name.removeprefix(f'{service}-')}"


def _dialogue(record: Any, place: str) -> Dialogue:
    with expecting("SGD", place):
        name = record["dialogue_id"]
    place = f"{place}, dialogue {name!r}"
    with expecting("SGD", place):
        turns = pair_up(_utterances(record["turns"], place), place)
        domains = list(map(_domain, texts_of(record.get("services"), f"{place}: a service")))
        return dialogue_of(name, domains, turns, record, place)


def _utterances(turns: Any, place: str) -> Iterator[Utterance]:
    """A frame holds one service's whole state. A service with no frame in a turn keeps the state that it had."""
    state: State = {}
    for turn in _items(turns):
        speaker = _SPEAKERS.get(turn["speaker"], turn["speaker"])
        frames = _items(turn.get("frames") or [])
        stated = [frame for frame in frames if frame.get("state") is not None and speaker.strip().lower() != "system"]
        if stated:
            services = {_domain(frame["service"]) for frame in stated}
            state = {slot: values for slot, values in state.items() if domain_of(slot) not in services}
        for frame in stated:
            for name, label in _slot_values(frame["state"]):
                if values := texts_of(label, f"{place}: the value of {name}"):
                    state[_slot_name(frame["service"], name)] = values
        labelled = stated or (not frames and turn.get("frames") is not None)
        yield speaker, text_of(turn["utterance"], f"{place}: an utterance"), dict(state) if labelled else None


def _items(content: Any) -> list[Any]:
    """A list of objects. The Hub's rows store one as an object of lists."""
    if isinstance(content, dict):
        return [dict(zip(content, row, strict=True)) for row in zip(*content.values(), strict=True)]
    return content


def _slot_values(state: Any) -> Iterator[tuple[str, Any]]:
    content = state["slots_values"] if "slots_values" in state else state["slot_values"]
    for names, lists in (("slots_values_name", "slots_values_list"), ("slot_name", "slot_value_list")):
        if isinstance(content, list) and all(names in entry for entry in content):
            return ((entry[names], entry[lists]) for entry in content)
        if isinstance(content, dict) and names in content and lists in content:
            return zip(content[names], content[lists], strict=True)
    return iter(content.items())
