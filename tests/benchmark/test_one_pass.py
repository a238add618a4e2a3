import json

import pytest

from fewturn import Tracker, evaluate, load_dataset
from fewturn.benchmark.grid_file import open_grid
from fewturn.benchmark.store import checked
from fewturn.dialogues.about import about
from fewturn.dialogues.shots import select_domain
from fewturn.grids import everyday
from fewturn.tracker.updates import Update

GRID = open_grid("fewturn/one-pass")[1]
TALK = {
    "id": "a",
    "turns": [
        {"user": "Hello.", "state": {}},
        {"user": "A red vase.", "state": {"shop-colour": "red", "shop-item": "vase"}},
        {"user": "No, blue.", "state": {"shop-colour": "blue", "shop-item": "vase"}, "kinds": ["correction"]},
    ],
}


def test_an_everyday_run_scores_each_domain_as_evaluate_does(tiny_base):
    small = {"base": str(tiny_base), "every": 20, "train": {"steps": 1, "augment": "none"}}
    alone, trained = GRID.runs["small-everyday-0"], GRID.runs["small-everyday-5-seed0"]
    records = {"small-everyday-0": alone.model_copy(update=small | {"every": 10}).measure({})}
    records["small-everyday-5"] = records["generative-everyday-5"] = trained.model_copy(update=small).measure({})
    gold, made = load_dataset("everyday", split="validation"), records["small-everyday-0"]
    assert list(made["domains"]) == ["allotment", "jewelleryengraving"]
    for domain, own in made["domains"].items():
        tracker = Tracker.from_schema(about(gold).schema, domain, base=tiny_base)
        scores = evaluate(tracker, select_domain(gold, domain))
        assert (own["jga"], own["signature"]) == (scores.jga, scores.signature)

    tables = open_grid("fewturn/one-pass-test")[1].tables(records)
    assert [row[0] for row in tables["everyday, test"][1:]] == ["`small`, schema alone", "`small`, 5 dialogues"]
    floor = f"{made['domains']['allotment']['empty_jga']:.1f}"
    assert [row[2] for row in tables["methods, test"][1:]] == [floor, "not run", floor]
    assert all(len({*map(len, table)}) == 1 for table in tables.values() if table)


def test_sure_values_and_kinds_are_counted_over_turns(tiny_base, monkeypatch, tmp_path):
    (tmp_path / "talk.jsonl").write_text(json.dumps(TALK))
    tracker = Tracker.from_schema({"shop": {"colour": {}, "item": {}}}, base=tiny_base)
    said = [Update("shop-colour", "set", "red", 0.99), Update("shop-item", "set", "vase", 0.5)]
    monkeypatch.setattr(tracker, "_updates", lambda dialogues, now: [[[], said, []]])
    own = everyday._scored(tracker, load_dataset(tmp_path / "talk.jsonl")) | {"cpu_seconds": 0}
    scores = everyday.pooled([own, own])
    assert (scores["jga"], scores["sure"], scores["sure_wrong"]) == (pytest.approx(200 / 3), 50, 50)
    assert scores["by_kind"] == {
        "plain": {"turns": 4, "accuracy": 100, "empty_accuracy": 50},
        "correction": {"turns": 2, "accuracy": 0, "empty_accuracy": 0},
    }


@pytest.mark.parametrize("name", ["one-pass", "shipped"])
def test_only_the_test_grids_read_test_data(name):
    for title, split in ((name, "validation"), (f"{name}-test", "test")):
        for run in open_grid(f"fewturn/{title}")[1].runs.values():
            checked(run.train)
            assert getattr(run, "test", run).split == split
            assert all(labels.split == split for labels in getattr(run, "labels", {}).values())
