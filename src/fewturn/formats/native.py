"""fewturn's own rows as JSON Lines, a JSON array or parquet. All three are read in the same way."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from datasets import Dataset

from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import (
    COMPREHENSION_FEATURES,
    DIALOGUE_FEATURES,
    Row,
    is_comprehension,
    iter_dialogues,
    iter_rows,
    rows_to_dataset,
    to_row,
)
from fewturn.formats.contract import Format, Placed, Source
from fewturn.formats.logs import is_log, read_log
from fewturn.formats.parquet import write_parquet, write_rows
from fewturn.formats.questions import is_question, parse_question, question_record
from fewturn.formats.records import parse_dialogue, to_record


def carried(dataset: Dataset) -> Metadata:
    """What a file stores of the rows' facts. A file's own name takes the place of theirs."""
    return replace(about(dataset), name="")


class _Records(Format):
    def recognises(self, source: Source) -> bool:
        return source.is_json or source.is_parquet

    def read(self, source: Source) -> Dataset:
        if placed := self.stream(source):
            return source.collect(placed)
        dataset = rows_to_dataset(_questions(source), COMPREHENSION_FEATURES)
        return with_about(dataset, source.facts or Metadata())

    def stream(self, source: Source) -> Placed | None:
        if is_question(source.first):
            return None
        return read_log(source.records, source) if is_log(source.first) else _dialogues(source)


def _dialogues(source: Source) -> Placed:
    for number, (place, record) in enumerate(source.records, 1):
        with source.record():
            source.declare(record.get("fewturn") if isinstance(record, dict) else None, place)
            yield place, parse_dialogue(record, place, f"dialogue-{number}", source.note)


def _questions(source: Source) -> Iterator[Row]:
    for number, (place, record) in enumerate(source.records, 1):
        with source.record():
            source.declare(record.get("fewturn") if isinstance(record, dict) else None, place)
            yield parse_question(record, place, f"question-{number}")
            source.places.append(place)


class JSONLines(_Records):
    suffixes: ClassVar[tuple[str, ...]] = (".jsonl", ".ndjson")

    def write(self, dataset: Dataset, path: Path) -> None:
        if is_comprehension(dataset):
            self._write(map(question_record, iter_rows(dataset)), carried(dataset), path)
        else:
            self.write_dialogues(iter_dialogues(dataset), carried(dataset), path)

    def write_dialogues(self, dialogues: Iterable[Dialogue], facts: Metadata, path: Path) -> None:
        self._write(map(to_record, dialogues), facts, path)

    def _write(self, records: Iterable[Row], facts: Metadata, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(self._text(map(json_line, with_facts(records, facts))))

    def _text(self, lines: Iterable[str]) -> Iterable[str]:
        return (f"{line}\n" for line in lines)


class JSONArray(JSONLines):
    suffixes = (".json",)

    def _text(self, lines: Iterable[str]) -> Iterable[str]:
        return array_text(lines)


class Parquet(_Records):
    suffixes = (".parquet",)

    def write(self, dataset: Dataset, path: Path) -> None:
        write_parquet(dataset, path, carried(dataset))

    def write_dialogues(self, dialogues: Iterable[Dialogue], facts: Metadata, path: Path) -> None:
        write_rows(map(to_row, dialogues), DIALOGUE_FEATURES, path, facts)


def with_facts(records: Iterable[Row], facts: Metadata) -> Iterator[Row]:
    for number, record in enumerate(records):
        yield record if number or facts == Metadata() else record | {"fewturn": facts.to_dict()}


def array_text(lines: Iterable[str]) -> Iterator[str]:
    """A JSON array with one item a line."""
    yield "["
    yield from (f"{',' * bool(number)}\n{line}" for number, line in enumerate(lines))
    yield "\n]\n"


def json_line(record: Row) -> str:
    line = json.dumps(record, ensure_ascii=False)
    # Many readers take these three characters for line ends.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
