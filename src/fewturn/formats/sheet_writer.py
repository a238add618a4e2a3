"""Dialogues as a table with one row a turn, in which a value stands only where it changes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from datasets import Dataset

from fewturn.dialogues.about import FORMAT, Metadata
from fewturn.dialogues.model import Dialogue, State, domains_in
from fewturn.dialogues.rows import is_comprehension, iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.cells import CHECKED, DECLINED, UNSURE, WITHDRAWN, json_cell, write_cell, write_names
from fewturn.formats.contract import Format
from fewturn.formats.native import carried
from fewturn.formats.records import provenance_of
from fewturn.formats.sheet_columns import is_compound
from fewturn.formats.shelf import Shelf

_ROOMY = 20_000
"""The most characters of `Metadata` in one cell; xlsx allows 32,767 in all."""


_FIXED = ("id", "system", "user", "kinds", "domains", CHECKED)
_Row = tuple[dict[str, str], dict[str, Any]]
"""The cells that hold something, by heading, and the content of the `fewturn` cell."""


class SheetFormat(Format):
    """A format that overrides `write_dialogues` to write `to_table`."""

    def write(self, dataset: Dataset, path: Path) -> None:
        if is_comprehension(dataset):
            raise FewturnError(
                "A sheet holds dialogues, not comprehension rows. Write .jsonl or .parquet, or --to squad."
            )
        self.write_dialogues(iter_dialogues(dataset), carried(dataset), path)


def to_table(dialogues: Iterable[Dialogue], facts: Metadata) -> Iterator[list[str]]:
    """The header and the rows. A column is there only where it holds something, but drafts get every slot's."""
    shelf: Shelf[list[_Row]] = Shelf()
    slots: dict[str, None] = {}
    needed, labelled = set(), set()
    for dialogue in dialogues:
        shelf.add("", rows := list(_rows(dialogue)))
        slots |= {key: None for cells, _ in rows for key in cells if key not in _FIXED}
        labelled |= {turn.state is not None for turn in dialogue.turns}
        needed |= {"kinds" for turn in dialogue.turns if turn.kinds} | {"fewturn" for _, e in rows if len(e) > 1}
        if len(dialogue.domains) > 1 or dialogue.domains not in ((), domains_in(dialogue.turns)):
            needed.add("domains")
        if dialogue.draft:
            needed.add(CHECKED)
    if CHECKED in needed:
        used = {slot.lower(): slot for slot in slots}
        slots = {used.get(slot.lower(), slot): None for slot in facts.schema} | slots
    if len({slot.lower() for slot in slots}) < len(slots):
        raise FewturnError("Two slots differ only in letter case, so they would share a column. Spell them alike.")
    pieces = _pieces(facts)
    if spelled := [slot for slot in slots if slot != slot.lower() or is_compound(slot)]:
        pieces[0]["slots"] = spelled
    if pieces[0] or labelled - {bool(slots)}:
        needed.add("fewturn")
    last = [name for name in (CHECKED, "kinds", "domains", "fewturn") if name in needed]
    header = ["id", "system", "user", *slots, *last]
    yield list(map(write_cell, header))
    for row, piece in zip_longest((row for rows in shelf for row in rows), pieces):
        cells, extra = row or ({}, {})
        if extra.get("labelled") == bool(slots):
            del extra["labelled"]
        if extra := extra | (piece or {}):
            cells["fewturn"] = json_cell({"format": FORMAT} | extra)
        yield [cells.get(name, "") for name in header]


def _rows(dialogue: Dialogue) -> Iterator[_Row]:
    before: State = {}
    domains, extra = write_names(dialogue.domains), provenance_of(dialogue)
    checked = "no" if extra.pop("draft", False) else "yes"
    for index, turn in enumerate(dialogue.turns):
        after = before if turn.state is None else turn.state
        cells = dict.fromkeys(before.keys() - after.keys(), WITHDRAWN)
        cells |= {slot: write_cell(*values) for slot, values in after.items() if values != before.get(slot)}
        marked = [slot for slot in turn.declined if turn.state is not None and slot not in after]
        cells |= dict.fromkeys(marked, DECLINED)
        cells |= {slot: cell + UNSURE for slot, cell in cells.items() if (index, slot) in dialogue.unsure}
        if len(marked) < len(turn.declined):
            extra["declined"] = turn.declined
        # The reader lowers plain kinds, and takes the column for a slot if its cells repeat the words of their rows.
        kinds = write_names(turn.kinds)
        exact = kinds and (not kinds.islower() or kinds in f"{turn.system} {turn.user}".lower())
        cells |= {"id": write_cell(dialogue.id), "system": turn.system and write_cell(turn.system)}
        cells |= {"user": write_cell(turn.user), "kinds": json_cell(turn.kinds) if exact else kinds, "domains": domains}
        yield cells | {CHECKED: checked}, extra | {"labelled": turn.state is not None}
        before, domains, checked, extra = after, "", "", {}


def _pieces(facts: Metadata) -> list[dict[str, Any]]:
    """`facts` for the first rows' `fewturn` cells: whole, or a domain at a time if that is too long for a cell."""
    if facts == Metadata():
        return [{}]
    if len(json_cell(facts.to_dict())) <= _ROOMY or not facts.schema:
        return [facts.to_dict()]
    schemas = [facts.schema.restricted([domain]) for domain in facts.schema.domains]
    return [replace(facts, schema=schema).to_dict() for schema in schemas]
