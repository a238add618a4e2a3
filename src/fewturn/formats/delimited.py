"""Sheets as CSV and TSV."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product
from pathlib import Path
from typing import ClassVar

from datasets import Dataset

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue
from fewturn.errors import FewturnError
from fewturn.formats import files
from fewturn.formats.cells import defuse
from fewturn.formats.contract import Placed, Source
from fewturn.formats.sheet_columns import HEADER_WITHIN, find_header
from fewturn.formats.sheet_reader import Line, note_titles, read_sheet
from fewturn.formats.sheet_writer import SheetFormat, to_table


class CSV(SheetFormat):
    suffixes: ClassVar[tuple[str, ...]] = (".csv",)
    separator = ","

    def recognises(self, source: Source) -> bool:
        return source.is_text

    def read(self, source: Source) -> Dataset:
        return source.collect(self.stream(source))

    def stream(self, source: Source) -> Placed:
        csv.field_size_limit(max(csv.field_size_limit(), files.MAX_RECORD))
        lines = _text_lines(source)
        top = list(islice(lines, HEADER_WITHIN))
        for loose, separator in product((False, True), ",;\t|"):
            # Line by line, so that a stray quote in a title cannot swallow the header.
            rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in top]
            if (above := find_header(rows, loose=loose)) is not None:
                note_titles([(f"{source.name}, line {n}", row) for n, row in enumerate(rows[:above], 1)], source)
                return read_sheet(_rows(chain(top[above:], lines), above, separator, source.name), source)
        raise FewturnError(
            f"{source.name}, line 1 starts neither JSON nor a sheet. "
            "Give one JSON object a line, or a header row with id, system, user and then the slots."
        )

    def write_dialogues(self, dialogues: Iterable[Dialogue], facts: Metadata, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=self.separator).writerows(map(defuse, r) for r in to_table(dialogues, facts))
        _mark_unless_ascii(path)


class TSV(CSV):
    suffixes = (".tsv",)
    separator = "\t"


def _mark_unless_ascii(path: Path) -> None:
    """Excel needs the byte-order mark to read anything but ASCII."""
    with path.open("rb") as file:
        if all(line.isascii() for line in file):
            return
    unmarked = path.rename(path.with_name(f"{path.name}.unmarked"))
    with unmarked.open("rb") as file, path.open("wb") as marked:
        marked.writelines(chain([codecs.BOM_UTF8], file))
    unmarked.unlink()


def _text_lines(source: Source) -> Iterator[str]:
    with source.open_text() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(files.MAX_RECORD), ""), 1):
            if len(line) == files.MAX_RECORD:
                raise files.too_large(f"{source.name}, line {number}", files.MAX_RECORD)
            yield line


def _rows(lines: Iterable[str], above: int, separator: str, name: str) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            yield f"{name}, line {line}", cells
            line = above + reader.line_num + 1
    except csv.Error:
        raise FewturnError(
            f"{name}, line {line} has a stray or unclosed double quote. "
            'Put the whole cell in quotes and double those inside it, as in "a ""b"" c".'
        ) from None
