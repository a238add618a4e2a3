import pytest
from builders import dialogue

from fewturn import FewturnError, Schema, Tracker
from fewturn.demo.adapters import TRAINED, Adapters
from fewturn.demo.retraining import Retraining
from fewturn.demo.saving import TrainingFile
from fewturn.demo.workspace import Workspace
from fewturn.tracker.loading import load_base

SCHEMA = {"boat": {"day": {"type": "day"}, "name": {}}, "bike": {"size": {}}}
OPENINGS = ["A kayak on", "Anything free on", "We would come", "Book us for", "How about", "It has to be", "Try", "Say"]
ROWS = [dialogue(f"d{n}", ("", f"{words} Monday", {"boat-day": "monday"})) for n, words in enumerate(OPENINGS)]


@pytest.fixture
def start(tiny_base, tmp_path, monkeypatch):
    monkeypatch.setattr("fewturn.tracker.onepass.training.default_steps", lambda *_: 2)
    base = load_base(tiny_base, dtype="float32")

    def run(schema=SCHEMA):
        workspace = Workspace(Adapters({}, Schema.from_dict(schema), base), TrainingFile(tmp_path / "rows.jsonl"))
        return workspace, Retraining(workspace, tmp_path / "adapter", dtype="float32")

    return run


def train_on(rows, workspace, job):
    for row in rows:
        workspace.file.save(row)
    job.start()
    job.wait()


def test_each_round_is_scored_on_the_same_unseen_dialogues_and_outlasts_a_restart(start):
    workspace, job = start()
    with pytest.raises(FewturnError, match="Accept a dialogue"):
        job.start()
    train_on(ROWS[:2], workspace, job)
    assert (job.error, job.results, workspace.adapters.chosen) == ("", [], ["bike (schema alone)", TRAINED])
    train_on(ROWS[2:], workspace, job)
    assert [result.name for result in job.results] == ["Before training", "From 2 dialogues", "From 6 dialogues"]
    [adapter] = Tracker.from_pretrained(job.output).adapters
    assert [row.id for row in ROWS if row not in adapter.lineage] == ["d3", "d7"] and job.scored_on == 2
    assert (list(adapter.schema), adapter.training.origins) == (["boat-day", "boat-name"], [])

    workspace, restarted = start()
    assert TRAINED in workspace.adapters.chosen and restarted.results == job.results[-1:]
    assert list(workspace.adapters.starts()) == ["boat (schema alone)", "bike (schema alone)"]

    workspace, other = start({"bike": SCHEMA["bike"]})
    with pytest.raises(FewturnError, match="holds an adapter for boat"):
        other.start()


def test_a_failure_is_shown_and_training_can_be_tried_again(start, monkeypatch):
    def full(*_, **__):
        raise OSError("No space left")

    workspace, job = start()
    with monkeypatch.context() as patch:
        patch.setattr(Tracker, "save_pretrained", full)
        train_on(ROWS[:1], workspace, job)
    assert (job.error, job.progress, TRAINED in workspace.adapters.offered) == ("No space left", None, False)
    train_on([], workspace, job)
    assert job.error == "" and job.output.is_dir()
