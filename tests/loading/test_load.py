import pytest
from corpora import write_json
from datasets import Dataset

from fewturn import FewturnError, load_dataset
from fewturn.dialogues.about import about


def record(name):
    return {"id": name, "turns": [{"user": f"Monday for {name}", "state": {"clinic-day": "monday"}}]}


def folder_of(path, *names):
    for name in names:
        write_json(path / name, record(name))
    return path


def ids(data):
    return {split: list(rows["id"]) for split, rows in data.items()}


def test_files_are_split_by_their_names(tmp_path):
    names = ["Test.jsonl", "dev.json", "train_seed0.jsonl", "train/more.jsonl", "train/test.jsonl", ".train.jsonl"]
    data = load_dataset(folder_of(tmp_path / "clinic", *names))
    assert ids(data) == {
        "train": ["train/more.jsonl", "train_seed0.jsonl"],
        "validation": ["dev.json"],
        "test": ["Test.jsonl", "train/test.jsonl"],
    }
    assert about(data["test"]).name == "clinic/test"


def test_files_that_name_no_split_are_one_data_set(tmp_path):
    assert list(load_dataset(folder_of(tmp_path, "a.jsonl", "latest.jsonl"))["id"]) == ["a.jsonl", "latest.jsonl"]


def test_a_file_left_out_of_the_splits_is_named(tmp_path, caplog):
    assert ids(load_dataset(folder_of(tmp_path, "train.jsonl", "notes.jsonl"))) == {"train": ["train.jsonl"]}
    assert "notes.jsonl" in caplog.text


def test_a_subfolder_is_a_configuration(tmp_path):
    folder_of(tmp_path, "v1/train.jsonl", "v2/train.jsonl")
    assert ids(load_dataset(tmp_path, "v2")) == {"train": ["v2/train.jsonl"]}
    with pytest.raises(FewturnError, match="Choose from: v1, v2"):
        load_dataset(tmp_path, "../v3")


def test_a_given_schema_is_laid_over_the_folders(tmp_path):
    (folder_of(tmp_path, "train.jsonl") / "schema.yaml").write_text("clinic: {day: {type: day, description: old}}")
    rows = load_dataset(tmp_path, split="train", schema={"clinic": {"day": {"description": "new"}}})
    slot = about(rows).schema["clinic-day"]
    assert (slot.type, slot.description) == ("day", "new")


def test_a_sheets_bare_columns_take_the_schemas_domain(tmp_path):
    (tmp_path / "train.csv").write_text("id,system,user,day\nd1,,Monday please,monday\n")
    (tmp_path / "schema.yaml").write_text("clinic: {day: {type: day}}")
    assert load_dataset(tmp_path)["train"][0]["domains"] == ["clinic"]
    assert load_dataset(tmp_path / "train.csv", schema=tmp_path / "schema.yaml")[0]["domains"] == ["clinic"]


def test_a_folder_from_save_to_disk_keeps_its_schema(tmp_path):
    data = load_dataset(folder_of(tmp_path / "in", "train.jsonl"), schema={"clinic": {"day": {"type": "day"}}})
    data.save_to_disk(tmp_path / "out")
    again = load_dataset(tmp_path / "out", split="train")
    assert again[:] == data["train"][:]
    assert list(about(again).schema) == ["clinic-day"]


def test_rows_in_memory_are_checked_as_a_file_is():
    assert load_dataset(Dataset.from_list([record("a")]))[0]["domains"] == ["clinic"]
    with pytest.raises(FewturnError, match="data, row 2: duplicate id 'a'"):
        load_dataset(Dataset.from_list([record("a"), record("a")]))
    with pytest.raises(FewturnError, match="Cannot load a list"):
        load_dataset([record("a")])


def test_an_id_in_two_files_of_a_split_is_an_error(tmp_path):
    for name in ("train-1.jsonl", "train-2.jsonl"):
        write_json(tmp_path / name, record("same"))
    with pytest.raises(FewturnError, match="duplicate id 'same'"):
        load_dataset(tmp_path)


def test_folders_with_no_data_say_so(tmp_path):
    with pytest.raises(FewturnError, match="holds no data file"):
        load_dataset(tmp_path)
    write_json(tmp_path / "fewturn.json", {"kind": "adapter"})
    with pytest.raises(FewturnError, match="is an adapter"):
        load_dataset(tmp_path)


def test_a_file_answers_to_train_and_to_the_split_in_its_name(tmp_path):
    folder_of(tmp_path, "mine.jsonl", "test.jsonl")
    assert len(load_dataset(tmp_path / "mine.jsonl", split="train")) == 1
    assert len(load_dataset(tmp_path / "test.jsonl", split="test")) == 1


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"split": "test"}, "has no splits"),
        ({"config": "2.1"}, "has no configurations"),
        ({"revision": "v1"}, "is not on the Hub"),
        ({"data_dir": "."}, "no download to replace"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(tmp_path, option, message):
    with pytest.raises(FewturnError, match=message):
        load_dataset(write_json(tmp_path / "mine.jsonl", record("a")), **option)


def with_configs(folder, configs):
    folder_of(folder, "data/train-0.jsonl", "data/test-0.jsonl", "more/train-0.jsonl", "more/train-1.jsonl")
    (folder / "README.md").write_text(f"---\nconfigs: {configs}\n---\n")
    return folder


def test_a_cards_configurations_stay_apart(tmp_path):
    splits = "[{split: train, path: data/train-*}, {split: dev, path: data/test-*}]"
    with_configs(tmp_path, f"[{{config_name: grown, data_dir: more}}, {{config_name: default, data_files: {splits}}}]")
    assert ids(load_dataset(tmp_path)) == {"train": ["data/train-0.jsonl"], "validation": ["data/test-0.jsonl"]}
    assert ids(load_dataset(tmp_path, "grown")) == {"train": ["more/train-0.jsonl", "more/train-1.jsonl"]}
    with pytest.raises(FewturnError, match="Choose from: default, grown"):
        load_dataset(tmp_path, "more")


@pytest.mark.parametrize(
    ("configs", "message"),
    [
        ("[{config_name: a, data_dir: data}, {config_name: b, data_dir: more}]", "has the configurations a, b"),
        ("[{config_name: a, data_files: ../outside.jsonl}]", "lies outside"),
        ("[{config_name: a, data_dir: ..}]", "lies outside"),
        ("[{config_name: a, data_files: 'none/*'}]", "needs data files"),
        ("[{data_files: data/*}]", "cannot follow"),
    ],
)
def test_a_card_that_names_no_one_set_of_its_own_files_is_refused(tmp_path, configs, message):
    folder_of(tmp_path, "outside.jsonl")
    with pytest.raises(FewturnError, match=message):
        load_dataset(with_configs(tmp_path / "set", configs))
