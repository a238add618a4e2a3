"""Dialogues from a table with one row a turn and one column a slot, or with one row a message."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from fewturn.dialogues.model import Dialogue, State, Turn, domains_in
from fewturn.errors import FewturnError
from fewturn.formats.cells import (
    CHECKED,
    DECLINED,
    WITHDRAWN,
    read_checked,
    read_names,
    read_text,
    read_value,
    without_doubt,
)
from fewturn.formats.contract import Placed, Source
from fewturn.formats.documents import parse_json
from fewturn.formats.fields import texts_of
from fewturn.formats.logs import read_log
from fewturn.formats.ordering import by_number, turn_number
from fewturn.formats.records import parse_provenance
from fewturn.formats.sheet_columns import Columns, holds_messages, title_of
from fewturn.formats.shelf import Shelf
from fewturn.formats.speakers import follows_user

Line = tuple[str, Sequence[str]]
"""A row's place and its cells."""


class _Row(NamedTuple):
    name: str
    """The id of its dialogue."""
    place: str
    cells: list[str]
    extra: dict[str, Any]
    """Its `fewturn` cell."""


def read_sheet(lines: Iterable[Line], source: Source) -> Placed:
    """The dialogues in `lines`, of which the first is the header."""
    rows = iter(lines)
    place, header = next(rows)
    if holds_messages(header):
        messages: Shelf[tuple[str, Any]] = Shelf()
        titles = [title_of(cell) for cell in header]
        for here, cells in rows:
            if any(map(str.strip, cells)) and list(map(title_of, cells)) != titles:
                texts = (read_text(cell, here) or "" for cell in _fitted(here, cells, titles))
                messages.add("", (here, {title: text for title, text in zip(titles, texts, strict=True) if title}))
        yield from read_log(messages, source)
    else:
        yield from _Reader(Columns(place, header), source).dialogues(rows)


def note_titles(lines: Iterable[Line], source: Source) -> None:
    """Name the first of the rows above the header that has too many cells for a title."""
    for place, cells in lines:
        if sum(bool(cell.strip()) for cell in cells) > 2:
            source.note("left out rows above the header", place)


def _fitted(place: str, cells: Sequence[str], titles: Sequence[str]) -> list[str]:
    for number, cell in enumerate(cells[: len(titles)]):
        # A first column of numbers with no heading is the index that pandas writes.
        if not titles[number] and cell.strip() and not (number == 0 and cell.isdigit()):
            raise FewturnError(f"{place}: column {number + 1} holds {cell[:40]!r} but has no heading. Give it one.")
    if len(cells) > len(titles) and any(cell.strip() for cell in cells):
        raise FewturnError(
            f"{place} has {len(cells)} cells, but the header has {len(titles)}. "
            "Put text that holds the separator in double quotes, and give every column a heading."
        )
    return [*cells, *[""] * (len(titles) - len(cells))]


