from pathlib import Path

import pytest

import fewturn

EXAMPLE = Path(fewturn.__file__).parent / "example"


@pytest.fixture(scope="session")
def example():
    return EXAMPLE


@pytest.fixture(scope="session")
def shots():
    return fewturn.load_dataset(EXAMPLE / "train.jsonl", schema=EXAMPLE / "schema.yaml")


@pytest.fixture(scope="session")
def held_out():
    return fewturn.load_dataset(EXAMPLE / "test.jsonl").take(2)


@pytest.fixture(scope="session")
def tiny(tiny_t5):
    from fewturn.modeling.backbone import Backbone

    return Backbone.load(tiny_t5, dtype="float32")


@pytest.fixture(scope="session")
def flan():
    from fewturn.modeling.backbone import Backbone

    return Backbone.load("google/flan-t5-small", dtype="float32")


@pytest.fixture(scope="session")
def saved(shots, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter") / "bikeshop"
    fewturn.train(shots, base=tiny, steps=2).save_pretrained(folder)
    return folder
