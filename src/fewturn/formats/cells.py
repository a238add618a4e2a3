"""What the text of a sheet's cell means, in both directions."""

import json
import re
import unicodedata
from contextlib import suppress

import yaml

from fewturn.dialogues.model import Values
from fewturn.errors import FewturnError
from fewturn.formats.json_stream import JSONReader

WITHDRAWN = "-"
DECLINED = "?"
UNSURE = " (unsure)"
"""Follows a doubtful label in a draft, and is no part of it."""
CHECKED = "labels checked"
"""The heading of the column that tells drafts from checked dialogues."""
ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")

_FORMULA = ("=", "+", "-", "@")
_DOUBT = re.compile(r" ?\(unsure\)", re.IGNORECASE)
_FRAGILE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_|(?i:\(unsure\))")
"""What CSV, xlsx or the reader would drop or change."""
_LIST = re.compile(r"""\[[^][]*["'“”„‘’][^][]*\]""")
_YES = ("yes", "y", "x", "true", "1", "ok", "checked", "done", "✓", "✔", "☑")
_NO = ("no", "n", "false", "0", "☐")
_STRAIGHT = str.maketrans("“”„‘’", '"""\'\'')


def read_cell(cell: str) -> Values:
    """The texts in a cell: none if it is blank, and exactly those listed if it is a JSON list of strings."""
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]") and '"' in cell:
        with suppress(ValueError):
            [(_, texts)] = JSONReader(cell, "").values()
            if all(isinstance(text, str) for text in texts):
                return tuple(texts)
    if cell.startswith("'") and cell[1:].startswith(_FORMULA):
        cell = cell[1:]
    return (unicodedata.normalize("NFC", cell),) if cell else ()


def read_text(cell: str, place: str) -> str | None:
    """The one text in a cell, or None if it is blank."""
    if cell.strip() in ERRORS:
        raise FewturnError(f"{place} holds the spreadsheet error {cell.strip()}. Type the text in its place.")
    texts = read_cell(cell)
    return cell.strip() if len(texts) > 1 else next(iter(texts), None)


def read_value(cell: str, place: str) -> Values:
    """The spellings in a slot's cell. A typed list may have the curly or single quotes that programs put in."""
    if read_text(cell, place) == cell and _LIST.fullmatch(cell) and len(read_cell(cell)) == 1:
        with suppress(yaml.YAMLError, RecursionError):
            texts = yaml.load(cell.translate(_STRAIGHT), yaml.BaseLoader)
            if all(isinstance(text, str) for text in texts):
                return tuple(texts)
        raise FewturnError(f'{place} holds a broken list. Write it as in ["18:00", "6 pm"].')
    return read_cell(cell)


def without_doubt(cell: str) -> str:
    """Wherever the mark stands, as the user may have typed more after it."""
    return _DOUBT.sub("", cell).strip()


def read_checked(cell: str, place: str) -> bool | None:
    """None if the cell is blank."""
    if (said := cell.strip().lower()) not in ("", *_YES, *_NO):
        raise FewturnError(f'{place} has {cell.strip()[:40]!r} under "{CHECKED}". Type yes or no.')
    return said in _YES if said else None


def read_names(cell: str) -> tuple[str, ...]:
    """Domains or kinds, separated by commas."""
    if not (cell := cell.strip()):
        return ()
    return read_cell(cell) if cell.startswith("[") else tuple(n for part in cell.split(",") for n in read_cell(part))


def write_cell(*texts: str) -> str:
    """A cell that reads back as `texts`: the plain text wherever that does."""
    plain = texts[0]
    special = plain in (WITHDRAWN, DECLINED, *ERRORS) or _FRAGILE.search(plain) or _LIST.fullmatch(plain)
    return json_cell(texts) if special or read_cell(plain) != texts else plain


def write_names(names: tuple[str, ...]) -> str:
    return ", ".join(names) if all(re.fullmatch(r"[a-zA-Z][\w -]*(?<! )", n, re.A) for n in names) else json_cell(names)


def json_cell(content: object) -> str:
    text = json.dumps(content, ensure_ascii=False)
    return _FRAGILE.sub(lambda match: f"\\u{ord(match[0][0]):04x}{match[0][1:]}", text)


def defuse(cell: str) -> str:
    """Keep a spreadsheet program from running a CSV field as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA) and cell != WITHDRAWN else cell
