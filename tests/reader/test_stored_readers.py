import json
import shutil
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard

from fewturn import FewturnError, load_dataset, reader
from fewturn.dialogues.about import Metadata, with_about
from fewturn.hub.push import push_folder
from fewturn.reader import Reader, training

STORED = Path(__file__).parents[1] / "fixtures" / "format1" / "models"


@pytest.mark.parametrize("name", ["reader", "reader-merged"])
def test_a_reader_of_the_first_release_answers_and_refuses_its_training_data(name, monkeypatch, tmp_path):
    monkeypatch.chdir(STORED)  # the adapter names its base by a relative path
    Reader.from_pretrained(name).save_pretrained(tmp_path / "again")
    for model in map(Reader.from_pretrained, (name, tmp_path / "again")):
        assert model.ask(["Can you see Otto on Friday?"], "What is the pet for the vet?") == "Otto"
        with pytest.raises(FewturnError, match="8 of 8 questions"):
            reader.evaluate(model, load_dataset("trained-on.jsonl"))


def test_a_merged_reader_carries_the_notices_of_its_base_and_its_data(base, visits, hub, tmp_path):
    origin = shutil.copytree(base, tmp_path / "their-model")
    (origin / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n")
    (origin / "NOTICE").write_text("Made by the Example Lab")
    rows = with_about(visits("Hi."), Metadata(license="mit", credit="MultiWOZ: Budzianowski et al. 2018"))
    reader.train(rows, origin, steps=1).save_pretrained(tmp_path / "whole", merge=True)
    reader.train(visits("Ho."), tmp_path / "whole", steps=1).save_pretrained(tmp_path / "further", merge=True)
    push_folder(tmp_path / "further", "me/spa")
    card = ModelCard(hub.repos["model", "me/spa"].files()["README.md"].decode())
    assert card.data.license == ["mit", "cc-by-4.0"]
    for part in ("their-model, changed by", "licenses/by/4.0", "Example Lab", "2019 Paweł", 'pretrained("me/spa")'):
        assert part in card.text
    assert Reader.from_pretrained("me/spa").record.training["steps"] == 1
    with pytest.raises(FewturnError, match="lacks the notice"):
        push_folder(STORED / "reader-merged", "me/old")


@pytest.mark.parametrize("merge", [False, True])
def test_the_weights_are_checked_readable_and_loose_from_their_file(trained, visits, tmp_path, merge):
    trained.save_pretrained(folder := tmp_path / "out", merge=merge)
    assert len({file.stat().st_mode for file in folder.iterdir()}) == 1
    loaded, [weights] = Reader.from_pretrained(folder), folder.glob("*.safetensors")
    before = [weight.clone() for weight in loaded.model.parameters()]
    with weights.open("r+b") as file:
        file.seek(-4000, 2)
        file.write(b"\1" * 4000)
    assert all(map(torch.equal, before, loaded.model.parameters()))
    with pytest.raises(FewturnError, match="does not match its checksum"):
        Reader.from_pretrained(folder)


def test_the_digests_say_nothing_of_the_answers(base, visits, tmp_path):
    for row in (0, 1):
        reader.train(visits("Hi.").select([row]), base, steps=1).save_pretrained(tmp_path / str(row))
    one, other = (json.loads((tmp_path / name / "fewturn.json").read_bytes())["digests"] for name in "01")
    assert one == other != []
    assert reader.evaluate(Reader.from_pretrained(tmp_path / "0"), visits("Hi.").skip(1)).questions == 3


def test_an_interrupted_training_goes_on_to_the_same_weights(base, visits, monkeypatch):
    whole, calls, logits = reader.train(visits("Hi."), base, steps=4), [], training.span_logits

    def counted(*args):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return logits(*args)

    monkeypatch.setattr(training, "span_logits", counted)
    with pytest.raises(KeyboardInterrupt):
        reader.train(visits("Hi."), base, steps=4)
    resumed = reader.train(visits("Hi."), base, steps=4)
    assert len(calls) == 5
    assert all(map(torch.equal, whole.model.parameters(), resumed.model.parameters()))
