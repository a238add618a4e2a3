import pytest
from corpora import sgd_dialogue, woz_members, write_tree, write_zip

from fewturn import FewturnError, load_dataset
from fewturn.dataset_scripts.multiwoz import SCHEMA_FILE, MultiWOZ
from fewturn.dataset_scripts.sgd import SGD
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues
from fewturn.formats.schema_file import read_schema


def first_state(rows):
    return next(iter_dialogues(rows)).turns[0].state


def test_each_version_reads_its_own_files(tmp_path):
    write_zip(tmp_path / "MultiWOZ_2.0.zip", woz_members("MULTIWOZ2 2", "json", "north"))
    write_zip(tmp_path / "MultiWOZ_2.1.zip", woz_members("MultiWOZ_2.1", "txt", "south"))
    write_tree(tmp_path, woz_members("MULTIWOZ2.4", "json", "west"))
    state = {"hotel": {"hotel-area": ["east"], "hotel-name": ["none"]}}
    splits = {"train": "A.json", "dev": "B.json", "test": "C.json"}
    write_tree(tmp_path, {f"MultiWOZ_2.2/{k}/dialogues_001.json": [sgd_dialogue(v, state)] for k, v in splits.items()})
    for version, area in [("2.0", "north"), (None, "south"), ("2.2", "east"), ("2.4", "west")]:
        data = load_dataset("multiwoz", version, data_dir=tmp_path)
        assert {split: list(rows["id"]) for split, rows in data.items()} == {
            "train": ["A.json"],
            "validation": ["B.json"],
            "test": ["C.json"],
        }
        assert first_state(data["test"])["hotel-area"] == (area,)
        assert "hotel-name" not in first_state(data["test"])
        facts = about(data["test"])
        assert (facts.name, facts.license) == (f"multiwoz/{version or '2.1'}-unofficial/test", "mit")
        assert facts.schema == read_schema(SCHEMA_FILE)


@pytest.mark.parametrize(
    ("version", "file"), [("2.0", "MultiWOZ_2.0.zip"), ("2.2", "dialogues_001.json"), ("2.4", "MULTIWOZ2.4.zip")]
)
def test_one_version_never_stands_in_for_another(tmp_path, version, file):
    write_zip(tmp_path / "MultiWOZ_2.1.zip", woz_members())
    with pytest.raises(FewturnError, match=f"lacks a file of multiwoz {version}.*{file}"):
        load_dataset("multiwoz", version, data_dir=tmp_path)


def test_a_renamed_zip_is_refused(tmp_path):
    write_zip(tmp_path / "MULTIWOZ2.4.zip", woz_members("MultiWOZ_2.1"))
    with pytest.raises(FewturnError, match=r"holds MultiWOZ 2\.1, not 2\.4"):
        load_dataset("multiwoz", "2.4", data_dir=tmp_path)


def test_two_copies_are_an_error_unless_one_has_the_official_name(tmp_path):
    for name in ("MultiWOZ_2.1-a.zip", "MultiWOZ_2.1-b.zip"):
        write_zip(tmp_path / name, woz_members())
    with pytest.raises(FewturnError, match="several copies"):
        load_dataset("multiwoz", data_dir=tmp_path)
    write_zip(tmp_path / "MultiWOZ_2.1.zip", woz_members(area="east"))
    assert first_state(load_dataset("multiwoz", split="dev", data_dir=tmp_path))["hotel-area"] == ("east",)


def test_unknown_versions_and_splits_list_the_choices(tmp_path):
    write_zip(tmp_path / "MultiWOZ_2.1.zip", woz_members())
    with pytest.raises(FewturnError, match=r"Choose from: 2\.0, 2\.1, 2\.2, 2\.4"):
        load_dataset("multiwoz", "2.3", data_dir=tmp_path)
    with pytest.raises(FewturnError, match="Choose from: test, train, validation"):
        load_dataset("multiwoz", split="seed", data_dir=tmp_path)


def test_the_schema_lists_no_open_value():
    schema = read_schema(SCHEMA_FILE)
    assert len(schema.restricted(["attraction", "hotel", "restaurant", "taxi", "train"])) == 30
    closed = {name.partition("-")[2] for name, slot in schema.items() if slot.values}
    assert closed == {"area", "pricerange", "type", "parking", "internet", "stars"}
    assert all(slot.type == "categorical" for slot in schema.values() if slot.values)
    assert all(slot.type and slot.description and slot.questions for slot in schema.values())


def test_every_upstream_file_is_pinned():
    assert [len(MultiWOZ().pinned(version)) for version in MultiWOZ.configs] == [1, 1, 21, 1]
    assert len(SGD().pinned("all")) == 127 + 20 + 34 + 3


def test_real_counts_and_floors(real_data):
    data = load_dataset("multiwoz")
    assert data.num_rows == {"train": 7847, "validation": 999, "test": 1000}
    dialogues = list(iter_dialogues(data["test"]))
    found = {}
    for domain in ("attraction", "hotel", "restaurant", "taxi", "train"):
        chosen = [dialogue.restricted([domain]) for dialogue in dialogues if dialogue.involves(domain)]
        empty = [not turn.state for dialogue in chosen for turn in dialogue.turns]
        found[domain] = (len(chosen), len(empty), round(100 * sum(empty) / len(empty), 2))
    assert found == {
        "attraction": (396, 3114, 22.45),
        "hotel": (394, 3204, 19.51),
        "restaurant": (437, 3359, 15.81),
        "taxi": (195, 1550, 59.35),
        "train": (495, 3808, 22.82),
    }
    states = [turn.state for dialogue in dialogues for turn in dialogue.turns]
    assert len(states) == 7372
    assert sum(("dontcare",) in state.values() for state in states) == 976
    assert {slot for state in states for slot in state} <= set(about(data["test"]).schema)


def test_real_trade_copy_of_the_2_4_test_set(real_data):
    data = load_dataset("multiwoz", "2.4")
    assert data.num_rows == {"test": 999}
    slots = {slot for dialogue in iter_dialogues(data["test"]) for turn in dialogue.turns for slot in turn.state}
    assert "hotel-bookstay" in slots
    assert slots <= set(about(data["test"]).schema)


@pytest.mark.parametrize("label", ["north|east", "north>east", "north < east"])
def test_alternatives_are_accepted_spellings(tmp_path, label):
    write_zip(tmp_path / "MultiWOZ_2.1.zip", woz_members(area=label))
    assert first_state(load_dataset("multiwoz", split="test", data_dir=tmp_path))["hotel-area"] == ("north", "east")
