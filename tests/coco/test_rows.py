"""What CoCo's rows are, and what training makes of them."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from datasets import concatenate_datasets

from fewturn import FewturnError, augment, load_dataset
from fewturn.dialogues.about import about
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.history import count_history_once
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.rows import iter_dialogues
from fewturn.formats.write import write_file
from fewturn.tracker.generative.examples import slot_examples
from fewturn.tracker.generative.topics import Topics
from fewturn.tracker.job import read_shots

pytestmark = pytest.mark.usefixtures("plain")


def test_a_row_is_a_true_history_and_one_new_last_turn(trips):
    sources, rows = {d.id: d for d in iter_dialogues(trips)}, augment(trips, "coco", 60)
    for row in iter_dialogues(rows):
        source, at = sources[row.sources[0]], row.context_turns
        assert row.turns[:-1] == source.turns[:at]
        assert row.turns[-1].system == source.turns[at].system and row.turns[-1].state != source.turns[at].state
        assert row.method_path == ("generated" if row.turns[-1].user.startswith("I want") else "substituted")
    assert set(rows["method_path"]) == {"generated", "substituted"} and set(rows["context_turns"]) == {0, 1}
    assert "restaurant" in about(rows).recipe["coco_domains"]


def test_combinations_decide_what_is_added(trips):
    def added(combinations):
        rows = iter_dialogues(augment(trips, "coco", 30, combinations=combinations))
        return {slot for row in rows if len(row.turns) == 1 for slot in row.turns[0].state} - {"train-to", "train-day"}

    assert added("frequent") == set()
    assert added("rare") == {"train-people", "train-leave", "train-arrive"}


def taught(rows):
    """The user's utterance of each turn that training learns the day from, as often as it does."""
    dialogues = read_shots(rows, None, None).dialogues
    schema = infer_schema(dialogues)
    examples = (e for d in dialogues for e in slot_examples(d, schema, Topics("train", schema, dialogues), (), 2))
    return [example.query.window[-1].text for example in examples if example.query.slot == "train-day"]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_training_counts_each_history_once_with_or_without_its_source(trips, cli, tmp_path, suffix):
    write_file(trips, tmp_path / "trips.jsonl")
    made = tmp_path / f"more.{suffix}"
    assert (
        cli("augment", tmp_path / "trips.jsonl", "-o", made, "--method", "coco", "-n", 40, "--values", "unseen").status
        == 0
    )
    rows = load_dataset(made, split="train")
    assert sum(row["context_turns"] and row["sources"] == ["Ely"] for row in rows) > 1
    assert taught(rows).count("A train to Ely on monday.") == 1
    assert taught(concatenate_datasets([rows, trips])).count("A train to Ely on monday.") == 1


def test_a_source_with_more_domains_teaches_the_history_too(trips):
    source = next(iter_dialogues(trips))
    row = replace(source, id="row", turns=source.turns[:2], context_turns=1)
    for domains, context in ((("inn", "train"), 1), (("inn",), 0)):
        assert count_history_once([row, replace(source, domains=domains)])[0].context_turns == context


def test_values_keeps_the_mark(trips):
    rows = augment(augment(trips, "coco", 20), "values", 30)
    assert all(row["context_turns"] == len(row["turns"]) - 1 for row in rows)


def test_comprehension_rows_ask_about_the_new_turn_alone(trips):
    for row in augment(to_comprehension(trips), "coco", 40):
        assert row["answers"]["answer_start"][0] > row["context"].rindex("User:") and row["method_path"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"combinations": "rar"}, "Did you mean 'rare'"),
        ({"values": "new"}, "in-domain"),
        ({"models": "."}, "no fewturn coco"),
    ],
)
def test_bad_options(trips, options, message):
    with pytest.raises(FewturnError, match=message):
        augment(trips, "coco", 5, **options)


@pytest.mark.parametrize("count", [-1, "many", 1.5, [1]])
def test_a_bad_count_of_context_turns_is_refused(tmp_path, count):
    (tmp_path / "a.jsonl").write_text(json.dumps({"turns": [{"user": "Hi"}], "context_turns": count}))
    with pytest.raises(FewturnError, match="no count of turns"):
        load_dataset(tmp_path / "a.jsonl")


def test_only_running_the_models_imports_torch():
    code = (
        "import sys, fewturn.cli, fewturn.augmenters.coco, fewturn.evaluation.stress.run; print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
