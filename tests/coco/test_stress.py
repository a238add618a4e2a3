import json
import re
from dataclasses import replace

import pytest

from fewturn import FewturnError, augment, counterfactual_set, load_dataset, stress, train
from fewturn.dialogues.about import about
from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.formats.write import write_file
from fewturn.tracker.generative.engine import GenerativeEngine
from fewturn.tracker.updates import Update

pytestmark = pytest.mark.usefixtures("plain")

ALTERED = ["substitution", "frequent", "neutral", "rare"]
PARROT = """
import re

def track(turns):
    text = " ".join(turn["user"] for turn in turns)
    patterns = {"to": "Ely|York|Bath", "day": "(?i)[a-z]+day", "people": r"(?<=For )[0-9]\\b"}
    return {f"train-{slot}": found[-1] for slot, pattern in patterns.items() if (found := re.findall(pattern, text))}
"""


@pytest.fixture
def parrot():
    """Right on every real turn, but it knows only their towns and single digits."""
    scope = {}
    exec(PARROT, scope)
    return scope["track"]


@pytest.fixture(scope="module")
def tracker(trips, tiny_t5):
    return train(trips.select([0]), base=tiny_t5, steps=0, augment=None)


def reworded(rows):
    """So that they no longer pass for the training dialogue with other values."""
    talks = iter_dialogues(rows)
    return to_dataset(
        [replace(d, turns=[*d.turns[:-1], replace(d.turns[-1], user="Cheers.")]) for d in talks], about(rows)
    )


def test_a_tracker_that_recalls_its_values_is_found_out(trips, parrot):
    result = stress(parrot, trips)
    assert list(result.settings) == ["original", "paraphrase", *ALTERED]
    assert result.settings["original"].scores.jga == 100
    for name in ALTERED:
        setting = result.settings[name]
        # Two turns of three are altered. The third never sees that, and stays right.
        assert (setting.altered, setting.scores.jga, setting.change) == pytest.approx((200 / 3, 100 / 3, -200 / 3))
    plain = result.settings["substitution"]
    assert (plain.generated, plain.new_values) == (0, {"train-day": 100, "train-people": 0, "train-to": 0})
    assert result.weakest[-1] == "train-day" and sum(f.setting in ALTERED for f in result.failures) == 24
    failure = next(f for f in result.failures if f.id.startswith("Ely:2:substitution"))
    assert (failure.original, failure.predicted) == ("For 2 people.", {"train-people": ""})
    assert failure.user == f"For {failure.expected['train-people']} people."
    assert re.search(r"rare +33\.33 +-66\.67 .* 66\.7%", str(result)) and str(result).count("Was:") == 5


def test_a_paraphrase_has_new_words_and_the_same_labels(trips):
    real = {dialogue.id: dialogue for dialogue in iter_dialogues(trips)}
    rows = [row for row in iter_dialogues(counterfactual_set(trips)) if row.method == "stress-paraphrase"]
    assert len(rows) == 2 * len(real)
    for row in rows:
        was, now = real[row.sources[0]].turns[len(row.turns) - 1], row.turns[-1]
        assert (now.system, now.state) == (was.system, was.state) and now.user != was.user


def test_the_function_sees_true_histories_and_no_labels(trips):
    real, asked = {turn.user for d in iter_dialogues(trips) for turn in d.turns}, []
    stress(lambda turns: asked.append(turns) or {}, trips)
    assert all(turn["user"] in real for turns in asked for turn in turns[:-1])
    assert {key for turns in asked for turn in turns for key in turn} == {"system", "user"}


def test_the_set_is_seeded_and_shares_no_unseen_value_with_training(trips):
    def towns(rows):
        return {list(row.changes())[-1].get("train-to") for row in iter_dialogues(rows)} - {None}

    rows = counterfactual_set(trips, seed=1)
    assert rows.to_list() == counterfactual_set(trips, seed=1).to_list() != counterfactual_set(trips).to_list()
    assert towns(rows).isdisjoint(towns(augment(trips, "coco", 200, values="unseen")))
    assert counterfactual_set(trips, n=1)["method"][:].count("") == 1


def test_a_tracker_scores_as_its_own_track_function_does(trips, tracker, parrot, monkeypatch):
    def updates(turn):
        return [Update(slot, "set", value) for slot, value in parrot([{"user": turn.user}]).items()]

    monkeypatch.setattr(GenerativeEngine, "track", lambda _, dialogues, now: [list(map(updates, d)) for d in dialogues])
    rows = counterfactual_set(reworded(trips.select([1, 2])), values="in-domain")
    result = stress(tracker, rows).to_dict()
    assert result == stress(tracker.track, rows).to_dict()
    assert result["settings"]["substitution"]["jga"] == 100 > result["settings"]["rare"]["jga"]


def test_training_dialogues_are_refused(trips, tracker):
    for rows in (trips, counterfactual_set(trips)):
        with pytest.raises(FewturnError, match="overlap"):
            stress(tracker, rows)


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_another_system_is_scored_on_the_written_set(trips, parrot, cli, tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "unused")  # restores the path afterwards
    write_file(trips, "trips.jsonl")
    (tmp_path / "parrot.py").write_text(PARROT)
    direct = cli("stress", "trips.jsonl", "--function", "parrot.py:track", "-o", f"set.{suffix}", "--json")
    predicted = []
    for row in iter_dialogues(load_dataset(f"set.{suffix}", split="train")):
        said = [{"user": turn.user} for turn in row.turns]
        turns = [
            Turn("", "", None if at < row.context_turns else {k: (v,) for k, v in parrot(said[: at + 1]).items()})
            for at in range(len(said))
        ]
        predicted.append(replace(row, turns=turns, method=""))
    write_file(to_dataset(predicted), "pred.jsonl")
    scored = cli("stress", f"set.{suffix}", "--predictions", "pred.jsonl", "--json")
    assert json.loads(direct.out)["settings"]["rare"]["jga"] == pytest.approx(100 / 3)
    assert re.sub(r"data:.*?@", "", scored.out) == re.sub(r"data:.*?@", "", direct.out)


def test_the_command_stresses_an_adapter(trips, tracker, cli, tmp_path):
    tracker.save_pretrained(tmp_path / "adapter")
    write_file(reworded(trips.select([1])), tmp_path / "test.jsonl")
    done = cli("stress", tmp_path / "test.jsonl", "--adapter", tmp_path / "adapter")
    assert done.status == 0 and all(name in done.out for name in (*ALTERED, "Predicting nothing", "3 turns"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trips.jsonl", "Give one of"),
        ("trips.jsonl -o trips.jsonl", "is an input"),
        ("trips.jsonl --function nowhere:track", "Cannot import"),
        ("trips.jsonl --function json:dumps", "answer for 'Ely', turn 1"),
        ("trips.jsonl --predictions set.jsonl", "against their counterfactual set"),
        ("trips.jsonl -o new.jsonl --values odd", "in-domain"),
        ("set.jsonl --predictions set.jsonl --seed 2", "seed has no effect"),
        ("set.jsonl --predictions other.jsonl", "no state for turn"),
        ("cut.jsonl --predictions set.jsonl", "fits no dialogue"),
    ],
)
def test_mistakes_get_one_message(trips, cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "unused")
    rows = counterfactual_set(trips)
    files = {"trips": trips, "set": rows, "cut": rows.skip(1), "other": counterfactual_set(trips, seed=1)}
    for name, content in files.items():
        write_file(content, f"{name}.jsonl")
    done = cli("stress", *arguments.split())
    assert (done.status, done.out) == (1, "") and message in done.err
    assert not (tmp_path / "new.jsonl").exists()
