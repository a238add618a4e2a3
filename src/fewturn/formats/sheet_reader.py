"""Dialogues from a table with one row a turn and one column a slot."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from typing import Any

from datasets import Dataset

from fewturn.dialogues.about import About
from fewturn.dialogues.model import Dialogue, State, Turn, domains_in
from fewturn.dialogues.rows import to_dataset
from fewturn.errors import FewturnError
from fewturn.formats.cells import WITHDRAWN, read_cell, read_text, read_value
from fewturn.formats.contract import Source
from fewturn.formats.documents import parse_json
from fewturn.formats.fields import nearest_key, texts_of
from fewturn.formats.records import parse_provenance

log = logging.getLogger(__name__)

DEFAULT_DOMAIN = "main"
HEADER_WITHIN = 50
"""How many rows may stand above the header."""

Line = tuple[str, Sequence[str]]
"""A row's place and its cells."""

_ROLES = {name: name for name in ("id", "system", "user", "domains", "fewturn")} | {
    "dialogue": "id",
    "dialogue id": "id",
    "conversation id": "id",
    "assistant": "system",
    "domain": "domains",
}
_IGNORED = re.compile(r"#.*|notes?|comments?|remarks?|turn( id| number)?")


def _title(cell: str) -> str:
    return " ".join(read_cell(cell)).lower()


def _words(title: str) -> str:
    return re.sub(r"[\s_-]+", " ", title)


def find_header(rows: Iterable[Sequence[str]]) -> int | None:
    """The first row that names two of the columns id, system and user."""
    for number, cells in enumerate(islice(rows, HEADER_WITHIN)):
        if len({_ROLES.get(_words(_title(cell))) for cell in cells} & {"id", "system", "user"}) > 1:
            return number
    return None


@dataclass
class _Columns:
    """Where the fixed columns and the slots stand."""

    titles: list[str]
    roles: dict[str, int] = field(default_factory=dict)
    slots: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, place: str, header: Sequence[str]) -> "_Columns":
        columns = cls([_title(cell) for cell in header])
        for number, title in enumerate(columns.titles):
            if not title or _IGNORED.fullmatch(_words(title)):
                continue
            role = _ROLES.get(_words(title))
            name = role or "-".join(part.strip() for part in title.split("-", 1))
            if (columns.roles if role else columns.slots).setdefault(name, number) != number:
                raise FewturnError(f"{place} has two columns for {name!r}. Keep one.")
        columns._check(place)
        return columns

    def _check(self, place: str) -> None:
        for name in self.slots:
            if (meant := nearest_key(name, ("system", "user"))) and meant not in self.roles:
                raise FewturnError(f"{place} has the column {name!r} but no {meant!r}. Rename it to {meant!r}.")
            if "-" not in name and not self.bare:
                hyphened = next(other for other in self.slots if "-" in other)
                raise FewturnError(
                    f"{place}: the column {name!r} is not `domain-name`, but the hyphen makes {hyphened!r} one. "
                    f"Write {hyphened.replace('-', ' ')!r} if it names no domain, or else name every slot as in "
                    "`clinic-day`. A heading that starts with # marks notes."
                )
            if name.startswith("-") or name.endswith("-"):
                raise FewturnError(
                    f"{place}: the column {name!r} is not `domain-name`. Name every slot as in `clinic-day`, "
                    "or start the heading with # if the column holds notes."
                )
        for role in ("id", "user"):
            if role not in self.roles:
                raise FewturnError(
                    f"{place} has no {role!r} column. A sheet needs id, system, user and then the slots."
                )

    @property
    def bare(self) -> bool:
        return bool(self.slots) and not any("-" in name for name in self.slots)

    def cell(self, cells: Sequence[str], role: str) -> str:
        return cells[self.roles[role]] if role in self.roles else ""


def read_sheet(lines: Sequence[Line], source: Source) -> Dataset:
    """The dialogues in `lines`, of which the first is the header."""
    columns = _Columns.of(*lines[0])
    reader = _Reader(columns, source)
    dialogues = []
    for name, turns in reader.groups(lines[1:]):
        with source.record():
            dialogues.append(reader.dialogue(name, turns))
            source.places.append(turns[0][0])
    return to_dataset(dialogues, reduce(About.__or__, reader.facts) if reader.facts else None)


