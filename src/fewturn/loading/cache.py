"""Generated splits on disk, under a key that changes with anything that could change a row."""

import hashlib
import json
import logging
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
from datasets import Dataset, DatasetDict
from filelock import FileLock

from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.loading.names import cache_folder
from fewturn.outputs import replace_file

log = logging.getLogger(__name__)

_ROW_MAKERS = ("dialogues", "values", "formats", "loading", "augmentation")


def code_digest(owners: Iterable[type]) -> str:
    """A digest of the code and data files that make rows: fewturn's, and those of the packages that define `owners`."""
    roots = {Path(__file__).parents[1] / package for package in _ROW_MAKERS}
    for owner in owners:
        module = sys.modules[owner.__module__]
        if file := getattr(module, "__file__", None):
            roots.add(Path(file).parent if module.__package__ else Path(file))
    paths = [path for root in sorted(roots) for path in (sorted(root.rglob("*")) if root.is_dir() else [root])]
    digest = hashlib.sha256()
    for path in paths:
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.name.encode() + _first_digest(path) + _digest(path))
    return digest.hexdigest()


def _digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


_first_digest = cache(_digest)
"""A process goes on running the code that it imported, so after an edit its rows must not pass for a new one's."""


def cached(entry: str, key: str, generate: Callable[[], Mapping[str, Dataset]]) -> DatasetDict:
    """The splits stored as `entry` if they were made under `key`; otherwise new ones, which replace them.

    A full or read-only disk costs the storing and not the rows.
    """
    folder = cache_folder() / "rows" / entry
    with ExitStack() as held:
        refusal = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(folder / "lock"))
        except OSError as error:
            refusal = error
        if stored := _read(folder, key):
            return stored
        splits = DatasetDict(generate())
        if refusal := refusal or _write(folder, key, splits):
            log.warning("Cannot keep %s in the cache (%s). Set FEWTURN_CACHE to a folder with room.", entry, refusal)
        return splits


def _read(folder: Path, key: str) -> DatasetDict | None:
    try:
        index = json.loads((folder / "index.json").read_bytes())
        if index["key"] != key:
            return None
        splits = DatasetDict()
        for number, (split, facts) in enumerate(index["splits"].items()):
            with pa.OSFile(str(folder / f"{number}.arrow")) as file:
                table = pa.ipc.open_file(file).read_all()
            # In memory and with a new fingerprint, so that `map` keeps no rows of its own beside these.
            splits[split] = with_about(Dataset(table, fingerprint=uuid4().hex[:16]), Metadata.from_dict(facts, split))
        return splits
    except (OSError, ValueError, KeyError, TypeError, AttributeError, pa.ArrowException):
        return None


def _write(folder: Path, key: str, splits: Mapping[str, Dataset]) -> OSError | None:
    """Returns what stopped it. The index goes first and comes back last, so an interrupted write leaves no entry."""
    try:
        (folder / "index.json").unlink(missing_ok=True)
        for number, dataset in enumerate(splits.values()):
            table = dataset.with_format("arrow")[:]
            options = pa.ipc.IpcWriteOptions(compression="zstd")
            with pa.ipc.new_file(folder / f"{number}.arrow", table.schema, options=options) as writer:
                writer.write_table(table)
        with replace_file(folder / "index.json") as draft:
            facts = {split: about(dataset).to_dict() for split, dataset in splits.items()}
            draft.write_text(json.dumps({"key": key, "splits": facts}), encoding="utf-8")
    except OSError as error:
        with suppress(OSError):
            for part in folder.glob("*.arrow"):
                part.unlink()
        return error
    return None
