"""The loading script of the everyday corpus."""

import logging
from collections.abc import Iterator, Mapping, Sequence

from datasets import Dataset

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.loading.script import Script, Sources

from .source import DENSE, SPLITS, TOWN, DomainFile, MarkedDialogue, read_source, source_files
from .states import Replay
from .validator import dialogue_faults

log = logging.getLogger(__name__)


class Everyday(Script):
    name = "everyday"
    version = "1.0.0"

    title = "Everyday"
    description = (
        "Model-written task dialogues in the way that people type: terse replies, corrections, withdrawals, mere "
        "mentions and non-answers, about claims, clinics, repairs, shops and many other domains. Each domain has a "
        "typed schema, and each turn has its state and its kinds."
    )
    license = "mit"
    credit = "Everyday: the fewturn project. Model-written and model-labelled."
    notes: tuple[str, ...] = (
        "A language model wrote and labelled every dialogue. All personal details are invented.",
        "The splits share no domain. `validation_shots` and `test_shots` hold the dialogues to learn them from.",
        "Every dialogue takes place on Wednesday 2027-03-03 at 09:00.",
    )

    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        splits = {}
        for split in SPLITS:
            files = [read_source(path) for path in source_files(split)]
            made = [(marked.shot, replay.dialogue(name)) for name, marked, replay in replays(files)]
            facts = Metadata(joint_schema(files))
            splits[split] = to_dataset((dialogue for shot, dialogue in made if split == "train" or not shot), facts)
            if split != "train":
                splits[f"{split}_shots"] = to_dataset((dialogue for shot, dialogue in made if shot), facts)
        return splits


class EverydayTown(Everyday):
    name = "everyday-town"

    title = "Everyday town"
    description = (
        "Model-written dialogues in the way that people type, about MultiWOZ's restaurants, hotels, attractions, taxis "
        "and trains, and under its schema. A model that learns from them has seen those domains."
    )
    notes = Everyday.notes[::2]
    folder = TOWN

    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        files = [read_source(path) for path in source_files(self.folder)]
        dialogues = (replay.dialogue(name) for name, _, replay in replays(files))
        return {"train": to_dataset(dialogues, Metadata(joint_schema(files)))}


class EverydayDense(EverydayTown):
    name = "everyday-dense"

    title = "Everyday dense"
    description = (
        "Short model-written dialogues in which nearly every turn is hard: opening messages with several values, "
        "implied choices, and references to offers. They share no domain with any split of Everyday."
    )
    folder = DENSE


def joint_schema(files: Sequence[DomainFile]) -> Schema:
    return Schema({name: slot for source in files for name, slot in source.schema.items()})


def replays(files: Sequence[DomainFile]) -> Iterator[tuple[str, MarkedDialogue, Replay]]:
    """Each valid dialogue of one split's files: its id, its marks and its states."""
    schemas = {source.path.stem: source.schema for source in files}
    for source in files:
        for number, marked in enumerate(source.dialogues, 1):
            if fault := next(dialogue_faults(marked, schemas), None):
                log.warning("Left out a dialogue. %s:%d: %s", source.path, *fault)
            else:
                yield f"{source.path.stem}-{number}", marked, Replay(marked, schemas)
