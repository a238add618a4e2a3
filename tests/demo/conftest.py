from dataclasses import dataclass
from threading import Event
from types import SimpleNamespace

import pytest

from fewturn.demo.adapters import Adapters
from fewturn.demo.saving import TrainingFile
from fewturn.demo.workspace import Workspace
from fewturn.dialogues.align import Span, find
from fewturn.dialogues.schema import Schema
from fewturn.tracker.adapter import Adapter, Training
from fewturn.tracker.updates import Update


@dataclass(kw_only=True)
class Spotter(Adapter):
    """An adapter whose answers are known: it spots a few words of the user's, and is unsure of them before a "?"."""

    words: dict
    running: Event
    base: SimpleNamespace = None
    weights = details = dict

    @classmethod
    def engine(cls, adapters):
        return adapters[0]

    def track(self, dialogues, now):
        assert self.running.wait(30)
        return [[list(self.spot(index, turn.user)) for index, turn in enumerate(turns)] for turns in dialogues]

    def spot(self, index, text):
        for slot, words in self.words.items():
            for word in words:
                for start, end in find(word, text)[:1]:
                    action, confidence = "add" if self.schema[slot].many else "set", 0.6 if "?" in text else 0.95
                    yield Update(slot, action, word, confidence, Span(index, "user", start, end))


SPA = {
    "day": {"type": "day"},
    "guest": {"type": "open"},
    "time": {"type": "time"},
    "room": {"type": "categorical", "values": ["steam", "salt"]},
    "extras": {"type": "open", "many": True},
    "date": {"type": "date", "min": "today"},
}


@pytest.fixture
def running():
    """Tracking waits while this is cleared."""
    (event := Event()).set()
    return event


@pytest.fixture
def open_workspace(tmp_path, running):
    """Each call is a fresh start of the demo on the same files."""

    def spotter(slots, words):
        schema = Schema.from_dict(slots)
        common = {"training": Training(digests=[]), "running": running, "base": SimpleNamespace(fingerprint="")}
        return Spotter(schema=schema, typed=frozenset(schema), words=words, **common)

    def start(logs=(), names=("spa", "cab", "spa-2")):
        spa = {"spa-day": ["monday", "friday"], "spa-guest": ["Ada"], "spa-time": ["7:30"]}
        given = {
            "spa": spotter({"spa": SPA}, spa | {"spa-extras": ["robe", "tea", "towel"]}),
            "cab": spotter({"cab": {"to": {"type": "open"}}}, {"cab-to": ["Leeds"]}),
            "spa-2": spotter({"spa": SPA}, {"spa-day": ["sunday"], "spa-guest": ["Ada Okoro"]}),
        }
        workspace = Workspace(Adapters({n: given[n] for n in names}), TrainingFile(tmp_path / "rows.jsonl"), logs)
        workspace.draft_logs()
        return workspace

    return start
