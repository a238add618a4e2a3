"""Temporary storage on disk, so that the memory of a command does not grow with its file."""

import errno
import pickle
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Generic, TypeVar

from datasets import Dataset

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.model import Dialogue, find_domain
from fewturn.dialogues.rows import iter_dialogues

_Value = TypeVar("_Value")


class Shelf(Generic[_Value]):
    """Values under keys, which may repeat. SQLite keeps them in a private file that vanishes with the shelf."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE items (key TEXT, value BLOB); CREATE INDEX keys ON items (key)"
        )
        self._count = 0

    def add(self, key: str, value: _Value) -> None:
        try:
            self._db.execute("INSERT INTO items VALUES (?, ?)", (key, pickle.dumps(value)))
        except sqlite3.OperationalError as error:
            remedy = "No space left for a temporary file. Free some, or set TMPDIR to another disk."
            raise OSError(errno.ENOSPC, remedy) from error
        self._count += 1

    def get(self, key: str) -> list[_Value]:
        return list(self._select("WHERE key = ? ORDER BY rowid", key))

    def first(self, key: str) -> _Value | None:
        return next(self._select("WHERE key = ? ORDER BY rowid LIMIT 1", key), None)

    def earlier(self, key: str, value: _Value) -> _Value | None:
        """What `key` already holds. If that is nothing, it now holds `value`."""
        if (held := self.first(key)) is None:
            self.add(key, value)
        return held

    def groups(self) -> Iterator[list[_Value]]:
        """The values of each key, in the order in which the keys first came."""
        for (key,) in self._db.execute("SELECT key FROM items GROUP BY key ORDER BY min(rowid)"):
            yield self.get(key)

    def by_key(self) -> Iterator[_Value]:
        return self._select("ORDER BY key, rowid")

    def repeated_key(self) -> str | None:
        repeated = self._db.execute("SELECT key FROM items GROUP BY key HAVING count(*) > 1 LIMIT 1")
        return next((key for (key,) in repeated), None)

    def ordered_keys(self) -> Iterator[str]:
        return (key for (key,) in self._db.execute("SELECT key FROM items ORDER BY rowid"))

    def __getitem__(self, place: int) -> _Value:
        for value in self._select("WHERE rowid = ?", place + 1 if place >= 0 else self._count + place + 1):
            return value
        raise IndexError(place)

    def __contains__(self, key: object) -> bool:
        return self._db.execute("SELECT 1 FROM items WHERE key = ?", (key,)).fetchone() is not None

    def __iter__(self) -> Iterator[_Value]:
        return self._select("ORDER BY rowid")

    def __len__(self) -> int:
        return self._count

    def _select(self, clause: str, *keys: str | int) -> Iterator[_Value]:
        for (value,) in self._db.execute(f"SELECT value FROM items {clause}", keys):
            yield pickle.loads(value)


class Spool(Shelf[Dialogue]):
    """Dialogues on disk by id, which can be counted and gone through any number of times."""

    def __init__(self, dialogues: Iterable[Dialogue], facts: Metadata | None = None) -> None:
        super().__init__()
        self.facts = facts or Metadata()
        self.domains: dict[str, None] = {}
        """In order of appearance."""
        self.turns = 0
        for dialogue in dialogues:
            self.add(dialogue.id, dialogue)
            self.domains |= dict.fromkeys(dialogue.domains)
            self.turns += len(dialogue.turns)

    def of_domain(self, domain: str) -> "Spool":
        """The dialogues that involve `domain`, with that domain's labels and declared schema alone."""
        domain = find_domain(domain, self.domains)
        facts = replace(self.facts, schema=self.facts.schema.restricted([domain]))
        return Spool((dialogue.restricted([domain]) for dialogue in self if dialogue.involves(domain)), facts)


def spooled(data: Dataset | Spool) -> Spool:
    return data if isinstance(data, Spool) else Spool(iter_dialogues(data), about(data))
