"""Dialogues as rows of a Hugging Face `Dataset`."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any
from uuid import uuid4

import pyarrow as pa
from datasets import Dataset, DatasetDict, Features, IterableDataset, List, Value

from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.dialogues.model import Dialogue, Turn, domains_in, require_labels
from fewturn.errors import FewturnError
from fewturn.terminal import counted

log = logging.getLogger(__name__)

Row = dict[str, Any]

_TEXT = Value("string")
PROVENANCE = {"method": _TEXT, "sources": List(_TEXT), "source_digests": List(_TEXT), "method_path": _TEXT}
"""Empty for real rows."""

DIALOGUE_FEATURES = Features(
    id=_TEXT,
    domains=List(_TEXT),
    turns=List(
        {
            "system": _TEXT,
            "user": _TEXT,
            "state": List({"slot": _TEXT, "values": List(_TEXT)}),
            "kinds": List(_TEXT),
            "declined": List(_TEXT),
        }
    ),
    **PROVENANCE,
    context_turns=Value("int32"),
    draft=Value("bool"),
)
COMPREHENSION_FEATURES = Features(
    id=_TEXT,
    context=_TEXT,
    question=_TEXT,
    answers={"text": List(_TEXT), "answer_start": List(Value("int32"))},
    dialogue_id=_TEXT,
    domain=_TEXT,
    slot=_TEXT,
    **PROVENANCE,
)


def is_comprehension(dataset: Dataset) -> bool:
    return {"context", "question"} <= set(dataset.column_names)


def to_row(dialogue: Dialogue) -> Row:
    return {
        "id": dialogue.id,
        "domains": list(dialogue.domains),
        "turns": [
            {
                "system": turn.system,
                "user": turn.user,
                "state": None
                if turn.state is None
                else [{"slot": slot, "values": list(values)} for slot, values in turn.state.items()],
                "kinds": list(turn.kinds),
                "declined": list(turn.declined),
            }
            for turn in dialogue.turns
        ],
        "method": dialogue.method,
        "sources": list(dialogue.sources),
        "source_digests": list(dialogue.source_digests),
        "method_path": dialogue.method_path,
        "context_turns": dialogue.context_turns,
        "draft": dialogue.draft,
    }


def from_row(row: Mapping[str, Any]) -> Dialogue:
    turns = [
        Turn(
            turn["system"] or "",
            turn["user"],
            None if turn.get("state") is None else {entry["slot"]: tuple(entry["values"]) for entry in turn["state"]},
            tuple(turn.get("kinds") or ()),
            tuple(turn.get("declined") or ()),
        )
        for turn in row["turns"]
    ]
    return Dialogue(
        row["id"],
        tuple(row.get("domains") or domains_in(turns)),
        turns,
        row.get("method") or "",
        tuple(row.get("sources") or ()),
        tuple(row.get("source_digests") or ()),
        row.get("method_path") or "",
        row.get("context_turns") or 0,
        bool(row.get("draft")),
    )


def iter_tables(rows: Iterable[Row], features: Features) -> Iterator[pa.Table]:
    """A thousand rows at a time, as Python's objects take many times the memory of Arrow's."""
    rest, schema = iter(rows), features.arrow_schema
    while batch := list(islice(rest, 1000)):
        yield pa.Table.from_pylist(batch, schema=schema)


def rows_to_dataset(rows: Iterable[Row], features: Features, facts: Metadata | None = None) -> Dataset:
    """An in-memory data set. Its fingerprint is new, so `map` never finds another one's cached rows."""
    table = pa.concat_tables(list(iter_tables(rows, features)) or [features.arrow_schema.empty_table()])
    return with_about(Dataset(table, fingerprint=uuid4().hex[:16]), facts or Metadata())


def to_dataset(dialogues: Iterable[Dialogue], facts: Metadata | None = None) -> Dataset:
    return rows_to_dataset(map(to_row, dialogues), DIALOGUE_FEATURES, facts)


def without_drafts(dataset: Dataset, job: str) -> Dataset:
    """The rows that are not a tracker's unchecked drafts. It is an error if all are."""
    drafts = list(dataset.with_format(None)["draft"]) if "draft" in dataset.column_names else []
    if not any(drafts):
        return dataset
    if all(drafts):
        require_labels(iter_dialogues(dataset), job)
    kept = [row for row, draft in enumerate(drafts) if not draft]
    log.warning("Left out %s that nobody has checked.", counted(len(drafts) - len(kept), "drafts"))
    return dataset.select(kept)


def first_rows(stream: IterableDataset, most: int) -> Dataset:
    """The start of a stream, in memory. It warns if the stream goes on."""
    rows = list(islice(stream.with_format(None), most + 1))
    if len(rows) > most:
        log.warning("Using the stream's first %s rows. Shuffle it first for a fairer sample.", f"{most:,}")
    return with_about(Dataset.from_list(rows[:most], stream.features), about(stream))


def iter_rows(dataset: Dataset) -> Iterator[Row]:
    if isinstance(dataset, DatasetDict):
        raise FewturnError(f"This data set has the splits {', '.join(dataset)}. Pass one of them.")
    for table in dataset.with_format("arrow").iter(batch_size=1000):
        yield from table.to_pylist()


def iter_dialogues(dataset: Dataset) -> Iterator[Dialogue]:
    for row in iter_rows(dataset):
        if "question" in row and "turns" not in row:
            raise FewturnError("These are comprehension rows, not dialogues with states. Use `fewturn reader`.")
        try:
            yield from_row(row)
        except (KeyError, TypeError):
            raise FewturnError(
                f"Rows with the columns {', '.join(row)} are not in fewturn's layout. "
                "Save them as a file and open it with `fewturn.load_dataset`."
            ) from None
