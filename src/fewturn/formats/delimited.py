"""Sheets as CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from datasets import Dataset

from fewturn.errors import FewturnError
from fewturn.formats.cells import defuse
from fewturn.formats.contract import Format, Source
from fewturn.formats.documents import MAX_BYTES
from fewturn.formats.sheet_reader import Line, find_header, read_sheet
from fewturn.formats.sheet_writer import to_table


class CSV(Format):
    suffixes: ClassVar[tuple[str, ...]] = (".csv",)
    separator = ","

    def recognises(self, source: Source) -> bool:
        # Zips, PDFs and the workbooks of Excel 2003 are not text.
        return not source.data.startswith((b"PK\3\4", b"PK\5\6", b"%PDF", b"\xd0\xcf\x11\xe0"))

    def read(self, source: Source) -> Dataset:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
        stream = io.StringIO(source.text, newline=None)
        for separator in ",;\t|":
            stream.seek(0)
            # Line by line, so that a stray quote in a title cannot swallow the header.
            rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in stream)
            if (above := find_header(rows)) is not None:
                stream.seek(0)
                return read_sheet(list(_lines(stream, above, separator, source.name)), source)
        raise FewturnError(
            f"{source.name}, line 1 starts neither JSON nor a sheet. "
            "Give one JSON object a line, or a header row with id, system, user and then the slots."
        )

    def write(self, dataset: Dataset, path: Path) -> None:
        stream = io.StringIO()
        csv.writer(stream, delimiter=self.separator).writerows(map(defuse, row) for row in to_table(dataset))
        text = stream.getvalue()
        # Excel needs the byte-order mark to read anything but ASCII.
        path.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


class TSV(CSV):
    suffixes = (".tsv",)
    separator = "\t"


def _lines(stream: io.StringIO, above: int, separator: str, name: str) -> Iterator[Line]:
    for _ in range(above):
        stream.readline()
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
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
