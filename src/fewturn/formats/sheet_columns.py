"""A sheet's header: where it stands, and what each column holds."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from fewturn.errors import FewturnError
from fewturn.formats.cells import CHECKED, read_cell
from fewturn.formats.fields import NUMBERS, key_among, nearest_key, squeezed
from fewturn.formats.messages import ROLES, TEXTS
from fewturn.formats.speakers import AGENT_NAMES, USER_NAMES

HEADER_WITHIN = 50
"""How many rows may stand above the header."""

_OWN = {"id": "id", "dialogue": "id", "dialogueid": "id", "conversationid": "id", "user": "user"}
_OWN |= {"system": "system", "assistant": "system", "domain": "domains", "domains": "domains", "fewturn": "fewturn"}
_OWN |= {squeezed(CHECKED): CHECKED}
"""Headings that are never slots."""
_OTHERS = {
    "id": ("dialogid", "convid", "threadid", "chatid", "sessionid", "callid", "ticketid", "conversation"),
    "system": AGENT_NAMES,
    "user": USER_NAMES,
    "turn": NUMBERS[:6],
    "kinds": ("kinds",),
}
"""Headings that take a role if no better one does, and are otherwise slots."""
_NOTES = re.compile(r"#.*|notes?|comments?|remarks?|turn( id| number)?")
_COUNT = re.compile(r"# ?of \w.*")
_COMPOUND = re.compile(
    r"[^-]+-(in|out|up|off)\b.*|(add|carry)-ons?|(post|postal|zip)-code|phone-number|(e-mail|t-shirt|x-ray|wi-fi).*"
    r"|(co|re|pre|non|sub|first|middle|last|full|start|end|due|min|max|num|number|date|arrival|departure)-\w.*"
)


def title_of(cell: str) -> str:
    return " ".join(read_cell(cell.replace("\ufeff", ""))).lower()


def is_compound(name: str) -> bool:
    """Whether the hyphen seems to be part of a word, as in `check-in`, and not the end of a domain."""
    return bool(_COMPOUND.fullmatch(name.lower()))


def holds_messages(header: Sequence[str]) -> bool:
    """Whether each row is one message, with a column for who speaks and another for what is said."""
    titles = dict.fromkeys(map(title_of, header))
    return bool(key_among(titles, ROLES[:-1]) and key_among(titles, TEXTS) and not key_among(titles, USER_NAMES))


def find_header(rows: Iterable[Sequence[str]], *, loose: bool = False) -> int | None:
    """The first row that names two of id, system and user, or all three by other words; if `loose`, two by those."""
    for number, cells in enumerate(islice(rows, HEADER_WITHIN)):
        titles = dict.fromkeys(map(title_of, cells))
        own = {_OWN.get(squeezed(title)) for title in titles} & {"id", "system", "user"}
        named = own | {role for role in ("id", "system", "user") if key_among(titles, _OTHERS[role])}
        if len(own) > 1 or len(named) > 2 or (loose and (len(named) > 1 or holds_messages(cells))):
            return number
    return None


class Columns:
    """Where the fixed columns, the slots and the notes stand."""

    def __init__(self, place: str, header: Sequence[str]) -> None:
        self.place, self.titles = place, [title_of(cell) for cell in header]
        self.roles: dict[str, int] = {}
        self.slots: dict[str, int] = {}
        self.notes: dict[str, int] = {}
        self.bare = False
        """Whether the slots name no domain. `settle` decides."""
        self.doubt: str | None = None
        rest: dict[str, int] = {}
        for number, title in enumerate(self.titles):
            if role := _OWN.get(squeezed(title)):
                self._put(self.roles, role, number)
            elif _NOTES.fullmatch(re.sub(r"[\s_-]+", " ", title)) and title in rest:
                self.notes[f"{title} ({number + 1})"] = number
            elif title:
                self._put(rest, "-".join(part.strip() for part in title.split("-", 1)), number)
        for role, names in _OTHERS.items():
            # `user-name` and `agent-text` are slots of a domain.
            plain = {title: None for title in rest if role in ("id", "turn") or "-" not in title}
            if role not in self.roles and (key := key_among(plain, names)):
                self.roles[role] = rest.pop(key)
        for title, number in rest.items():
            (self.notes if _NOTES.fullmatch(re.sub(r"[\s_-]+", " ", title)) else self.slots)[title] = number
        self._require_roles()

    def _put(self, columns: dict[str, int], name: str, number: int) -> None:
        if columns.setdefault(name, number) != number:
            raise FewturnError(f"{self.place} has two columns for {name!r}. Keep one.")

    def _require_roles(self) -> None:
        for name in self.slots:
            if (meant := nearest_key(name, ("system", "user"))) and meant not in self.roles:
                raise FewturnError(f"{self.place} has the column {name!r} but no {meant!r}. Rename it to {meant!r}.")
        for role in ("id", "user"):
            if role not in self.roles:
                raise FewturnError(
                    f"{self.place} has no {role!r} column. A sheet needs id, system, user and then the slots."
                )

    def settle(self, domains: Collection[str], kinds_are_said: bool) -> None:
        """Decide whether the slots are bare, given the domains that the sheet or its reader names."""
        known = {name.casefold() for name in domains}
        plain = [name for name in self.slots if "-" not in name]
        hyphened = [name for name in self.slots if "-" in name]
        heads = [name.partition("-")[0] for name in hyphened]
        lone = len(heads) == len(set(heads)) > 1 and known.isdisjoint(heads)
        if not (known and plain):
            known |= {name.partition("-")[0] for name in hyphened if not is_compound(name)}
        full = [name for name in hyphened if name.partition("-")[0] in known]
        if not full:
            self.slots |= {title: self.notes.pop(title) for title in list(self.notes) if _COUNT.fullmatch(title)}
            if kinds_are_said:
                self.slots["kinds"] = self.roles.pop("kinds")
            self.slots = dict(sorted(self.slots.items(), key=lambda column: column[1]))
            self.bare = bool(self.slots)
            return
        if lone:
            self.doubt = (
                f"{full[0]!r} and {full[-1]!r} are read as `domain-name`, so each has a domain of its own. "
                "If they are slots of one domain, write them with spaces"
            )
        for name in self.slots:
            if name not in full:
                raise FewturnError(
                    f"{self.place}: the column {name!r} is not `domain-name`, but the hyphen makes {full[0]!r} one. "
                    f"Write {full[0].replace('-', ' ')!r} if it names no domain, or else name every slot as in "
                    "`clinic-day`. A heading that starts with # marks notes."
                )
            if name.startswith("-") or name.endswith("-"):
                raise FewturnError(
                    f"{self.place}: the column {name!r} is not `domain-name`. Name every slot as in `clinic-day`, "
                    "or start the heading with # if the column holds notes."
                )

    def cell(self, cells: Sequence[str], role: str) -> str:
        return cells[self.roles[role]] if role in self.roles else ""
