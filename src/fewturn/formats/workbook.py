"""Sheets as xlsx. openpyxl is imported on use, so that reading other files does not wait for it."""

import io
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.errors import FewturnError
from fewturn.formats import documents
from fewturn.formats.contract import Format, Source
from fewturn.formats.displayed import displayed
from fewturn.formats.sheet_reader import find_header, read_sheet
from fewturn.formats.sheet_writer import to_table

MAX_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767
MAX_CELLS = 50_000_000


class Workbook(Format):
    suffixes = (".xlsx",)

    def recognises(self, source: Source) -> bool:
        return source.archive is not None and "xl/workbook.xml" in source.archive.names

    def read(self, source: Source) -> Dataset | DatasetDict:
        """The visible sheet that has a header row. Several such sheets are splits, named by their tabs."""
        found = {}
        for title, rows in _sheets(source).items():
            if (above := find_header(rows.values())) is not None:
                lines = [(f"{source.name}, sheet {title!r}, row {number}", row) for number, row in rows.items()][above:]
                # Cells to the right of the header are then cells of a column with no heading.
                lines[0][1].extend([""] * (max(len(row) for _, row in lines) - len(lines[0][1])))
                found[title.strip().lower()] = read_sheet(lines, source)
        if not found:
            raise FewturnError(f"{source.name} has no header row. Add one with id, system, user and then the slots.")
        filled = {title: rows for title, rows in found.items() if len(rows)} or found
        return DatasetDict(filled) if len(filled) > 1 else next(iter(filled.values()))

    def write(self, dataset: Dataset, path: Path) -> None:
        import openpyxl
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.utils import get_column_letter

        table = to_table(dataset)
        if len(table) > MAX_ROWS or any(len(text) > MAX_CELL_LENGTH for row in table for text in row):
            raise FewturnError(
                f"xlsx holds at most {MAX_ROWS:,} rows and {MAX_CELL_LENGTH:,} characters a cell. Write .csv or .jsonl."
            )
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("dialogues")
        sheet.freeze_panes = "A2"
        for number, title in enumerate(table[0], 1):
            column = sheet.column_dimensions[get_column_letter(number)]
            column.width, column.number_format = 60 if title in ("system", "user") else max(len(title) + 2, 12), "@"

        def text_cell(text: str) -> Any:
            cell = WriteOnlyCell(sheet, text)
            cell.data_type, cell.number_format = "s", "@"
            return cell

        # What openpyxl leaves open on a full disk would print a traceback when it is collected.
        try:
            for row in table:
                sheet.append([text_cell(text) if text else None for text in row])
        except OSError:
            with suppress(Exception):
                sheet.close()
            raise
        book.save(packed := io.BytesIO())
        path.write_bytes(packed.getvalue())


def _sheets(source: Source) -> dict[str, dict[int, list[str]]]:
    """The rows that hold anything, by sheet and row number, as displayed."""
    import openpyxl

    assert source.archive is not None
    for name in source.archive.names:
        documents.refuse_entities(source.archive.read(name).decode("latin-1"), source.name)
    try:
        with warnings.catch_warnings(action="ignore"):
            typed, worked_out = (
                openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=results, keep_links=False)
                for results in (False, True)
            )
            visible = [sheet for sheet in typed.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _rows(sheet, worked_out[sheet.title], source.name) for sheet in visible}
    except FewturnError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a bad file.
        raise documents.damaged(source.name, "xlsx", error) from None


def _rows(typed: Any, worked_out: Any, place: str) -> dict[int, list[str]]:
    """A formula gives its saved result, or its own text if there is none."""
    rows: dict[int, list[str]] = {}
    formulas = set()
    for number, cells in _cells(typed, place):
        if any(texts := [_text(cell) for cell in cells]):
            rows[number] = texts
            formulas |= {(number, column) for column, cell in enumerate(cells) if cell.data_type == "f"}
    if formulas:
        for number, cells in _cells(worked_out, place):
            for column, cell in enumerate(cells):
                if (number, column) in formulas and (cell.value is not None or cell.data_type == "str"):
                    rows[number][column] = _text(cell)
    return rows


def _cells(sheet: Any, place: str) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()
    count = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        if number > MAX_ROWS or count > MAX_CELLS:
            raise FewturnError(f"{place} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it.")
        yield number, cells


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        return cell.value.replace("_x000D_", "")
    return "" if cell.value is None else displayed(cell.value, cell.number_format)
