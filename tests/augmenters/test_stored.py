"""A pack and a folder of CoCo's models, as the first release wrote them."""

import shutil
from pathlib import Path

from builders import dialogue

from fewturn import augment
from fewturn.dialogues.rows import iter_dialogues, to_dataset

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
