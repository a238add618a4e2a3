"""Drawing distinct rows from a fitted augmenter through `Dataset.map`, in memory that does not grow with them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
from datasets import Dataset, Features, Value
from datasets.fingerprint import get_temporary_cache_files_directory
from numpy.typing import NDArray

from fewturn.augmentation.contract import Augmenter
from fewturn.dialogues.model import Dialogue

ROWS_IN_MEMORY = 20_000
"""More rows than this go to a temporary file, which the data set maps and which lasts as long as the process."""
_ROUNDS = (64, 16_000)
"""The fewest and the most draws of one `map`."""
_PATIENCE = 500
"""Fruitless draws after which a method counts as exhausted, with ten more for each row found, up to a round."""
_TRICKLE = 0.002
"""A full round with a smaller share of new rows ends the search too."""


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


class Stream:
    """The rows of one augmenter in the order of their draws, less those in `seen`, which several streams share."""

    def __init__(self, augmenter: Augmenter, sources: list[Dialogue], seen: Keys) -> None:
        self.augmenter, self.sources, self.seen = augmenter, sources, seen
        self.drawn = self.found = 0
        self.exhausted = False
        self.chains = Keys()
        real = (augmenter.synthetic(d.turns, d.domains, ()).id for d in augmenter.dialogues if d.turns)
        endings = [f":{slot}" for slot in augmenter.schema] if augmenter.comprehension else [""]
        seen.admit(self._keys(name + ending for name in real for ending in endings))

    def _keys(self, ids: Iterable[str]) -> NDArray[np.int64]:
        return np.array([hash(name.removeprefix(self.augmenter.name)) for name in ids], np.int64)

    def take(self, n: int, num_proc: int | None, batch_size: int) -> Iterator[pa.Table]:
        """Up to `n` more rows. The size of each round depends on earlier results alone, never on the workers."""
        goal, fruitless = self.found + n, 0
        size = max(_ROUNDS[0], min(n, _PATIENCE))
        while self.found < goal and not self.exhausted:
            table = self._round(size, num_proc, batch_size)
            new = table.take(self.seen.admit(self._keys(table["id"].to_pylist()), goal - self.found))
            self.chains.admit(new["chain"].to_numpy())
            self.found += len(new)
            fruitless = 0 if len(new) else fruitless + size
            trickle = size == _ROUNDS[1] and len(new) < _TRICKLE * size
            self.exhausted = self.found < goal and (trickle or fruitless >= _PATIENCE + 10 * self.found)
            yield new.drop_columns("chain").replace_schema_metadata()
            wanted = int(1.05 * (goal - self.found) * size / max(len(new), 1))
            size = max(_ROUNDS[0], min(wanted, 4 * size if len(new) else size, _ROUNDS[1]))

    def _round(self, size: int, num_proc: int | None, batch_size: int) -> pa.Table:
        draws = Dataset(pa.table({"draw": np.arange(self.drawn, self.drawn + size)}), fingerprint=uuid4().hex[:16])
        self.drawn += size
        features = Features(**self.augmenter.features, chain=Value("int64"))
        made = draws.with_format("arrow").map(
            _draw,
            fn_kwargs={"augmenter": self.augmenter, "sources": self.sources, "layout": features.arrow_schema},
            batched=True,
            batch_size=batch_size,
            num_proc=num_proc if num_proc and num_proc > 1 else None,
            remove_columns="draw",
            features=features,
            new_fingerprint=uuid4().hex[:16],
        )
        return made.data.table if len(made) else features.arrow_schema.empty_table()


def _draw(draws: pa.Table, augmenter: Augmenter, sources: list[Dialogue], layout: pa.Schema) -> pa.Table:
    rows = []
    for number in draws["draw"].to_pylist():
        copy, place = divmod(number, len(sources))
        if made := augmenter.draw(sources[place], copy):
            for row in augmenter.rows(made):
                row["chain"] = getattr(made, "chain", 0)
                rows.append(row)
    return pa.Table.from_pylist(rows, schema=layout)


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
