"""MultiWOZ 2.0, 2.1, 2.2 and 2.4."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata, with_about
from fewturn.dialogues.model import Dialogue, domain_of
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.errors import FewturnError
from fewturn.formats.corpus import Files, by_split, split_of
from fewturn.formats.documents import Archive, read_zip
from fewturn.formats.layouts.multiwoz import DATA, LISTS, MultiWOZLayout
from fewturn.formats.layouts.sgd import SGDLayout, dialogue_files
from fewturn.formats.layouts.woz_labels import woz_values
from fewturn.formats.read import read_file
from fewturn.formats.schema_file import read_schema
from fewturn.loading.script import Pinned, Script, Sources

from .pins import pins

SCHEMA_FILE = Path(__file__).with_suffix(".yaml")

_VERSION = re.compile(r"multiwoz[ _-]?v?2[._]?(\d)(?!\d)", re.IGNORECASE)
_TRADE_FILE = re.compile(r"_dials\.json(\.gz)?$")
_UNPACKED = {DATA, *LISTS["validation"], *LISTS["test"]}


class MultiWOZ(Script):
    name = "multiwoz"
    version = "1.0.0"
    configs = ("2.0", "2.1", "2.2", "2.4")
    default = "2.1"

    title = "MultiWOZ"
    description = (
        "Written conversations between a tourist and a clerk about hotels, restaurants, attractions, taxis and trains "
        "in Cambridge, with the dialogue state after each of the tourist's turns."
    )
    license = "mit"
    credit = (
        "MultiWOZ: Budzianowski et al. 2018; 2.1 by Eric et al. 2020, 2.2 by Zang et al. 2020, 2.4 by Ye et al. 2022."
    )
    homepage = "https://github.com/budzianowski/multiwoz"
    citation = """@inproceedings{budzianowski2018multiwoz,
  title = {{MultiWOZ} - A Large-Scale Multi-Domain {W}izard-of-{O}z Dataset for Task-Oriented Dialogue Modelling},
  author = {Budzianowski, Pawe{\\l} and Wen, Tsung-Hsien and Tseng, Bo-Hsiang and Casanueva, I{\\~n}igo and
    Ultes, Stefan and Ramadan, Osman and Ga{\\v{s}}i{\\'c}, Milica},
  booktitle = {Proceedings of EMNLP},
  year = {2018}
}"""
    notes = (
        "Each configuration is one version of the labels. Scores on different versions are not comparable.",
        "Slots have their 2.2 names. `domains` lists the goal's domains; 2.2 has no goals, and gives its services.",
        "`none`, `not mentioned` and an empty label are absent slots, the four spellings of dontcare are `dontcare`, "
        "and `a|b` is two accepted spellings. No other label is changed.",
        "The schema's descriptions and questions are model-written, and no part of MultiWOZ.",
    )

    def pinned(self, config: str) -> Sequence[Pinned]:
        if config == "2.4":
            return pins("smartyfh/MultiWOZ2.4")
        return [pin for pin in pins("budzianowski/multiwoz", f"data/MultiWOZ_{config}") if "schema" not in pin.path]

    def locate(self, config: str, folder: Path) -> Mapping[str, Path]:
        """A zip, else an unpacked copy, else TRADE files.

        The path must name the version; only 2.2 has a layout of its own.
        """
        own = folder.resolve().name
        everything = Files.under(folder)
        versions = {name: _version(f"{own}/{name}") for name in everything.names}
        versions |= {name: versions[name] or "2.2" for name in dialogue_files(everything)}
        files = {name: path for name, path in everything.paths.items() if versions[name] == config}
        official = self.pinned(config)[0]
        zips = [name for name in files if name.lower().endswith(".zip")]
        if official.local in zips:
            zips = [official.local]
        unpacked = dialogue_files(Files(files, own)) if config == "2.2" else _unpacked(files)
        names = zips or unpacked or list(filter(_TRADE_FILE.search, files))
        # A copy has one zip, one data.json, or one TRADE file a split.
        copies = zips or [name for name in unpacked if files[name].name == DATA]
        if len(copies) > 1 or (not unpacked and len(set(map(split_of, names))) < len(names)):
            raise FewturnError(f"{folder} holds several copies of MultiWOZ {config}: {', '.join(names)}. Keep one.")
        if not names:
            raise self.missing(config, official, folder)
        return {name: files[name] for name in names}

    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        name, path = next(iter(sources.files.items()))
        corpus = read_zip(path) if name.lower().endswith(".zip") else Files(sources.files, f"MultiWOZ {config}")
        _refuse_other_versions(corpus, config)
        if _TRADE_FILE.search(name):
            data = by_split({split_of(name): read_file(path) for name, path in sources.files.items()}, corpus.place)
        else:
            data = (SGDLayout() if config == "2.2" else MultiWOZLayout()).read_corpus(corpus)
        if not isinstance(data, DatasetDict) or not data:
            raise FewturnError(f"{path} does not tell the splits of MultiWOZ {config}. Use the official files.")
        if config == "2.2":
            data = {split: to_dataset(map(_cleaned, iter_dialogues(rows))) for split, rows in data.items()}
        facts = Metadata(read_schema(SCHEMA_FILE))
        return {split: with_about(rows, facts) for split, rows in data.items()}


def _unpacked(files: Mapping[str, Path]) -> list[str]:
    names = [name for name, path in files.items() if path.name in _UNPACKED]
    return names if any(files[name].name == DATA for name in names) else []


def _version(path: str) -> str | None:
    """The version that the innermost such part of a path names."""
    return next((f"2.{minor}" for minor in reversed(_VERSION.findall(path))), None)


def _refuse_other_versions(corpus: Archive, config: str) -> None:
    for name in [*filter(None, [corpus.find(DATA)]), *dialogue_files(corpus)]:
        if (found := _version(name)) not in (None, config):
            raise FewturnError(f"{corpus.place} holds MultiWOZ {found}, not {config}. Name the file after {found}.")


def _cleaned(dialogue: Dialogue) -> Dialogue:
    turns = []
    for turn in dialogue.turns:
        labels = {slot: woz_values("|".join(values), domain_of(slot)) for slot, values in (turn.state or {}).items()}
        turns.append(replace(turn, state=turn.state and {slot: values for slot, values in labels.items() if values}))
    return replace(dialogue, turns=turns)
