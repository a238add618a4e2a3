"""ConvLab-3's unified format: `dialogues.json` with `ontology.json`, usually in a zip."""

from collections.abc import Iterable
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue, State
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.formats.contract import Source
from fewturn.formats.corpus import CorpusFormat, Files, by_split, split_named
from fewturn.formats.documents import Archive
from fewturn.formats.fields import text_of, texts_of
from fewturn.formats.layouts.common import dialogue_of, expecting, member_records, pair_up, slot_of, starts_with
from fewturn.formats.layouts.woz_labels import woz_slot, woz_values

_DIALOGUES, _ONTOLOGY = "dialogues.json", "ontology.json"
_LAYOUT = "ConvLab-3"


class ConvLabLayout(CorpusFormat):
    def recognises_one(self, source: Source) -> bool:
        turns = source.first.get("turns")
        return isinstance(turns, list) and any(isinstance(turn, dict) and "utt_idx" in turn for turn in turns[:1])

    def read_one(self, source: Source) -> Dataset | DatasetDict:
        ontology = source.path.with_name(_ONTOLOGY)
        beside = {_ONTOLOGY: ontology} if source.path.name == _DIALOGUES and ontology.is_file() else {}
        return _splits(source.records, Files(beside, str(source.path.parent)), source.name)

    def recognises_corpus(self, corpus: Archive) -> bool:
        return (name := corpus.find(_DIALOGUES)) is not None and starts_with(corpus, name, b"[", "utt_idx")

    def read_corpus(self, corpus: Archive) -> Dataset | DatasetDict:
        return _splits(member_records(corpus, corpus.find(_DIALOGUES) or _DIALOGUES), corpus, corpus.place)


def _splits(records: Iterable[tuple[str, Any]], corpus: Archive, name: str) -> Dataset | DatasetDict:
    groups: dict[str | None, list[Dialogue]] = {}
    woz = False
    for place, record in records:
        with expecting(_LAYOUT, place):
            woz = str(record.get("dataset")).startswith("multiwoz")
            split = record.get("data_split") or None
            dialogue = _dialogue(record, f"{place}, dialogue {record['dialogue_id']!r}", woz)
            groups.setdefault(split and (split_named(split) or split), []).append(dialogue)
    facts = Metadata(_schema(corpus, woz))
    return by_split({split: to_dataset(dialogues, facts) for split, dialogues in groups.items()}, name)


def _slot_name(domain: str, name: str, woz: bool) -> str:
    return woz_slot(domain, name) if woz else f"{domain.replace('-', '_')}-{name}"


def _dialogue(record: Any, place: str, woz: bool) -> Dialogue:
    with expecting(_LAYOUT, place):
        utterances = (
            (turn["speaker"], text_of(turn["utterance"], f"{place}: an utterance"), _state(turn, place, woz))
            for turn in record["turns"]
        )
        listed = texts_of(record.get("domains"), f"{place}: a domain")
        goal = list((record.get("goal") or {}).get("inform") or ()) if woz else []
        domains = goal or [domain.replace("-", "_") for domain in listed if domain != "general"]
        return dialogue_of(record["dialogue_id"], domains, pair_up(utterances, place), {}, place)


def _state(turn: Any, place: str, woz: bool) -> State | None:
    if turn.get("state") is None:
        return None
    state: State = {}
    for domain, slots in turn["state"].items():
        for name, label in slots.items():
            text = "|".join(texts_of(label, f"{place}: the value of {domain}-{name}"))
            if values := woz_values(text, domain) if woz else texts_of(text.split("|"), place):
                state[_slot_name(domain, name, woz)] = values
    return state


def _schema(corpus: Archive, woz: bool) -> Schema:
    """The slots of the ontology's state."""
    if not (name := corpus.find(_ONTOLOGY)):
        return Schema()
    ontology = corpus.json(name)
    with expecting(_LAYOUT, f"{corpus.place}: {name}"):
        return Schema(
            {
                _slot_name(domain, slot, woz): slot_of(ontology["domains"][domain]["slots"].get(slot, {}))
                for domain, slots in ontology.get("state", {}).items()
                for slot in slots
            }
        )
