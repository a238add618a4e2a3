import copy
from pathlib import Path

import pytest

import fewturn
from fewturn.dialogues.align import find
from fewturn.dialogues.schema import Schema, Slot

EXAMPLE = Path(fewturn.__file__).parent / "example"


@pytest.fixture(scope="session")
def trained(tiny_t5):
    shots = fewturn.load_dataset(EXAMPLE / "train.jsonl", schema=EXAMPLE / "schema.yaml")
    return fewturn.train(shots, base=tiny_t5, steps=0, augment="none", dtype="float32")


@pytest.fixture(scope="session")
def adapters(trained):
    """Adapters whose answers are known: each spots a few words in the user's utterance."""
    from fewturn.tracker.generative.adapter import Change

    def spotting(words):
        adapter = copy.copy(trained.adapters[0])
        adapter.schema = Schema({slot: Slot() for slot in words})
        adapter.changes = lambda points: [
            {slot: Change(word, 0.75) for slot in words for word in words[slot] if find(word, turns[index].user)}
            for turns, index in points
        ]
        return adapter

    return {
        "spa": spotting({"spa-day": ["Monday", "Friday"], "spa-guest": ["Ada"]}),
        "cab": spotting({"cab-to": ["Leeds"]}),
        "spa-2": spotting({"spa-day": ["Sunday"], "spa-guest": ["Ada Okoro"]}),
    }
