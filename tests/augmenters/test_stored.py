"""A pack and a folder of CoCo's models, as the first release wrote them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from builders import dialogue
from safetensors.numpy import load_file, save_file

from fewturn import FewturnError, augment
from fewturn.augmenters.coco.goals import Goal
from fewturn.augmenters.coco.models import Models
from fewturn.augmenters.coco.prompts import case_for
from fewturn.augmenters.coco.rewriting import Rewriter
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema

STORED = Path(__file__).parents[1] / "fixtures" / "format1" / "augmenters"


def test_a_stored_pack_opens_with_its_examples_and_sources():
    made = list(iter_dialogues(augment(to_dataset([]), "velocidapter", 100, pack=STORED / "ferry.yaml")))
    assert len(made) == 100
    assert {"Mull", "Skye"} <= {new.turns[-1].state["ferry-to"][0] for new in made}
    assert {name for new in made for name in new.sources} == {"Mull"}


def test_stored_coco_models_open_on_their_base(tiny_t5, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_t5, "tiny-t5")
    source = to_dataset([dialogue("d", ("", "For 4 people.", {"ferry-seats": "4"}))])
    rows = augment(source, "coco", 2, models=STORED / "coco")
    assert len(rows) == 2 and all(new.turns[0].state != {"ferry-seats": ("4",)} for new in iter_dialogues(rows))


@pytest.fixture
def biased(tiny_t5, tmp_path, monkeypatch):
    """The stored models, with a classifier that finds every slot at every token, or nowhere."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_t5, "tiny-t5")
    monkeypatch.setattr(Models, "write", lambda self, requests: [["For 4 people."]])

    def copy(bias):
        head = shutil.copytree(STORED / "coco", tmp_path / f"{bias}") / "classifier" / "extras.safetensors"
        weights = {key: np.zeros_like(array) for key, array in load_file(head).items()}
        weights["token.1.bias"] += 1
        weights["slot.2.bias"] += bias
        save_file(weights, head)
        return Models(head.parents[1])

    return copy


def test_a_stored_coco_classifier_checks_the_turns(biased):
    schema = Schema.from_dict({"ferry": {"seats": {"type": "number"}, "to": {"type": "open"}}})
    goal = Goal("", {"ferry-seats": "4"})
    said = [Rewriter(schema, [], "mixed", "train", biased(bias)).say([goal]) for bias in (-2, 2)]
    assert said == [["For 4 people."], [None]]


def test_a_stored_coco_classifier_that_is_lost_or_damaged_is_named(biased):
    folder = biased(0).folder
    (folder / "classifier" / "extras.safetensors").write_bytes(b"cut off")
    with pytest.raises(FewturnError, match="the classifier cannot be read"):
        Models(folder).detect([case_for("", "Hello.", Schema.from_dict({"ferry": {"to": {}}}))])
    shutil.rmtree(folder / "classifier")
    with pytest.raises(FewturnError, match="damaged: classifier/"):
        Models(folder)
