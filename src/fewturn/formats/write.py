"""Writing rows to a file, whole or not at all."""

import gzip
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from datasets import Dataset

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue
from fewturn.errors import FewturnError, unknown
from fewturn.formats.contract import Format
from fewturn.formats.registry import formats
from fewturn.outputs import Inputs, replace_file


def write_file(dataset: Dataset, path: str | Path, *, to: str | None = None, inputs: Inputs = ()) -> None:
    """Write in the format `to`, else the one that the suffix names, else JSON Lines. A name in `.gz` is gzipped."""
    layout = writer_for(path, to)
    if not len(dataset):
        raise _no_rows(path)
    with _draft(path, inputs) as draft:
        layout.write(dataset, draft)


def write_dialogues(
    dialogues: Iterable[Dialogue],
    path: str | Path,
    facts: Metadata | None = None,
    *,
    to: str | None = None,
    inputs: Inputs = (),
) -> int:
    """As `write_file`, for dialogues that come one at a time. Returns their number."""
    layout, count = writer_for(path, to), 0

    def counting() -> Iterator[Dialogue]:
        nonlocal count
        for dialogue in dialogues:
            count += 1
            yield dialogue
        if not count:
            raise _no_rows(path)

    with _draft(path, inputs) as draft:
        layout.write_dialogues(counting(), replace(facts or Metadata(), name=""), draft)
    return count


def _no_rows(path: str | Path) -> FewturnError:
    return FewturnError(f"There are no rows to write to {path}.")


@contextmanager
def _draft(path: str | Path, inputs: Inputs) -> Iterator[Path]:
    with replace_file(path, inputs) as draft:
        yield draft
        if Path(path).suffix.lower() == ".gz":
            with (
                draft.rename(draft.with_name("plain")).open("rb") as plain,
                draft.open("wb") as file,
                gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed,
            ):
                shutil.copyfileobj(plain, packed)


def writer_for(path: str | Path, to: str | None = None) -> Format:
    writers = {name: layout for name, layout in formats().items() if layout.writes}
    if to is None:
        name = Path(path).name.lower().removesuffix(".gz")
        return next((layout for layout in writers.values() if name.endswith(layout.suffixes)), writers["jsonl"])
    if to.lower() not in writers:
        raise unknown("output format", to, writers)
    return writers[to.lower()]
