"""`load_dataset`: one call for a built-in name, a file, a folder or a Hub id."""

from dataclasses import replace
from pathlib import Path

from datasets import Dataset, DatasetDict, IterableDataset, IterableDatasetDict

from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError, unknown
from fewturn.formats.corpus import split_named, split_of
from fewturn.formats.folder import Reader, is_built, read_folder, side_file
from fewturn.formats.read import read_file
from fewturn.formats.schema_file import SchemaSource, read_schema, sheet_domain
from fewturn.loading.builtin import run_script
from fewturn.loading.folders import read_plain_folder
from fewturn.loading.in_memory import read_in_memory
from fewturn.loading.names import Location, resolve
from fewturn.loading.script import load_script, script_names
from fewturn.loading.streams import as_stream, stream_file


def load_dataset(
    source: str | Path | Dataset | DatasetDict,
    config: str | None = None,
    *,
    split: str | None = None,
    domain: str | None = None,
    data_dir: str | Path | None = None,
    revision: str | None = None,
    schema: SchemaSource | None = None,
    streaming: bool = False,
) -> Dataset | DatasetDict | IterableDataset | IterableDatasetDict:
    """Load dialogues or comprehension rows: a `DatasetDict` where the source names splits, unless `split` picks one.

    `source` is a built-in data set's name, a file, a folder, a Hub id, or rows that stock `datasets` loaded.
    `data_dir` replaces a built-in's download, and `revision` is a Hub tag or commit. `domain` names the domain of a
    sheet whose columns give none; it filters nothing. `schema` is laid over the one that the data declares.
    `streaming` gives an `IterableDataset` for each split, which reads its files as it goes.
    """
    declared = read_schema(schema, domain)
    domain = sheet_domain(domain, declared)
    if isinstance(source, str | Path):
        data = _open(
            resolve_data(source), config, split, domain, data_dir, revision, stream_file if streaming else read_file
        )
    elif not isinstance(source, Dataset | DatasetDict):
        raise FewturnError(f"Cannot load a {type(source).__name__}. Give a name, a path or a Dataset.")
    elif config or data_dir or revision:
        raise FewturnError("Rows that are already loaded take no config, data_dir or revision. Leave those out.")
    else:
        data, source = read_in_memory(source, "data", domain), "data"
    if not isinstance(data, DatasetDict):
        # As in `datasets`, rows with no split answer to "train".
        if split is not None and (split_named(split) or split) not in ("train", split_of(Path(source).name)):
            raise FewturnError(f"{source} has no splits, so it has no split {split!r}. Leave the split out.")
        return _finished(data, declared, streaming)
    if split is None:
        splits = {name: _finished(rows, declared, streaming) for name, rows in data.items()}
        return IterableDatasetDict(splits) if streaming else DatasetDict(splits)
    if (name := split if split in data else split_named(split)) not in data:
        raise unknown(f"{source} split", split, data)
    return _finished(data[name], declared, streaming)


def resolve_data(source: str | Path) -> Location:
    """What `source` names. A folder that `build` made of a built-in, under its name, counts as that built-in."""
    return resolve(source, script_names(), "data set", lambda path: is_built(path, path.name))


def _open(
    target: Location,
    config: str | None,
    split: str | None,
    domain: str | None,
    data_dir: str | Path | None,
    revision: str | None,
    read: Reader,
) -> Dataset | DatasetDict:
    if data_dir is not None and target.kind != "builtin":
        raise FewturnError(f"{target.name} is no built-in data set, so data_dir has no download to replace. Remove it.")
    if revision is not None and target.kind != "hub":
        raise FewturnError(f"{target.name} is not on the Hub, so it has no revision {revision!r}. Leave that out.")
    if target.kind == "builtin":
        return run_script(load_script(target.name), config, data_dir)
    path = Path(target.name)
    if target.kind == "hub":
        from fewturn.hub.pull import pull

        path = pull(target.name, "dataset", revision)
    if side_file(path).get("kind") == "adapter":
        raise FewturnError(f"{target.name} is an adapter, not data. Pass it with --adapter.")
    if is_built(path):
        return read_folder(path, config, split=split and (split_named(split) or split), read=read)
    if path.is_dir():
        return read_plain_folder(
            path, target.name if target.kind == "hub" else path.resolve().name, config, domain, read
        )
    if config is not None:
        raise FewturnError(f"{target.name} has no configurations, so it has no {config!r}. Leave that out.")
    return read(path, domain=domain)


def _finished(dataset: Dataset, schema: Schema, streaming: bool) -> Dataset | IterableDataset:
    if schema:
        facts = about(dataset)
        dataset = with_about(dataset, replace(facts, schema=facts.schema | schema))
    return as_stream(dataset) if streaming else dataset
