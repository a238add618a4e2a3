"""Data as an `IterableDataset`, whose rows are read from their files as they are asked for."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from datasets import Dataset, DatasetDict, IterableDataset

from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.dialogues.rows import DIALOGUE_FEATURES, Row, to_row
from fewturn.formats.contract import Source
from fewturn.formats.read import iter_file, read_file, stream_source


def stream_file(path: Path, *, domain: str | None = None) -> IterableDataset | DatasetDict:
    """As `read_file`, with streams for rows. A layout that cannot be read in pieces is read whole."""
    source = Source(path, domain)
    if (dialogues := stream_source(source)) is None:
        data = read_file(path, domain=domain)
        return (
            DatasetDict({k: as_stream(v) for k, v in data.items()})
            if isinstance(data, DatasetDict)
            else as_stream(data)
        )
    next(dialogues)  # the first record carries the facts
    stream = IterableDataset.from_generator(_rows, DIALOGUE_FEATURES, {"path": path.absolute(), "domain": domain})
    return with_about(stream, replace(source.facts or Metadata(), name=path.name))


def _rows(path: Path, domain: str | None) -> Iterator[Row]:
    yield from map(to_row, iter_file(path, domain=domain))


def as_stream(rows: Dataset | IterableDataset) -> IterableDataset:
    return with_about(rows.to_iterable_dataset(), about(rows)) if isinstance(rows, Dataset) else rows
