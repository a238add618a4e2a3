"""What the scripts of these corpora share."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml
from datasets import Dataset

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema, Slot
from fewturn.errors import FewturnError
from fewturn.formats.documents import read_zip
from fewturn.loading.script import Pinned, Script, Sources

FOLDER = Path(__file__).parent
Contents = Mapping[str, bytes]
"""The upstream files, by path."""
NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")

_QUESTIONS = (
    *("What is the {}?", "And the {}?", "{}:", "{}?", "{}, please.", "May I have the {}?", "Next, the {}."),
    *("Could you tell me the {}, please?", "Please enter the {}.", "I'll need the {}.", "Thanks. What about the {}?"),
    *("Sure. Can I take the {}?", "To go on, please provide the {}.", "Okay. Do you have the {} to hand?"),
    *(
        "Happy to help! Let me know the {}.",
        "Right, and what {} shall I put down?",
        "Got it. Now the {}, if you would.",
    ),
)


class PinnedTree(Script):
    """A data set whose files are listed, with their checksums, in the `.tsv` file named after it."""

    version = "1.0.0"
    repository: str
    commit: str

    def __init__(self) -> None:
        self.homepage = f"https://github.com/{self.repository}"
        self.stem = self.name.replace("-", "_")

    def pinned(self, config: str) -> Sequence[Pinned]:
        rows = (line.split("\t") for line in (FOLDER / f"{self.stem}.tsv").read_text(encoding="utf-8").splitlines())
        return [Pinned(self.repository, self.commit, path, sha1, path) for path, sha1 in rows]

    def locate(self, config: str, folder: Path) -> Mapping[str, Path]:
        """The upstream tree, or a zip of it."""
        archive = folder / f"{self.stem}.zip"
        return {archive.name: archive} if archive.is_file() else super().locate(config, folder)

    def contents(self, sources: Sources) -> Contents:
        if not (path := sources.files.get(f"{self.stem}.zip")):
            return {name: file.read_bytes() for name, file in sources.files.items()}
        archive = read_zip(path)
        members = {name.partition("/")[2]: name for name in archive.names} | {name: name for name in archive.names}
        found = {pin.path: archive.read(members[pin.path]) for pin in self.pinned("") if pin.path in members}
        if not found:
            raise FewturnError(f"{path} holds no file of {self.title}. Zip a clone of {self.homepage}.")
        return found


class CorpusScript(PinnedTree):
    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        files = self.contents(sources)
        splits: dict[str, list[Dialogue]] = {"train": [], "validation": [], "test": []}
        schema = self.schema(files)
        for split, dialogue in self.dialogues(files, schema):
            splits[split].append(dialogue)
        return {split: to_dataset(dialogues, Metadata(schema)) for split, dialogues in splits.items() if dialogues}

    def schema(self, files: Contents) -> Schema:
        """By default, that of the `.yaml` file named after the corpus."""
        entries = slot_entries(self.stem)
        return Schema({name: Slot(**{k: e[k] for k in e if k in Slot.model_fields}) for name, e in entries.items()})

    @abstractmethod
    def dialogues(self, files: Contents, schema: Schema) -> Iterator[tuple[str, Dialogue]]:
        """Each dialogue whose labels can be trusted, after its split."""


@cache
def slot_entries(stem: str) -> dict[str, dict[str, Any]]:
    """A schema file in which a slot may have further fields, for its script alone."""
    domains = yaml.safe_load((FOLDER / f"{stem}.yaml").read_text(encoding="utf-8"))
    return {f"{domain}-{name}": entry for domain, slots in domains.items() for name, entry in slots.items()}


def question(asked: Iterable[Mapping[str, Any]], random: Random) -> str:
    """A made-up request for slots, by the phrases that their entries list under `called`."""
    text = random.choice(_QUESTIONS).format(" and ".join(random.choice(entry["called"]) for entry in asked))
    return text[0].upper() + text[1:]


def one_turn(name: str, domain: str, text: str, spans: Sequence[tuple[str, str]], system: str = "") -> Dialogue | None:
    """A dialogue of one utterance from its slots' names and words. None if a slot has two spans."""
    if any(count > 1 for count in Counter(slot for slot, _ in spans).values()):
        return None
    return Dialogue(name, (domain,), [Turn(system, text, {f"{domain}-{slot}": (words,) for slot, words in spans})])


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W+", "_", name).lower()
