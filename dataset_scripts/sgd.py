"""Schema-Guided Dialogue, whole or one service at a time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about
from fewturn.dialogues.model import find_domain
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.errors import FewturnError
from fewturn.formats.corpus import Files
from fewturn.formats.documents import read_zip
from fewturn.formats.layouts.sgd import SCHEMA, SGDLayout, dialogue_files
from fewturn.loading.script import Pinned, Script, Sources

from .pins import pins

_REPOSITORY = "google-research-datasets/dstc8-schema-guided-dialogue"


class SGD(Script):
    name = "sgd"
    version = "1.0.0"

    title = "Schema-Guided Dialogue"
    description = (
        "Conversations between a user and a virtual assistant about services such as banks, flights, music and "
        "restaurants, with a schema for each service and the dialogue state after each of the user's turns."
    )
    license = "cc-by-sa-4.0"
    credit = "Schema-Guided Dialogue: Rastogi et al. 2020."
    homepage = f"https://github.com/{_REPOSITORY}"
    citation = """@inproceedings{rastogi2020towards,
  title = {Towards Scalable Multi-Domain Conversational Agents: The Schema-Guided Dialogue Dataset},
  author = {Rastogi, Abhinav and Zang, Xiaoxue and Sunkara, Srinivas and Gupta, Raghav and Khaitan, Pranav},
  booktitle = {Proceedings of AAAI},
  year = {2020}
}"""
    notes = (
        "A service, such as `Restaurants_1`, is a domain. A state merges the latest frame of every service so far.",
        "Each split has its own services and schema. The schema holds the slots that a state can hold.",
        "Upstream numbers the dialogues of each split from the start, so an id is unique only within its split.",
    )

    def choose(self, config: str | None) -> str:
        """`all`, or any service's name for its dialogues and labels alone."""
        service = config and re.fullmatch(r"[A-Za-z]+_\d+", config)
        return service[0] if service else super().choose(config)

    def builds_on(self, config: str) -> tuple[str, str | None] | None:
        return None if config == self.default else (self.name, self.default)

    def pinned(self, config: str) -> Sequence[Pinned]:
        return pins(_REPOSITORY) if config == self.default else ()

    def locate(self, config: str, folder: Path) -> Mapping[str, Path]:
        """Any part of the upstream tree, or one zip of it."""
        files = Files.under(folder)
        if names := _upstream(dialogue_files(files)):
            return {name: files.paths[name] for name in [*names, *_upstream(files.names, SCHEMA)]}
        zips = [name for name in files.names if name.lower().endswith(".zip")]
        if len(zips) > 1:
            raise FewturnError(f"{folder} holds several zips: {', '.join(zips)}. Keep the one of SGD.")
        if not zips:
            raise self.missing(config, self.pinned(config)[0], folder)
        return {zips[0]: files.paths[zips[0]]}

    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        if sources.base:
            return _one_service(sources.base, config)
        name, path = next(iter(sources.files.items()))
        corpus = read_zip(path) if name.lower().endswith(".zip") else Files(sources.files, "SGD")
        corpus.names = _upstream(corpus.names)
        data = SGDLayout().read_corpus(corpus)
        if not isinstance(data, DatasetDict) or not data:
            raise FewturnError(f"{path} is not in SGD's layout, with the folders train, dev and test. Use that layout.")
        return data


def _upstream(names: Sequence[str], ending: str = "") -> list[str]:
    """The repository also holds SGD-X, whose rewritten schemas are another data set."""
    return [name for name in names if name.endswith(ending) and "sgd_x/" not in name]


def _one_service(whole: DatasetDict, name: str) -> dict[str, Dataset]:
    service = find_domain(name, {domain for rows in whole.values() for row in rows["domains"][:] for domain in row})
    splits = {}
    for split, rows in whole.items():
        if chosen := [number for number, domains in enumerate(rows["domains"][:]) if service in domains]:
            facts = replace(about(rows), schema=about(rows).schema.restricted([service]))
            splits[split] = to_dataset((d.restricted([service]) for d in iter_dialogues(rows.select(chosen))), facts)
    return splits
