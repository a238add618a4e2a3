import zipfile

import pytest
from corpora import sgd_dialogue, sgd_members, write_json, write_tree, write_zip

from fewturn import FewturnError, load_dataset
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues


@pytest.fixture(params=["tree", "zip"])
def folder(request, tmp_path):
    members = sgd_members() | {"sgd_x/train/dialogues_001.json": [sgd_dialogue("x", {"Boats_11": {}})]}
    if request.param == "tree":
        return write_tree(tmp_path, members)
    return write_zip(tmp_path / "sgd.zip", {f"top/{name}": content for name, content in members.items()}).parent


def test_each_split_has_its_own_schema_of_the_slots_that_a_state_can_hold(folder):
    data = load_dataset("sgd", data_dir=folder)
    assert data.num_rows == {"train": 2, "validation": 1}
    train, validation = about(data["train"]), about(data["validation"])
    assert (train.name, train.license) == ("sgd/all-unofficial/train", "cc-by-sa-4.0")
    assert train.schema.to_dict() == {
        "Boats_1": {"size": {"type": "categorical", "description": "the size", "values": ["small", "large"]}},
        "Tents_1": {"site": {"description": "the site"}},
    }
    assert validation.schema["Boats_1-size"].values == ("small", "huge")


def test_a_service_is_a_configuration(folder):
    data = load_dataset("sgd", "tents_1", data_dir=folder)
    assert list(data) == ["train"]
    [dialogue] = iter_dialogues(data["train"])
    assert [turn.state for turn in dialogue.turns] == [{}, {"Tents_1-site": ("Elm Field",)}]
    assert list(about(data["train"]).schema) == ["Tents_1-site"]
    with pytest.raises(FewturnError, match="Did you mean 'Tents_1'"):
        load_dataset("sgd", "Tents_2", data_dir=folder)


def test_a_service_follows_a_change_in_the_whole(tmp_path):
    assert len(load_dataset("sgd", "Boats_1", split="train", data_dir=write_tree(tmp_path, sgd_members()))) == 2
    write_json(tmp_path / "train/dialogues_003.json", [sgd_dialogue("3_0", {"Boats_1": {}})])
    assert len(load_dataset("sgd", "Boats_1", split="train", data_dir=tmp_path)) == 3


def test_an_empty_folder_says_which_file_to_put_where(tmp_path):
    with pytest.raises(FewturnError, match=r"Save https://\S+/dev/dialogues_001\.json as "):
        load_dataset("sgd", data_dir=tmp_path)


def test_real_files_of_several_services(real_data, tmp_path):
    with zipfile.ZipFile(real_data / "sgd/sgd-partial.zip") as archive:
        for name in ("dev/schema.json", "dev/dialogues_020.json"):
            archive.extract(f"dstc8-schema-guided-dialogue/{name}", tmp_path)
    rows = load_dataset("sgd", split="validation", data_dir=tmp_path)
    for dialogue in iter_dialogues(rows):
        assert {slot.partition("-")[0] for slot in dialogue.turns[-1].state} <= set(dialogue.domains)
    last = [dialogue.turns[-1].state for dialogue in iter_dialogues(rows)]
    assert all(len({slot.partition("-")[0] for slot in state}) > 1 for state in last)
    assert {slot for state in last for slot in state} <= set(about(rows).schema)
