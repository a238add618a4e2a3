"""A plain folder of data: a corpus in a format's own layout, or files named after their splits."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

from datasets import Dataset, DatasetDict, concatenate_datasets, load_from_disk

from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError, unknown
from fewturn.formats.corpus import CorpusFormat, Files, by_split, in_bulk, split_named, split_of
from fewturn.formats.folder import Reader
from fewturn.formats.registry import formats
from fewturn.formats.schema_file import read_schema, sheet_domain
from fewturn.loading.configs import configured_files
from fewturn.loading.in_memory import read_in_memory
from fewturn.outputs import SIDE_FILE

_DATA_FILE = re.compile(r"\.(jsonl?|ndjson|parquet|[ct]sv|xlsx|zip)(\.gz)?$", re.IGNORECASE)
_SCHEMA_FILES = ("schema.yaml", "schema.yml", "schema.json")
_NO_DATA = (*_SCHEMA_FILES, SIDE_FILE, "adapter_config.json", "dataset_info.json", "dataset_infos.json")

log = logging.getLogger(__name__)


@in_bulk()
def read_plain_folder(
    folder: Path, name: str, config: str | None, domain: str | None, read: Reader
) -> Dataset | DatasetDict:
    """The rows of a folder that fewturn did not build, called `name`. A `config` is one of its card, or a subfolder."""
    if configured := configured_files(folder, name, config):
        name, declared = f"{name}/{configured[0]}", _schema_in(folder)
        domain = sheet_domain(domain, declared)
        splits = configured[1].items()
        data = by_split(
            {
                split_named(k) or k: _split(paths, declared, partial(read, domain=domain), f"{name}/{k}")
                for k, paths in splits
            },
            name,
        )
    else:
        if config is not None:
            subfolders = [path.name for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")]
            if config not in subfolders:
                raise unknown(f"{name} configuration", config, subfolders)
            folder, name = folder / config, f"{name}/{config}"
        data = _read(Files.under(folder), folder, domain, read)
    if not isinstance(data, DatasetDict):
        return with_about(data, replace(about(data), name=name))
    return DatasetDict({k: with_about(rows, replace(about(rows), name=f"{name}/{k}")) for k, rows in data.items()})


def _read(files: Files, folder: Path, domain: str | None, read: Reader) -> Dataset | DatasetDict:
    if "dataset_dict.json" in files.paths or {"dataset_info.json", "state.json"} <= files.paths.keys():
        try:
            saved = load_from_disk(folder)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise FewturnError(f"{folder} is a damaged `save_to_disk` folder ({error}). Save it again.") from None
        return read_in_memory(saved, str(folder), domain)
    for layout in formats().values():
        if isinstance(layout, CorpusFormat) and layout.recognises_corpus(files):
            return layout.read_corpus(files)
    return _read_files(files, _schema_in(folder), domain, read)


def _read_files(files: Files, declared: Schema, domain: str | None, read: Reader) -> Dataset | DatasetDict:
    names = [name for name, path in files.paths.items() if _DATA_FILE.search(name) and path.name not in _NO_DATA]
    if not names:
        raise FewturnError(f"{files.place} holds no data file. Put train.jsonl or test.jsonl in it, or name a file.")
    strays = [name for name in names if not split_of(name)]
    if 0 < len(strays) < len(names):
        log.warning("Left out of %s, as their names give no split: %s", files.place, ", ".join(strays))
        names = [name for name in names if name not in strays]
    groups: dict[str | None, list[Dataset]] = {}
    for name in names:
        data = read(files.paths[name], domain=sheet_domain(domain, declared))
        for split, rows in data.items() if isinstance(data, DatasetDict) else [(split_of(name), data)]:
            groups.setdefault(split, []).append(rows)
    return by_split({split: _joined(parts, declared, files.place) for split, parts in groups.items()}, files.place)


def _schema_in(folder: Path) -> Schema:
    return read_schema(next((folder / name for name in _SCHEMA_FILES if (folder / name).is_file()), None))


def _split(paths: list[Path], declared: Schema, read: Reader, place: str) -> Dataset:
    """The rows of the files that a card gives to one split."""
    parts = [read(path) for path in paths if _DATA_FILE.search(path.name) and path.name not in _NO_DATA]
    if not parts or any(isinstance(part, DatasetDict) for part in parts):
        raise FewturnError(f"{place} needs data files that hold this split alone. Mend `configs` in its README.md.")
    return _joined(parts, declared, place)


def _joined(parts: Iterable[Dataset], declared: Schema, place: str) -> Dataset:
    first, *others = parts
    if any(other.features != first.features for other in others):
        raise FewturnError(f"{place} mixes dialogues with comprehension rows. Load one file.")
    facts = reduce(Metadata.__or__, map(about, others), about(first))
    return with_about(concatenate_datasets([first, *others]), replace(facts, schema=facts.schema | declared))