class _Reader:
    """Puts the rows on a shelf first, as what a column means can depend on all of them."""

    def __init__(self, columns: Columns, source: Source) -> None:
        self.columns, self.source = columns, source
        self.domain = source.domain
        self.named = set(filter(None, [source.domain]))
        """The domains that the sheet or its reader names."""
        self.spellings: dict[str, str] = {}
        self.filled_notes: dict[str, str] = {}
        self.kinds_said = 0
        """How many more cells of `kinds` repeat words of their row, as a slot's values do, than do not."""
        self.runs: Shelf[list[_Row]] = Shelf()

    def dialogues(self, lines: Iterable[Line]) -> Placed:
        columns = self.columns
        for number, (name, run) in enumerate(groupby(self._rows(lines), lambda row: row.name)):
            self.runs.add(name if "turn" in columns.roles else str(number), list(run))
        columns.settle(self.named, self.kinds_said > 0)
        if columns.doubt:
            self.source.note(columns.doubt, columns.place)
        for title, place in self.filled_notes.items():
            if title in columns.notes:
                slot = f"{self.domain or 'main'}{' ' if columns.bare else '-'}{title.lstrip('# ')}"
                self.source.note(
                    f"left out the column {title!r}, which is taken for notes; {slot!r} would head a slot", place
                )
        replies = self._holds_replies()
        for rows in self._groups():
            with self.source.record():
                rows = self._ordered(rows)
                yield rows[0].place, self._dialogue(rows, replies)

    def _holds_replies(self) -> bool:
        """Whether the agent's cell answers the user's of its row. `system` to the left of `user` never does."""
        if (agent := self.columns.roles.get("system")) is None:
            return False
        user_first = self.columns.roles["user"] < agent
        return (user_first or self.columns.titles[agent] != "system") and follows_user(self._agent_cells(), user_first)

    def _agent_cells(self) -> Iterator[list[str]]:
        for rows in self._groups():
            numbered = sorted(rows, key=lambda row: self._number(row) or 0)
            yield [self.columns.cell(row.cells, "system") for row in numbered]

    def _groups(self) -> Iterator[list[_Row]]:
        """Each dialogue's rows. Only their own turn numbers can join rows that stand apart."""
        for runs in self.runs.groups():
            rows = [row for run in runs for row in run]
            yield from [rows] if len(runs) == 1 or len(set(map(self._number, rows)) - {None}) == len(rows) else runs

    def _number(self, row: _Row) -> int | None:
        return turn_number(self.columns.cell(row.cells, "turn"))

    def _ordered(self, rows: list[_Row]) -> list[_Row]:
        if "turn" not in self.columns.roles:
            return rows
        return list(by_number(rows, list(map(self._number, rows)), f"{rows[0].place}, dialogue {rows[0].name!r}"))

    def _rows(self, lines: Iterable[Line]) -> Iterator[_Row]:
        """The rows that are turns. A blank id continues the dialogue above."""
        columns, name = self.columns, None
        used = [n for key, n in (columns.roles | columns.slots).items() if key not in ("fewturn", "turn", CHECKED)]
        for place, cells in lines:
            with self.source.record():
                cells = _fitted(place, cells, columns.titles)
                user = columns.roles["user"]
                if cells[user].strip().lower() == columns.titles[user] and list(map(title_of, cells)) == columns.titles:
                    continue
                extra = self._extra(place, columns.cell(cells, "fewturn"))
                self._survey(place, cells)
                if not any(cells[number].strip() for number in used):
                    continue
                if (name := read_text(columns.cell(cells, "id"), place) or name) is None:
                    raise FewturnError(f"{place} has no id. Give the first row of each dialogue one.")
                yield _Row(name, place, cells, extra)

    def _survey(self, place: str, cells: list[str]) -> None:
        self.named.update(read_names(self.columns.cell(cells, "domains")))
        for title, number in self.columns.notes.items():
            if cells[number].strip() and title != "#":
                self.filled_notes.setdefault(title, place)
        if kinds := self.columns.cell(cells, "kinds").strip().lower():
            said = f"{self.columns.cell(cells, 'system')} {self.columns.cell(cells, 'user')}".lower()
            self.kinds_said += 1 if kinds in said else -1

    def _extra(self, place: str, cell: str) -> dict[str, Any]:
        if not cell.strip():
            return {}
        here = f"{place}, column fewturn"
        extra = parse_json(cell.encode(), here)
        if not isinstance(extra, dict):
            raise FewturnError(f"{here} is damaged. Empty the cell, or write the file again.")
        self.source.declare(extra, here)
        self.spellings |= {slot.lower(): slot for slot in texts_of(extra.get("slots"), here)}
        self.named.update(slot.partition("-")[0] for slot in texts_of(extra.get("slots"), here))
        return extra

    def _dialogue(self, rows: list[_Row], replies: bool) -> Dialogue:
        """With `replies`, the agent's words in a row answer its user, and so open the next turn."""
        turns: list[Turn] = []
        state: State = {}
        domains: list[str] = []
        agent = [read_text(self.columns.cell(row.cells, "system"), row.place) or "" for row in rows]
        for (name, place, cells, extra), system in zip(rows, ["", *agent] if replies else agent, strict=False):
            user = read_text(self.columns.cell(cells, "user"), place)
            if user is None:
                raise FewturnError(f"{place}, dialogue {name!r} has no user text. Fill it in, or delete the row.")
            named = self._domains(place, cells)
            domains += named
            filled = dict(self._filled(place, cells, named))
            for slot, cell in filled.items():
                if cell in (WITHDRAWN, DECLINED):
                    state.pop(slot, None)
                else:
                    state[slot] = read_value(cell, f"{place}, column {slot}")
            labelled = filled or extra.get("labelled", bool(self.columns.slots))
            declined = (*texts_of(extra.get("declined"), place), *(s for s in filled if filled[s] == DECLINED))
            tags = self.columns.cell(cells, "kinds").strip()
            kinds = read_names(tags if tags.startswith("[") else tags.lower())
            turns.append(Turn(system, user, dict(state) if labelled else None, kinds, tuple(dict.fromkeys(declined))))
        made = parse_provenance(rows[0].extra, rows[0].place)
        dialogue = Dialogue(rows[0].name, tuple(dict.fromkeys(domains)) or domains_in(turns), turns, *made)
        if CHECKED in self.columns.roles:  # checked by a yes in any row, unless another says no
            answers = {read_checked(self.columns.cell(row.cells, CHECKED), row.place) for row in rows}
            dialogue.draft = answers - {None} != {True}
        return dialogue

    def _domains(self, place: str, cells: Sequence[str]) -> Sequence[str]:
        """The domains that a row names. With bare slot names there is always exactly one."""
        named = read_names(cell := self.columns.cell(cells, "domains").strip())
        if not self.columns.bare:
            return named
        self.domain = named[0] if named else self.domain or self.source.named_domain()
        if len(named) > 1 or "-" in self.domain:
            raise FewturnError(
                f"{place}: bare slot names need one domain with no hyphen, not {cell or self.domain!r}. "
                "Rename the domain, or name each slot's column as in `clinic-day`."
            )
        return [self.domain]

    def _filled(self, place: str, cells: Sequence[str], domains: Sequence[str]) -> Iterator[tuple[str, str]]:
        for title, number in self.columns.slots.items():
            if cell := without_doubt(cells[number]):
                if title == "state" and cell.startswith("{"):
                    raise FewturnError(f"{place} holds a whole state in one cell. Give each slot its own column.")
                yield _slot_in(domains[0], title) if self.columns.bare else self.spellings.get(title, title), cell


def _slot_in(domain: str, title: str) -> str:
    """A heading may repeat its domain in words, as in "Clinic day" or `clinic_day`."""
    return f"{domain}-{re.sub(rf'^{re.escape(domain.lower())}[ _.:]+(?=.)', '', title)}"