class _Reader:
    def __init__(self, columns: _Columns, source: Source) -> None:
        self.columns, self.source = columns, source
        self.bare, self.domain = columns.bare, source.domain
        self.facts: list[About] = []
        self.spellings: dict[str, str] = {}
        self.extras: dict[str, dict[str, Any]] = {}

    def groups(self, lines: Sequence[Line]) -> list[tuple[str, list[Line]]]:
        """Each dialogue's id and rows. A blank id continues the dialogue above."""
        groups: list[tuple[str, list[Line]]] = []
        for place, cells in lines:
            with self.source.record():
                cells = self._fitted(place, cells)
                self._read_extra(place, self.columns.cell(cells, "fewturn"))
                if not self._is_turn(cells):
                    continue
                name = read_text(self.columns.cell(cells, "id"), place)
                if name and (not groups or name != groups[-1][0]):
                    groups.append((name, []))
                if not groups:
                    raise FewturnError(f"{place} has no id. Give the first row of each dialogue one.")
                groups[-1][1].append((place, cells))
        return groups

    def _fitted(self, place: str, cells: Sequence[str]) -> list[str]:
        titles = self.columns.titles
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

    def _is_turn(self, cells: Sequence[str]) -> bool:
        """Not an empty row, nor the header again."""
        used = (number for name, number in (self.columns.roles | self.columns.slots).items() if name != "fewturn")
        user = self.columns.roles["user"]
        repeated = _title(cells[user]) == "user" and list(map(_title, cells)) == self.columns.titles
        return not repeated and any(cells[number].strip() for number in used)

    def _read_extra(self, place: str, cell: str) -> None:
        if _title(cell) in ("", "fewturn"):
            return
        here = f"{place}, column fewturn"
        extra = parse_json(cell.encode(), here)
        if (facts := About.from_dict(extra, here)) != About():
            self.facts.append(facts)
        self.spellings |= {slot.lower(): slot for slot in texts_of(extra.get("slots"), here)}
        self.extras[place] = extra

    def dialogue(self, name: str, lines: list[Line]) -> Dialogue:
        turns: list[Turn] = []
        state: State = {}
        domains: list[str] = []
        for place, cells in lines:
            user = read_text(self.columns.cell(cells, "user"), place)
            if user is None:
                raise FewturnError(f"{place}, dialogue {name!r} has no user text. Fill it in, or delete the row.")
            named = self._domains(place, cells)
            domains += named
            filled = list(self._filled(place, cells, named))
            for slot, cell in filled:
                if cell == WITHDRAWN:
                    state.pop(slot, None)
                else:
                    state[slot] = read_value(cell, f"{place}, column {slot}")
            labelled = filled or self.extras.get(place, {}).get("labelled", bool(self.columns.slots))
            system = read_text(self.columns.cell(cells, "system"), place) or ""
            turns.append(Turn(system, user, dict(state) if labelled else None))
        made = parse_provenance(self.extras.get(lines[0][0], {}), lines[0][0])
        return Dialogue(name, tuple(dict.fromkeys(domains)) or domains_in(turns), turns, *made)

    def _domains(self, place: str, cells: Sequence[str]) -> Sequence[str]:
        """The domains that a row names. With bare slot names there is always exactly one."""
        cell = self.columns.cell(cells, "domains").strip()
        named = read_cell(cell) if cell.startswith("[") else [d for part in cell.split(",") for d in read_cell(part)]
        if not self.bare:
            return named
        self.domain = named[0] if named else self.domain
        if self.domain is None:
            self.domain = DEFAULT_DOMAIN
            log.info("%s names no domain, so it is called %r. --domain names it.", self.source.name, DEFAULT_DOMAIN)
        if len(named) > 1 or "-" in self.domain:
            raise FewturnError(
                f"{place}: bare slot names need one domain with no hyphen, not {cell or self.domain!r}. "
                "Rename the domain, or name each slot's column as in `clinic-day`."
            )
        return [self.domain]

    def _filled(self, place: str, cells: Sequence[str], domains: Sequence[str]) -> Iterator[tuple[str, str]]:
        for title, number in self.columns.slots.items():
            if cell := cells[number].strip():
                if title == "state" and cell.startswith("{"):
                    raise FewturnError(f"{place} holds a whole state in one cell. Give each slot its own column.")
                yield _slot_in(domains[0], title) if self.bare else self.spellings.get(title, title), cell


def _slot_in(domain: str, title: str) -> str:
    """A heading may repeat its domain in words, as in "Clinic day" or `clinic_day`."""
    return f"{domain}-{re.sub(rf'^{re.escape(domain.lower())}[ _.:]+(?=.)', '', title)}"
