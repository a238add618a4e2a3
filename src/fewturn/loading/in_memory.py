"""Rows that are already a `Dataset`, in any layout that a file may have."""

import tempfile
from dataclasses import replace
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about, with_about
from fewturn.errors import FewturnError
from fewturn.formats.contract import Source
from fewturn.formats.parquet import write_parquet
from fewturn.formats.read import places_of, read_source, repeated_ids


def read_in_memory(data: Dataset | DatasetDict, name: str, domain: str | None) -> Dataset | DatasetDict:
    """`data` in fewturn's layout, checked as a file is. `name` stands for rows that carry none."""
    if isinstance(data, DatasetDict):
        return DatasetDict({split: read_in_memory(rows, f"{name}/{split}", domain) for split, rows in data.items()})
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "rows.parquet"
        write_parquet(data, path, about(data))
        source = Source(path, domain)
        source.name = name = about(data).name or name
        rows = read_source(source)
    if isinstance(rows, DatasetDict):
        raise FewturnError(f"The rows of {name} name splits of their own. Save them as a file, and load that.")
    for problem in repeated_ids(rows, places_of(rows, source)):
        raise FewturnError(problem)
    return with_about(rows, replace(about(rows), name=name))
