"""What `track` writes is a draft: a prediction to `score`, and no label to anything else until it is checked."""

import csv
import json
from dataclasses import replace

import openpyxl
import pytest
from builders import dialogue

from fewturn import FewturnError, Tracker, load_dataset
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.evaluation.checks import involving
from fewturn.formats.write import write_dialogues, write_file
from fewturn.tracker.job import read_shots
from fewturn.tracker.updates import Update

LOGS = [
    dialogue("a", ("", "A kayak for Monday", None), ("Name?", "Ines", None)),
    dialogue("b", ("", "A canoe for Friday", None)),
]
UPDATES = [
    [[Update("boat-kind", "set", "kayak", 0.99), Update("boat-day", "set", "monday", 0.6)], []],
    [[Update("boat-kind", "set", "canoe", 0.99)]],
]


@pytest.fixture
def track(cli, tiny_base, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Tracker, "_updates", lambda *_: UPDATES)
    write_file(to_dataset(LOGS), "logs.jsonl")
    (tmp_path / "boat.yaml").write_text("boat: {name: {}, kind: {}, day: {type: day}}")

    def run(name):
        assert cli("track", "logs.jsonl", "--schema", "boat.yaml", "--base", tiny_base, "-o", name).status == 0
        return tmp_path / name

    return run


def edit(path, change):
    rows = list(csv.DictReader(path.read_text().splitlines()))
    change(rows)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_a_sheet_has_every_slot_and_marks_the_doubtful_cells(track):
    rows = [row[3:7] for row in csv.reader(track("draft.csv").read_text().splitlines())]
    assert rows == [
        ["boat-name", "boat-kind", "boat-day", "labels checked"],
        ["", "kayak", "monday (unsure)", "no"],
        ["", "", "", ""],
        ["", "canoe", "", "no"],
    ]
    cells = [cell for row in openpyxl.load_workbook(track("draft.xlsx")).active for cell in row]
    assert [cell.value for cell in cells if cell.fill.fill_type] == ["monday (unsure)"]


@pytest.mark.parametrize("name", ["draft.csv", "draft.xlsx", "draft.jsonl", "draft.parquet"])
def test_a_draft_is_a_prediction_and_no_label(track, cli, name):
    rows = load_dataset(track(name))
    write_file(to_dataset(replace(d, draft=False) for d in iter_dialogues(rows)), "gold.jsonl")
    assert next(iter_dialogues(rows)).turns[1].state == {"boat-kind": ("kayak",), "boat-day": ("monday",)}
    assert json.loads(cli("score", "gold.jsonl", name, "--json").out)["jga"] == 100
    assert "agreement and not accuracy" in cli("score", name, "gold.jsonl").out
    for command in (["train", "-o", "out"], ["evaluate", "--folds", 2], ["augment", "-n", 2, "-o", "more.jsonl"]):
        ended = cli(command[0], name, *command[1:])
        assert ended.status == 1 and "is a tracker's draft" in ended.err
    report = cli("check", name).out
    assert "2 drafts by a tracker" in report and "no labels" not in report


@pytest.mark.parametrize(("first", "second"), [("yes", ""), (" X ", "x"), ("", "TRUE")])
def test_only_the_checked_dialogues_are_learnt_and_scored(track, caplog, first, second):
    def check(rows):
        rows[0]["labels checked"], rows[1]["labels checked"], rows[1]["boat-name"] = first, second, "Ines (Unsure) Roy"

    edit(path := track("draft.csv"), check)
    for rows in (read_shots(load_dataset(path), None, None).rows(), involving(load_dataset(path), ["boat"])):
        [kept] = iter_dialogues(rows)
        assert kept.turns[1].state == {"boat-kind": ("kayak",), "boat-day": ("monday",), "boat-name": ("Ines Roy",)}
    assert "Left out 1 draft that" in caplog.text


def test_a_blank_or_a_leftover_no_checks_nothing_and_other_words_are_refused(track):
    def unclear(rows):
        rows[1]["labels checked"], rows[2]["labels checked"] = "yes", ""

    edit(path := track("draft.csv"), unclear)
    assert load_dataset(path)["draft"][:] == [True, True]
    edit(path, lambda rows: rows[0].update({"labels checked": "half"}))
    with pytest.raises(FewturnError, match=r"line 2 has 'half'.*yes or no"):
        load_dataset(path)


@pytest.mark.parametrize("to", ["jsonl", "parquet", "csv", "xlsx", "trade", "sgd"])
def test_the_mark_survives_conversion(tmp_path, to):
    checked = dialogue("c", ("", "Put Ines (unsure)", {"boat-name": "Ines (unsure)"}))
    both = [checked, replace(checked, id="d", draft=True)]
    write_dialogues(both, tmp_path / f"out.{to}", to=to)
    assert list(iter_dialogues(load_dataset(tmp_path / f"out.{to}"))) == both
