"""Gathering what goes into a data set folder: a loading script's configurations, or a user's rows."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import TypeAlias

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.digests import is_exact
from fewturn.dialogues.rows import (
    COMPREHENSION_FEATURES,
    is_comprehension,
    iter_dialogues,
    iter_rows,
    rows_to_dataset,
    to_dataset,
)
from fewturn.errors import FewturnError
from fewturn.formats.corpus import split_named
from fewturn.formats.folder import is_built, read_manifest
from fewturn.formats.questions import parse_question
from fewturn.formats.read import repeated_ids
from fewturn.loading.builtin import data_folder, run_script
from fewturn.loading.load import load_dataset, resolve_data
from fewturn.loading.script import Script, load_script

log = logging.getLogger(__name__)

Part: TypeAlias = str | Path | Dataset
Data: TypeAlias = Part | DatasetDict | Mapping[str, Part]
"""Anything that `load_dataset` opens, rows, or either of those for each split."""

DEFAULT_CONFIG = "default"


@dataclass(frozen=True)
class BuildContent:
    configs: dict[str, dict[str, Dataset]]
    """The splits of each configuration. The first configuration is the default."""
    script: Script | None = None
    inputs: tuple[str | Path, ...] = ()
    """The files and folders that were read."""


def gather(source: Data, configs: Sequence[str], domain: str | None, data_dir: str | Path | None) -> BuildContent:
    """Load `source`, or just `configs` of it. `domain` names the domain of a sheet whose columns give none."""
    if not isinstance(source, str | Path):
        if configs:
            raise FewturnError("Rows that are already loaded have no configurations. Leave out --config, or `config=`.")
        parts = source if isinstance(source, Mapping) else {_split_name(source): source}
        inputs = tuple(part for part in parts.values() if isinstance(part, str | Path))
        return BuildContent(
            {DEFAULT_CONFIG: _checked({name: _one_split(part, domain) for name, part in parts.items()})}, None, inputs
        )
    target = resolve_data(source)
    if target.kind == "builtin":
        script = load_script(target.name)
        chosen = dict.fromkeys(map(script.choose, configs)) or _local_configs(script, data_dir)
        return BuildContent({config: _checked(run_script(script, config, data_dir)) for config in chosen}, script)
    if not configs and is_built(target.name):
        configs = list(read_manifest(target.name).configs)
    asked: Sequence[str | None] = configs or [None]
    loaded = {config: load_dataset(source, config, domain=domain, data_dir=data_dir) for config in asked}
    found = {
        config or DEFAULT_CONFIG: _checked(data if isinstance(data, DatasetDict) else {_split_name(data): data})
        for config, data in loaded.items()
    }
    return BuildContent(found, None, (target.name,))


def _local_configs(script: Script, data_dir: str | Path | None) -> list[str]:
    """Every configuration; but where a folder replaces the download, only those whose files it holds."""
    folder = data_folder(script.name, data_dir)
    found = [script.default]
    for config in (config for config in script.configs if config != script.default):
        try:
            if folder is not None and script.pinned(config):
                script.locate(config, folder)
            found.append(config)
        except FewturnError:
            log.warning("Leaving out %s %s: %s does not hold its files.", script.name, config, folder)
    return found


def _split_name(dataset: Dataset) -> str:
    """The split that the rows came from, so that test rows are not published as training data."""
    if not isinstance(dataset, Dataset):
        raise FewturnError(f"Cannot build a data set from a {type(dataset).__name__}. Pass a Dataset, or a file name.")
    return split_named(about(dataset).name.rpartition("/")[2] or str(dataset.split)) or "train"


def _one_split(part: Part, domain: str | None) -> Dataset:
    data = load_dataset(part, domain=domain) if isinstance(part, str | Path) else part
    if not isinstance(data, DatasetDict):
        return data
    if len(data) > 1:
        raise FewturnError(f"{part} has the splits {', '.join(data)}. Save one with `fewturn convert --split` first.")
    return next(iter(data.values()))


def _checked(splits: Mapping[str, Dataset]) -> dict[str, Dataset]:
    """The splits that have rows, in the layout that both fewturn and stock `datasets` read back."""
    checked = {}
    for given, dataset in splits.items():
        name = split_named(str(given)) or str(given)
        if name in checked:
            raise FewturnError(f"Two splits both mean {name}. Join them, or rename {given!r}.")
        if not re.fullmatch(r"(?!all$)[a-z0-9_]+", name):
            raise FewturnError(f"{name!r} cannot name a split. Use lower-case letters, digits and _, and not 'all'.")
        if len(dataset):
            log.info("Loaded %s: %s rows", about(dataset).name or name, f"{len(dataset):,}")
            checked[name] = _own_columns(dataset, name)
        else:
            log.warning("Leaving out the split %s, which has no rows.", name)
    if not checked:
        raise FewturnError("There are no rows to build a data set from.")
    if len(set(map(is_comprehension, checked.values()))) > 1:
        raise FewturnError("Some splits hold dialogues and some comprehension rows. Build a data set of each kind.")
    return checked


def _own_columns(dataset: Dataset, split: str) -> Dataset:
    if is_comprehension(dataset):
        rows = (
            parse_question(row, f"{split}, row {n}", f"question-{n}") for n, row in enumerate(iter_rows(dataset), 1)
        )
        kept = rows_to_dataset(rows, COMPREHENSION_FEATURES)
    else:
        kept = to_dataset(iter_dialogues(dataset))
    if others := [name for name in dataset.column_names if name not in kept.column_names]:
        log.warning("Leaving out columns of %s that are not fewturn's: %s.", split, ", ".join(others))
    for problem in repeated_ids(kept, [f"{split}, row {number}" for number in range(1, len(kept) + 1)]):
        raise FewturnError(problem)
    return _without_exact_digests(with_about(kept, about(dataset)), split)


def _without_exact_digests(dataset: Dataset, split: str) -> Dataset:
    """The first release's digests of the sources of synthetic rows cover their values, which can thus be guessed."""
    column = iter_rows(dataset.select_columns("source_digests"))
    if not any(is_exact(digest) for row in column for digest in row["source_digests"] or ()):
        return dataset
    log.warning("Leaving out the source digests of %s, which are from fewturn 0.1. Augment again for new ones.", split)
    rows = (row | {"source_digests": list(filterfalse(is_exact, row["source_digests"]))} for row in iter_rows(dataset))
    facts = about(dataset)
    recipe = {key: value for key, value in facts.recipe.items() if key != "source_digest"}
    return with_about(rows_to_dataset(rows, dataset.features), replace(facts, recipe=recipe))
