"""A plain folder of data: a corpus in a format's own layout, or files named after their splits."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from pathlib import Path

from datasets import Dataset, DatasetDict, concatenate_datasets, load_from_disk

from fewturn.dialogues.about import About, about, with_about
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError, unknown
from fewturn.formats.corpus import CorpusFormat, Files, by_split, in_bulk, split_of
from fewturn.formats.read import read_file
from fewturn.formats.registry import formats
from fewturn.formats.schema_file import read_schema, sheet_domain
from fewturn.loading.in_hand import read_in_hand
from fewturn.outputs import SIDE_FILE

_DATA_FILE = re.compile(r"\.(jsonl?|ndjson|parquet|[ct]sv|xlsx|zip)(\.gz)?$", re.IGNORECASE)
_SCHEMA_FILES = ("schema.yaml", "schema.yml", "schema.json")
_NO_DATA = (*_SCHEMA_FILES, SIDE_FILE, "adapter_config.json", "dataset_info.json", "dataset_infos.json")

log = logging.getLogger(__name__)


@in_bulk()
def read_plain_folder(folder: Path, name: str, config: str | None, domain: str | None) -> Dataset | DatasetDict:
    """The rows of a folder that fewturn did not build, called `name`. A `config` is a subfolder."""
    if config is not None:
        subfolders = [path.name for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")]
        if config not in subfolders:
            raise unknown(f"{name} configuration", config, subfolders)
        folder, name = folder / config, f"{name}/{config}"
    data = _read(Files.under(folder), folder, domain)
    if not isinstance(data, DatasetDict):
        return with_about(data, replace(about(data), name=name))
    return DatasetDict({k: with_about(rows, replace(about(rows), name=f"{name}/{k}")) for k, rows in data.items()})


def _read(files: Files, folder: Path, domain: str | None) -> Dataset | DatasetDict:
    if "dataset_dict.json" in files.paths or {"dataset_info.json", "state.json"} <= files.paths.keys():
        try:
            saved = load_from_disk(folder)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise FewturnError(f"{folder} is a damaged `save_to_disk` folder ({error}). Save it again.") from None
        return read_in_hand(saved, str(folder), domain)
    for layout in formats().values():
        if isinstance(layout, CorpusFormat) and layout.recognises_corpus(files):
            return layout.read_corpus(files)
    return _read_files(files, domain)


def _read_files(files: Files, domain: str | None) -> Dataset | DatasetDict:
    names = [name for name, path in files.paths.items() if _DATA_FILE.search(name) and path.name not in _NO_DATA]
    if not names:
        raise FewturnError(f"{files.place} holds no data file. Put train.jsonl or test.jsonl in it, or name a file.")
    strays = [name for name in names if not split_of(name)]
    if 0 < len(strays) < len(names):
        log.warning("Left out of %s, as their names give no split: %s", files.place, ", ".join(strays))
        names = [name for name in names if name not in strays]
    declared = read_schema(next((files.paths[name] for name in _SCHEMA_FILES if name in files.paths), None))
    groups: dict[str | None, list[Dataset]] = {}
    for name in names:
        data = read_file(files.paths[name], domain=sheet_domain(domain, declared))
        for split, rows in data.items() if isinstance(data, DatasetDict) else [(split_of(name), data)]:
            groups.setdefault(split, []).append(rows)
    return by_split({split: _joined(parts, declared, files.place) for split, parts in groups.items()}, files.place)


def _joined(parts: Iterable[Dataset], declared: Schema, place: str) -> Dataset:
    first, *others = parts
    if any(other.features != first.features for other in others):
        raise FewturnError(f"{place} mixes dialogues with comprehension rows. Load one file.")
    facts = reduce(About.__or__, map(about, others), about(first))
    return with_about(concatenate_datasets([first, *others]), replace(facts, schema=facts.schema | declared))
