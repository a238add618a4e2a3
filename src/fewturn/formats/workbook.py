"""Sheets as xlsx. openpyxl is imported on use, so that reading other files does not wait for it."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue
from fewturn.errors import FewturnError
from fewturn.formats import documents, files
from fewturn.formats.cells import UNSURE
from fewturn.formats.contract import Source
from fewturn.formats.displayed import displayed
from fewturn.formats.sheet_columns import find_header
from fewturn.formats.sheet_reader import note_titles, read_sheet
from fewturn.formats.sheet_writer import SheetFormat, to_table

MAX_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767
MAX_CELLS = 50_000_000


class Workbook(SheetFormat):
    suffixes = (".xlsx",)

    def recognises(self, source: Source) -> bool:
        return source.archive is not None and "xl/workbook.xml" in source.archive.names

    def read(self, source: Source) -> Dataset | DatasetDict:
        """The visible sheet that has a header row. Several such sheets are splits, named by their tabs."""
        sheets, found = _sheets(source), {}
        loose = all(find_header(rows.values()) is None for rows in sheets.values())
        headers = {title: find_header(rows.values(), loose=loose) for title, rows in sheets.items()}
        if set(headers.values()) <= {None}:
            raise FewturnError(f"{source.name} has no header row. Add one with id, system, user and then the slots.")
        for title, rows in sheets.items():
            if (above := headers[title]) is None:
                source.note(
                    f"left out the tab {title!r}, which has no header row with id, system and user", source.name
                )
                continue
            lines = [(f"{source.name}, sheet {title!r}, row {number}", row) for number, row in rows.items()]
            note_titles(lines[:above], source)
            # Cells to the right of the header are then cells of a column with no heading.
            lines[above][1].extend([""] * (max(len(row) for _, row in lines[above:]) - len(lines[above][1])))
            source.facts = None
            found[title.strip().lower()] = source.collect(read_sheet(lines[above:], source))
        filled = {title: rows for title, rows in found.items() if len(rows)} or found
        return DatasetDict(filled) if len(filled) > 1 else next(iter(filled.values()))

    def write_dialogues(self, dialogues: Iterable[Dialogue], facts: Metadata, path: Path) -> None:
        import openpyxl
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.styles import PatternFill
        from openpyxl.utils import get_column_letter

        table = to_table(dialogues, facts)
        header = next(table)
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("dialogues")
        sheet.freeze_panes = "A2"
        for number, title in enumerate(header, 1):
            column = sheet.column_dimensions[get_column_letter(number)]
            column.width, column.number_format = 60 if title in ("system", "user") else max(len(title) + 2, 12), "@"

        def text_cell(text: str) -> Any:
            cell = WriteOnlyCell(sheet, text)
            cell.data_type, cell.number_format = "s", "@"
            if text.endswith(UNSURE):
                cell.fill = PatternFill("solid", fgColor="FFE3CF")
            return cell

        # What openpyxl leaves open after an error would print a traceback when it is collected.
        try:
            for number, row in enumerate(chain([header], table), 1):
                if number > MAX_ROWS or max(map(len, row)) > MAX_CELL_LENGTH:
                    raise FewturnError(
                        f"xlsx holds at most {MAX_ROWS:,} rows and {MAX_CELL_LENGTH:,} characters a cell. "
                        "Write .csv or .jsonl."
                    )
                sheet.append([text_cell(text) if text else None for text in row])
        except (OSError, FewturnError):
            with suppress(Exception):
                sheet.close()
            raise
        book.save(packed := io.BytesIO())
        path.write_bytes(packed.getvalue())


def _sheets(source: Source) -> dict[str, dict[int, list[str]]]:
    """The rows that hold anything, by visible sheet and row number, as displayed."""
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
            sheets = {}
            for sheet in typed.worksheets:
                rows = _rows(sheet, worked_out[sheet.title], source.name)
                if rows and sheet.sheet_state == "visible":
                    sheets[sheet.title] = rows
                elif find_header(rows.values()) is not None:
                    source.note(f"left out the hidden tab {sheet.title!r}", source.name)
            return sheets
    except FewturnError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a bad file.
        raise files.damaged(source.name, "xlsx", error) from None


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
