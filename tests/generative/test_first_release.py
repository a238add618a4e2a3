"""Adapters that the first release wrote, on flan-t5-small. The expected answers are that release's."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from builders import dialogue
from huggingface_hub import ModelCard
from loopback_hub import card_errors, hub
from safetensors.torch import load_file, save_file

from fewturn import FewturnError, Tracker, evaluate, load_dataset, train
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.modeling.backbone import Backbone

__all__ = ["hub"]

STORED = Path(__file__).parents[1] / "fixtures" / "format1" / "models"
OTHER = to_dataset([dialogue("d", ("", "Rex is off his food.", {"vet-pet": "Rex"}))])


@pytest.fixture(autouse=True)
def _loaded_once(flan, monkeypatch):
    monkeypatch.setattr(Backbone, "load", lambda *args: flan)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize(
    ("name", "confidences"), [("adapter", [0.6548, 0.8280]), ("adapter-with-cues", [0.8231, 0.9072])]
)
def test_it_tracks_as_it_did_and_refuses_its_training_data(name, confidences, saved_again, tmp_path):
    tracker = Tracker.from_pretrained(STORED / name)
    if saved_again:
        tracker.save_pretrained(tmp_path / "again")
        assert json.loads((tmp_path / "again/fewturn.json").read_bytes())["format"] == 2
        tracker = Tracker.from_pretrained(tmp_path / "again")
    state = tracker.track(["My cat Juno is sneezing.", "Which day suits you?", "Wednesday"])
    assert state == {"vet-pet": "Juno", "vet-day": "wednesday"}
    assert [state.confidence["vet-pet"], state.confidence["vet-day"]] == pytest.approx(confidences, abs=0.002)
    with pytest.raises(FewturnError, match="4 of these 4 dialogues overlap"):
        evaluate(tracker, load_dataset(STORED / "trained-on.jsonl"))


def test_word_cues_are_pushed_by_no_route(cli, hub, tmp_path):
    tracker = Tracker.from_pretrained(folder := STORED / "adapter-with-cues")
    tracker.save_pretrained(tmp_path / "again")
    with pytest.raises(FewturnError, match=r"word cues.*Train it again"):
        tracker.push_to_hub("me/vet")
    for words in ([folder], [tmp_path / "again"], [folder, "--base", "google/flan-t5-small"]):
        assert "word cues" in cli("push", words[0], "me/vet", *words[1:]).err
    assert not hub.repos
    train(OTHER, init=tracker, steps=0).push_to_hub("me/vet")
    assert b"cues" not in hub.repos["model", "me/vet"].files()["adapter_model.safetensors"]


def test_a_push_mends_the_card_and_leaves_out_what_can_be_guessed(cli, hub, tmp_path):
    folder = shutil.copytree(STORED / "adapter", tmp_path / "vet")
    written = (folder / "README.md").read_text().replace("type: test.jsonl", "type: multiwoz/2.1/test")
    (folder / "README.md").write_text(written)
    assert list(card_errors(written))
    signature = json.loads((folder / "fewturn.json").read_bytes())["scores"][0]["signature"]
    secrets = [d.digest() for d in iter_dialogues(load_dataset(STORED / "trained-on.jsonl"))]
    secrets.append(signature.partition("@")[2][:8])
    assert "Leaving out the digests" in cli("push", folder, "me/vet").err
    Tracker.from_pretrained(folder).push_to_hub("me/again")
    train(OTHER, init=folder, steps=0).push_to_hub("me/further")
    assert not any(secret.encode() in sent for sent in hub.received for secret in secrets)
    card = ModelCard(hub.repos["model", "me/vet"].files()["README.md"].decode())
    assert card.data.eval_results and 'from_pretrained("me/vet")' in card.text
    assert Tracker.from_pretrained("me/vet").domains == ("vet",)


def test_saving_over_it_keeps_a_card_that_may_have_been_edited_and_opens_up_the_weights(tmp_path):
    folder = shutil.copytree(STORED / "adapter", tmp_path / "vet")
    (folder / "adapter_model.safetensors").chmod(0o600)
    (folder / "README.md").write_text("Ours.")
    Tracker.from_pretrained(folder).save_pretrained(folder)
    assert (folder / "README.earlier-1.md").read_text() == "Ours."
    assert (folder / "adapter_model.safetensors").stat().st_mode == (folder / "fewturn.json").stat().st_mode


@pytest.mark.parametrize("damage", [None, torch.zeros(8, 3), torch.zeros(0, 2), torch.full((8, 2), torch.nan)])
def test_damaged_cues_are_refused(tmp_path, damage):
    folder = shutil.copytree(STORED / "adapter-with-cues", tmp_path / "vet")
    tensors = load_file(STORED / "adapter-with-cues/adapter_model.safetensors") | {"cues": damage}
    save_file({name: t for name, t in tensors.items() if t is not None}, folder / "adapter_model.safetensors")
    with pytest.raises(FewturnError, match="does not match fewturn"):
        Tracker.from_pretrained(folder)
