"""Dialogues as a table with one row a turn, in which a value stands only where it changes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from datasets import Dataset

from fewturn.dialogues.about import FORMAT, About
from fewturn.dialogues.model import Dialogue, State, domains_in
from fewturn.dialogues.rows import is_comprehension, iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.cells import WITHDRAWN, json_cell, write_cell
from fewturn.formats.native import carried
from fewturn.formats.records import provenance_of

_ROOMY = 20_000
"""The most characters of `About` in one cell; xlsx allows 32,767 in all."""


def to_table(dataset: Dataset) -> list[list[str]]:
    """The header and the rows. `domains` and `fewturn` are columns only where there is something to put in them."""
    if is_comprehension(dataset):
        raise FewturnError("A sheet holds dialogues, not comprehension rows. Write .jsonl or .parquet, or --to squad.")
    dialogues = list(iter_dialogues(dataset))
    slots = list(dict.fromkeys(slot for d in dialogues for turn in d.turns for slot in turn.state or ()))
    if len({slot.lower() for slot in slots}) < len(slots):
        raise FewturnError("Two slots differ only in letter case, so they would share a column. Spell them alike.")
    rows = [row for dialogue in dialogues for row in _rows(dialogue, slots)]
    pieces = _pieces(carried(dataset))
    if capitalised := [slot for slot in slots if slot != slot.lower()]:
        pieces[0]["slots"] = capitalised
    table = []
    for row, piece in zip_longest(rows, pieces):
        cells, extra = row or ([""] * (len(slots) + 4), {})
        extra |= piece or {}
        table.append([*cells, json_cell({"format": FORMAT} | extra) if extra else ""])
    header = ["id", "system", "user", *map(write_cell, slots), "domains", "fewturn"]
    unneeded = {
        "domains": all(len(d.domains) < 2 and d.domains == domains_in(d.turns) for d in dialogues),
        "fewturn": not any(row[-1] for row in table),
    }
    keep = [number for number, title in enumerate(header) if not unneeded.get(title)]
    return [[row[number] for number in keep] for row in (header, *table)]


def _rows(dialogue: Dialogue, slots: list[str]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    before: State = {}
    domains, extra = _domains_cell(dialogue), provenance_of(dialogue)
    for turn in dialogue.turns:
        after = before if turn.state is None else turn.state
        changed = dict.fromkeys(before.keys() - after.keys(), WITHDRAWN)
        changed |= {slot: write_cell(*values) for slot, values in after.items() if values != before.get(slot)}
        if (turn.state is not None) != bool(slots):
            extra["labelled"] = turn.state is not None
        texts = [write_cell(dialogue.id), turn.system and write_cell(turn.system), write_cell(turn.user)]
        yield [*texts, *(changed.get(slot, "") for slot in slots), domains], extra
        before, domains, extra = after, "", {}


def _domains_cell(dialogue: Dialogue) -> str:
    return ", ".join(dialogue.domains) if all(map(str.isidentifier, dialogue.domains)) else json_cell(dialogue.domains)


def _pieces(facts: About) -> list[dict[str, Any]]:
    """`facts` for the first rows' `fewturn` cells: whole, or a domain at a time if that is too long for a cell."""
    if facts == About():
        return [{}]
    if len(json_cell(facts.to_dict())) <= _ROOMY or not facts.schema:
        return [facts.to_dict()]
    schemas = [facts.schema.restricted([domain]) for domain in facts.schema.domains]
    return [replace(facts, schema=schema).to_dict() for schema in schemas]
