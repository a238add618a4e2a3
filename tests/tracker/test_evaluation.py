import shutil
from dataclasses import replace

import pytest
from builders import dialogue
from datasets import DatasetDict, concatenate_datasets

from fewturn import FewturnError, Tracker, augment, cross_validate, evaluate, evaluation, train
from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import iter_dialogues, to_dataset


def test_an_adapter_is_scored_on_its_own_domain_in_the_test_split(saved, shots, held_out):
    other = to_dataset([dialogue("cab", ("", "To Leeds", {"cab-to": "leeds"}))])
    scores = evaluate(
        Tracker.from_pretrained(saved), DatasetDict(train=shots, test=concatenate_datasets([held_out, other]))
    )
    assert scores.dialogues == 2
    assert {slot.partition("-")[0] for slot in scores.by_slot} == {"bikeshop"}


@pytest.mark.parametrize("moved", [False, True])
def test_training_dialogues_are_refused_however_they_are_dressed(saved, shots, tmp_path, moved):
    first = next(iter_dialogues(shots))
    shouted = replace(first, id="new", turns=[Turn(t.system.upper(), f"{t.user} !", t.state) for t in first.turns])
    tracker = Tracker.from_pretrained(shutil.copytree(saved, tmp_path / "copy") if moved else saved)
    relabelled = replace(first, turns=[Turn(t.system, t.user, {"bikeshop-x": ("the",)}) for t in first.turns])
    for rows in (shots, to_dataset([shouted]), to_dataset([relabelled]), augment(shots, n=3)):
        with pytest.raises(FewturnError, match="overlap the adapter's training data"):
            evaluate(tracker, rows)


def test_the_sources_of_synthetic_training_rows_are_refused(shots, tiny):
    with pytest.raises(FewturnError, match="overlap"):
        evaluate(train(augment(shots, n=10), base=tiny, steps=0), shots)


def test_folds_split_before_inference_and_augmentation(shots, tiny, monkeypatch):
    twin = replace(next(iter_dialogues(shots)), id="twin")
    rare = dialogue("rare", ("", "It is red", {"bikeshop-colour": "red"}))
    rows = concatenate_datasets([shots, to_dataset([twin, rare]), augment(shots, n=4)])
    runs = []

    def spy(part, **settings):
        runs.append((set(part["id"]), train(part, **settings)))
        return runs[-1][1]

    monkeypatch.setattr("fewturn.evaluation.folds.train", spy)
    scores = cross_validate(rows, 3, base=tiny, steps=1)
    real = {*shots["id"], "twin", "rare"}
    assert sorted(name for ids, _ in runs for name in real - ids) == sorted(real)
    for ids, tracker in runs:
        assert ids <= real
        assert ("twin" in ids) == ("train-01" in ids)
        assert ("bikeshop-colour" in tracker.schema) == ("rare" in ids)
    assert scores.dialogues == 7
    assert "3-fold" in scores.signature


def test_more_folds_than_dialogues_are_refused(shots):
    with pytest.raises(FewturnError, match="6 folds from 5"):
        cross_validate(shots, 6)


def test_predictions_are_scored_again_without_tracking_again(saved, held_out, monkeypatch):
    tracker = Tracker.from_pretrained(saved)
    expected = evaluate(tracker, held_out, profile="exact")
    predictions = evaluation.predict(tracker, held_out)
    monkeypatch.delattr(Tracker, "track_dataset")
    assert predictions.score(profile="exact").to_dict() == expected.to_dict()
    assert "profile:strict" in predictions.score(domain="Bikeshop").signature


def test_other_values_are_told_from_the_training_data_here_and_by_nobody_else(tiny, tmp_path):
    def pin(number):
        return to_dataset([dialogue(number, ("Your PIN?", f"It is {number}.", {"bank-pin": number}))])

    tracker = train(pin("48213"), base=tiny, steps=0)
    signature = evaluate(tracker, pin("77777")).signature
    tracker.save_pretrained(tmp_path / "mine")
    stored = b"".join(file.read_bytes() for file in (tmp_path / "mine").iterdir()).decode(errors="ignore")
    assert next(iter_dialogues(pin("48213"))).digest() not in stored
    assert signature.partition("@")[2][:8] not in stored
    shared = shutil.copytree(tmp_path / "mine", tmp_path / "shared")
    mine, theirs = (Tracker.from_pretrained(folder, base=tiny) for folder in (tmp_path / "mine", shared))
    assert evaluate(mine, pin("11111")).turns == evaluate(theirs, pin("11111"), trained_on=pin("48213")).turns == 1
    for refusing, number in ((mine, "48213"), (theirs, "48213"), (theirs, "11111")):
        with pytest.raises(FewturnError, match="overlap"):
            evaluate(refusing, pin(number))
