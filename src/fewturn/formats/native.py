"""fewturn's own rows as JSON Lines, a JSON array or parquet. All three are read in the same way."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from datasets import Dataset

from fewturn.dialogues.about import About, about
from fewturn.dialogues.rows import (
    COMPREHENSION_FEATURES,
    DIALOGUE_FEATURES,
    is_comprehension,
    iter_dialogues,
    iter_rows,
    rows_to_dataset,
    to_row,
)
from fewturn.formats.contract import Format, Source
from fewturn.formats.fields import fields_of
from fewturn.formats.parquet import write_parquet
from fewturn.formats.questions import is_question, parse_question, question_record
from fewturn.formats.records import is_message, parse_dialogue, to_record


def carried(dataset: Dataset) -> About:
    """What a file stores of the rows' facts. A file's own name takes the place of theirs."""
    return replace(about(dataset), name="")


class _Records(Format):
    def recognises(self, source: Source) -> bool:
        return source.is_json or source.is_parquet

    def read(self, source: Source) -> Dataset:
        questions = is_question(source.first)
        rows, facts = [], None
        for number, (place, record) in enumerate(_conversations(source), 1):
            with source.record():
                if isinstance(record, dict) and record.get("fewturn") is not None:
                    found = About.from_dict(record["fewturn"], place)
                    facts = found if facts is None else facts | found
                if questions:
                    rows.append(parse_question(record, place, f"question-{number}"))
                else:
                    rows.append(to_row(parse_dialogue(record, place, f"dialogue-{number}")))
                source.places.append(place)
        return rows_to_dataset(rows, COMPREHENSION_FEATURES if questions else DIALOGUE_FEATURES, facts)


def _conversations(source: Source) -> list[tuple[str, Any]]:
    """The file's records; where each is one message, gathered by the conversation that they name."""
    if not is_message(source.first):
        return source.records
    gathered: dict[str, tuple[str, dict[str, Any]]] = {}
    for place, message in source.records:
        fields = fields_of(message, place, ("role",))
        name = next((fields[key] for key in ("dialogue_id", "conversation_id", "session_id") if key in fields), None)
        gathered.setdefault(str(name), (place, {"id": name, "messages": []}))[1]["messages"].append(message)
    return list(gathered.values())


def _lines(dataset: Dataset) -> Iterator[str]:
    facts = carried(dataset)
    extra = {} if facts == About() else {"fewturn": facts.to_dict()}
    questions = is_comprehension(dataset)
    for record in map(question_record, iter_rows(dataset)) if questions else map(to_record, iter_dialogues(dataset)):
        line = json.dumps(record | extra, ensure_ascii=False)
        # Many readers take these three characters for line ends.
        yield line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
        extra = {}


class JSONLines(_Records):
    suffixes = (".jsonl", ".ndjson")

    def write(self, dataset: Dataset, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in _lines(dataset))


class JSONArray(_Records):
    suffixes = (".json",)

    def write(self, dataset: Dataset, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.write("[")
            file.writelines(f"{',' * bool(number)}\n{line}" for number, line in enumerate(_lines(dataset)))
            file.write("\n]\n")


class Parquet(_Records):
    suffixes = (".parquet",)

    def write(self, dataset: Dataset, path: Path) -> None:
        write_parquet(dataset, path, carried(dataset))
