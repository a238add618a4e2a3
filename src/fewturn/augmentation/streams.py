"""Drawing distinct rows from a fitted augmenter through `Dataset.map`, in memory that does not grow with them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
from datasets import Dataset, Features, Value
from datasets.fingerprint import get_temporary_cache_files_directory
from numpy.typing import NDArray

from fewturn.augmentation.columns import dialogue_table
from fewturn.augmentation.contract import Augmenter
from fewturn.dialogues.model import Dialogue

ROWS_IN_MEMORY = 20_000
"""More rows than this go to a temporary file, which the data set maps and which lasts as long as the process."""
_ROUNDS = (64, 16_000)
"""The fewest and the most draws of one `map`."""
_COSTLY_ROUNDS = (8, 192)
_PATIENCE = 500
"""Fruitless draws after which a method is exhausted. They are shared among its sources, and each row adds ten."""
_TRICKLE = 0.002
"""A source whose share of new rows in a full round is smaller than this counts as spent too."""
_NOTES = {"place": Value("int64"), "chain": Value("int64")}
"""Columns that a round adds for itself: the source of each row, and its `Synthetic.chain`."""


class Keys:
    """A set of 64-bit keys, at eight bytes each."""

    def __init__(self) -> None:
        self.sorted: NDArray[np.int64] = np.empty(0, np.int64)

    def admit(self, keys: NDArray[np.int64], limit: int | None = None) -> NDArray[np.intp]:
        """Add the first `limit` keys that are new, and return their places in `keys`."""
        unique, first = np.unique(keys, return_index=True)
        known = np.searchsorted(self.sorted, unique) < np.searchsorted(self.sorted, unique, side="right")
        places = np.sort(first[~known])[:limit]
        added = np.sort(keys[places])
        self.sorted = np.insert(self.sorted, np.searchsorted(self.sorted, added), added)
        return places


class RowStream:
    """The rows of one augmenter in the order of their draws, less those in `seen`, which several streams share."""

    def __init__(self, augmenter: Augmenter, sources: list[Dialogue], seen: Keys) -> None:
        self.augmenter, self.sources, self.seen = augmenter, sources, seen
        self.drawn = self.found = 0
        self.live = np.arange(len(sources))
        self.fruitless, self.yields = np.zeros((2, len(sources)), np.int64)
        self.chains = Keys()
        real = (augmenter.synthetic(d.turns, d.domains, ()).id for d in augmenter.dialogues if d.turns)
        endings = [f":{slot}" for slot in augmenter.schema] if augmenter.comprehension else [""]
        seen.admit(self._keys(name + ending for name in real for ending in endings))

    def _keys(self, ids: Iterable[str]) -> NDArray[np.int64]:
        return np.array([hash(name.removeprefix(self.augmenter.name)) for name in ids], np.int64)

    def take(self, n: int, num_proc: int | None, batch_size: int) -> Iterator[pa.Table]:
        """Up to `n` more rows. The size of each round depends on earlier results alone, never on the workers."""
        fewest, most = _COSTLY_ROUNDS if self.augmenter.costly else _ROUNDS
        if self.augmenter.costly:
            num_proc, batch_size = None, most
        goal, size = self.found + n, max(fewest, min(n, _PATIENCE, most))
        while self.found < goal and not self.exhausted:
            places = self.live[(self.drawn + np.arange(size)) % len(self.live)]
            table = self._round(places, num_proc, batch_size)
            new = table.take(self.seen.admit(self._keys(table["id"].to_pylist()), goal - self.found))
            self.chains.admit(new["chain"].to_numpy())
            self.found += len(new)
            if self.found < goal:
                self._retire(places, new["place"].to_numpy())
            yield new.drop_columns(list(_NOTES)).replace_schema_metadata()
            wanted = int(1.02 * (goal - self.found) * size / max(len(new), 1))
            size = max(fewest, min(wanted, 4 * size, most))

    def _retire(self, drawn: NDArray[np.int64], fruitful: NDArray[np.int64]) -> None:
        """Stop drawing from the sources that have nothing more to give."""
        draws, rows = (np.bincount(places, minlength=len(self.sources)) for places in (drawn, fruitful))
        self.fruitless = np.where(rows, 0, self.fruitless + draws)
        self.yields += rows
        spent = self.fruitless >= _PATIENCE / len(self.sources) + 10 * self.yields + 20
        spent |= (draws >= _ROUNDS[1] / len(self.sources)) & (draws * _TRICKLE > np.maximum(rows, 1))
        self.live = self.live[~spent[self.live]]

    @property
    def exhausted(self) -> bool:
        return not len(self.live)

    def _round(self, places: NDArray[np.int64], num_proc: int | None, batch_size: int) -> pa.Table:
        draws = pa.table({"place": places, "copy": (self.drawn + np.arange(len(places))) // len(self.live)})
        self.drawn += len(places)
        features = Features(**self.augmenter.features, **_NOTES)
        made = (
            Dataset(draws, fingerprint=uuid4().hex[:16])
            .with_format("arrow")
            .map(
                _draw,
                fn_kwargs={"augmenter": self.augmenter, "sources": self.sources},
                batched=True,
                batch_size=batch_size,
                num_proc=num_proc if num_proc and num_proc > 1 else None,
                remove_columns=draws.column_names,
                features=features,
                new_fingerprint=uuid4().hex[:16],
            )
        )
        return made.data.table if len(made) else features.arrow_schema.empty_table()


def _draw(draws: pa.Table, augmenter: Augmenter, sources: list[Dialogue]) -> pa.Table:
    notes: list[tuple[int, int]] = []

    def made() -> Iterator[Any]:
        places = draws["place"].to_pylist()
        copies = zip((sources[place] for place in places), draws["copy"].to_pylist(), strict=True)
        for place, new in zip(places, augmenter.draw(copies), strict=True):
            if new:
                for item in augmenter.rows(new) if augmenter.comprehension else [new]:
                    notes.append((place, getattr(new, "chain", 0)))
                    yield item

    if augmenter.comprehension:
        table = pa.Table.from_pylist(list(made()), schema=augmenter.features.arrow_schema)
    else:
        table = dialogue_table(made())
    for name, column in zip(_NOTES, np.array(notes, np.int64).reshape(-1, 2).T, strict=True):
        table = table.append_column(name, pa.array(column))
    return table


def gather(tables: Iterator[pa.Table], features: Features) -> Dataset:
    layout, held = features.arrow_schema, [features.arrow_schema.empty_table()]
    for table in tables:
        held.append(table)
        if sum(map(len, held)) > ROWS_IN_MEMORY:
            break
    else:
        return Dataset(pa.concat_tables(held), fingerprint=uuid4().hex[:16])
    path = Path(get_temporary_cache_files_directory()) / f"fewturn-{uuid4().hex}.arrow"
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, layout) as writer:
        for table in chain((held.pop(0) for _ in range(len(held))), tables):
            writer.write_table(table)
    return Dataset.from_file(str(path))
