"""What the text of a sheet's cell means, in both directions."""

import json
import re
import unicodedata
from contextlib import suppress

from fewturn.dialogues.model import Values
from fewturn.errors import FewturnError
from fewturn.formats.documents import json_values

WITHDRAWN = "-"
ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")

_FORMULA = ("=", "+", "-", "@")
_FRAGILE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")
"""What CSV or xlsx would drop or change."""


def read_cell(cell: str) -> Values:
    """The texts in a cell: none if it is blank, and exactly those listed if it is a JSON list of strings."""
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith('"]'):
        with suppress(ValueError):
            [(_, texts)] = json_values(cell, "")
            if all(isinstance(text, str) for text in texts):
                return tuple(texts)
    if cell.startswith("'") and cell[1:].startswith(_FORMULA):
        cell = cell[1:]
    return (unicodedata.normalize("NFC", cell),) if cell else ()


def read_text(cell: str, place: str) -> str | None:
    """The one text in a cell, or None if it is blank."""
    texts = read_value(cell, place)
    return cell.strip() if len(texts) > 1 else next(iter(texts), None)


def read_value(cell: str, place: str) -> Values:
    if cell.strip() in ERRORS:
        raise FewturnError(f"{place} holds the spreadsheet error {cell.strip()}. Type the text in its place.")
    return read_cell(cell)


def write_cell(*texts: str) -> str:
    """A cell that reads back as `texts`: the plain text wherever that does."""
    plain = texts[0]
    if read_cell(plain) == texts and plain not in (WITHDRAWN, *ERRORS) and not _FRAGILE.search(plain):
        return plain
    return json_cell(texts)


def json_cell(content: object) -> str:
    text = json.dumps(content, ensure_ascii=False)
    return _FRAGILE.sub(lambda match: f"\\u{ord(match[0][0]):04x}{match[0][1:]}", text)


def defuse(cell: str) -> str:
    """Keep a spreadsheet program from running a CSV field as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA) and cell != WITHDRAWN else cell
