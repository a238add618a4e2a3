from pathlib import Path

import pytest
from corpora import woz_members, write_json, write_zip

from fewturn import FewturnError, load_dataset
from fewturn.loading.load import resolve_data
from fewturn.loading.names import Location, resolve

BUILT_IN = ["restaurant", "hotel"]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("hotel", Location("builtin", "hotel")),
        ("fewturn/restaurant", Location("builtin", "restaurant")),
        ("./restaurant", Location("path", "restaurant")),
        ("restaurant/", Location("path", "restaurant")),
        (Path("restaurant"), Location("path", "restaurant")),
        ("me/local", Location("path", "me/local")),
        ("me/clinic-2.1", Location("hub", "me/clinic-2.1")),
    ],
)
def test_what_a_name_means(source, target):
    Path("restaurant").mkdir()
    Path("me/local").mkdir(parents=True)
    assert resolve(source, BUILT_IN, "adapter") == target


def test_a_built_in_name_that_is_also_a_folder_is_an_error():
    Path("multiwoz").mkdir()
    with pytest.raises(FewturnError, match=r"\./multiwoz for the folder, or fewturn/multiwoz for the built-in"):
        load_dataset("multiwoz")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("hotle", "Did you mean 'hotel'"),
        ("fewturn/hotle", "Did you mean 'hotel'"),
        ("data/train.jsonl", "no file or folder data/train.jsonl"),
        ("./hotel", "no file or folder ./hotel"),
        (Path("me/clinic"), "no file or folder me/clinic"),
        ("", "is empty"),
    ],
)
def test_a_missing_path_is_not_looked_for_on_the_hub(source, message):
    with pytest.raises(FewturnError, match=message):
        resolve(source, BUILT_IN, "adapter")


def test_a_build_of_a_built_in_counts_as_that_built_in(cli, tmp_path, monkeypatch):
    write_zip(tmp_path / "data/multiwoz/MultiWOZ_2.1.zip", woz_members())
    monkeypatch.setenv("FEWTURN_DATA_DIR", str(tmp_path / "data"))
    assert cli("build", "multiwoz", "--config", "2.1", "-o", "multiwoz").status == 0
    assert resolve_data("multiwoz") == Location("builtin", "multiwoz")
    assert load_dataset("./multiwoz", split="dev")[:] == load_dataset("multiwoz", split="validation")[:]


def test_a_build_of_other_data_under_a_built_in_name_does_not(cli, tmp_path):
    mine = write_json(tmp_path / "mine.jsonl", {"id": "a", "turns": [{"user": "Hi", "state": {"x-y": "z"}}]})
    assert cli("build", mine, "-o", "sgd").status == 0
    with pytest.raises(FewturnError, match="both a built-in"):
        load_dataset("sgd")
