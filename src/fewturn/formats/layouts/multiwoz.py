"""MultiWOZ's `data.json`, alone or with its lists of validation and test dialogues."""

import re
from collections.abc import Iterator
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.dialogues.model import Dialogue, Turn, Values
from fewturn.dialogues.rows import to_dataset
from fewturn.errors import FewturnError
from fewturn.formats.contract import Source
from fewturn.formats.corpus import CorpusFormat, Files, by_split
from fewturn.formats.documents import Archive
from fewturn.formats.fields import text_of, texts_of
from fewturn.formats.layouts.common import dialogue_of, expecting, starts_with
from fewturn.formats.layouts.woz_labels import woz_slot, woz_values

DATA = "data.json"
LISTS = {"validation": ("valListFile.txt", "valListFile.json"), "test": ("testListFile.txt", "testListFile.json")}
_NOT_DOMAINS = ("message", "topic")
_NOT_SLOTS = ("booked", "ticket")
"""What came of a booking."""


class MultiWOZLayout(CorpusFormat):
    def recognises_one(self, source: Source) -> bool:
        first = next(iter(source.first.values()), None)
        return isinstance(first, dict) and "log" in first and source.json is source.first

    def read_one(self, source: Source) -> Dataset | DatasetDict:
        beside = [source.path.with_name(name) for names in LISTS.values() for name in names]
        lists = Files({path.name: path for path in beside if path.is_file()}, str(source.path.parent))
        return _splits(source.json, source.name, lists if source.path.name.startswith(DATA) else Files({}, ""))

    def recognises_corpus(self, corpus: Archive) -> bool:
        return (name := corpus.find(DATA)) is not None and starts_with(corpus, name, b"{", "log")

    def read_corpus(self, corpus: Archive) -> Dataset | DatasetDict:
        if not (name := corpus.find(DATA)):
            raise FewturnError(f"{corpus.place} holds no {DATA}. Use a zip in MultiWOZ's own layout.")
        return _splits(corpus.json(name), f"{corpus.place}: {name}", corpus)


def _splits(content: Any, place: str, lists: Archive) -> Dataset | DatasetDict:
    found = {split: next(filter(None, map(lists.find, names)), None) for split, names in LISTS.items()}
    if any(found.values()) and not found["test"]:
        raise FewturnError(f"{lists.place} lacks {LISTS['test'][0]}, so test dialogues cannot be told apart. Add it.")
    # The lists are plain text, whatever their suffix.
    listed = {
        key: split for split, name in found.items() if name for key in re.findall(r'[^\s,"[\]]+', lists.text(name))
    }
    groups: dict[str | None, list[Dialogue]] = {}
    with expecting("MultiWOZ", place):
        for name, record in content.items():
            split = listed.get(name, "train") if listed else None
            groups.setdefault(split, []).append(_dialogue(name, record, f"{place}, dialogue {name!r}"))
    return by_split({split: to_dataset(dialogues) for split, dialogues in groups.items()}, place)


def _dialogue(name: str, record: Any, place: str) -> Dialogue:
    """The user speaks first. The state after a user's utterance is stored with the system's reply."""
    with expecting("MultiWOZ", place):
        log, turns = record["log"], []
        for at in range(0, len(log), 2):
            system = text_of(log[at - 1]["text"], f"{place}: a text") if at else ""
            metadata = log[at + 1].get("metadata") if at + 1 < len(log) else None
            state = None if metadata is None else dict(_labels(metadata, place))
            turns.append(Turn(system, text_of(log[at]["text"], f"{place}: a text"), state))
        # A log that ends with the user stores no state for those last words, so they make no labelled turn.
        if len(log) % 2 and len(turns) > 1 and turns[-2].state is not None:
            turns.pop()
        goal = [domain for domain, wanted in record.get("goal", {}).items() if wanted and domain not in _NOT_DOMAINS]
        return dialogue_of(name, goal, turns, {}, place)


def _labels(metadata: Any, place: str) -> Iterator[tuple[str, Values]]:
    for domain, parts in metadata.items():
        for part, prefix in (("semi", ""), ("book", "book")):
            for name, label in parts.get(part, {}).items():
                if label in ("", "not mentioned") or name in _NOT_SLOTS:
                    continue
                text = label if type(label) is str else "|".join(texts_of(label, f"{place}: {domain}-{name}"))
                if values := woz_values(text, domain):
                    yield woz_slot(domain, prefix + name), values
