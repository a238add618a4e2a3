import json
import os
import re
import shlex
import subprocess
import sys

import datasets
import pytest
from huggingface_hub import DatasetCard

from fewturn import FewturnError, augment, build, load_dataset
from fewturn.dialogues.about import about
from fewturn.formats.schema_file import read_schema
from fewturn.formats.write import write_file


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_gives_back_rows_schema_and_licence(bookings, tmp_path):
    train, test = bookings("Ada", "Eve"), bookings("Bo")
    folder = build({"train": train, "test": test}, tmp_path / "spa", version="2.1.0", license="MIT")
    loaded = load_dataset(folder)
    assert (loaded["train"].to_list(), loaded["test"].to_list()) == (train.to_list(), test.to_list())
    facts = about(loaded["test"])
    assert (facts.name, facts.license, facts.schema) == ("spa/test", "mit", about(train).schema)
    assert read_schema(folder / "schema.yaml") == facts.schema
    card = DatasetCard.load(folder / "README.md")
    assert (card.data.license, card.data["configs"][0]["version"]) == ("mit", "2.1.0")
    assert json.loads((folder / "fewturn.json").read_bytes())["digest"] in card.text
    assert "| train | 2 | 4 |" in card.text
    assert not re.search("Ada|massage", card.content)


def test_the_same_rows_give_the_same_bytes(bookings, tmp_path):
    first, second = (build(bookings("Ada"), tmp_path / place / "spa") for place in "ab")
    assert contents(first) == contents(second)


def test_a_rebuild_never_serves_old_rows(bookings, hub, tmp_path):
    for guest in ("Ada", "Eve", "Ada"):
        folder = build(bookings(guest), tmp_path / "spa")
        assert datasets.load_dataset(str(folder))["train"].to_list() == bookings(guest).to_list()
        assert len(list(folder.rglob("*.parquet"))) == 1


STOCK = """
import sys
sys.modules["fewturn"] = None
from datasets import load_dataset
whole = load_dataset("mrcwoz")
print(*whole, len(whole["test"]), whole["test"].info.version, len(load_dataset("mrcwoz", "taxi", split="seed")))
# To the end: pyarrow may abort a process that exits with a parquet stream half read.
*_, row = load_dataset("mrcwoz", "hotel", split="test", streaming=True)
print(row["domain"], row["context"].startswith(row["answers"]["text"][0], row["answers"]["answer_start"][0]))
"""


def test_stock_datasets_opens_mrcwoz_without_fewturn(cli, real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("build", "mrcwoz", "-o", "mrcwoz").status == 0
    offline = os.environ | {"HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "1"}
    stock = subprocess.run([sys.executable, "-c", STOCK], env=offline, capture_output=True, text=True, check=True)
    assert stock.stdout.splitlines() == ["train validation test seed 789 1.0.0 6", "hotel True"]
    assert DatasetCard.load(tmp_path / "mrcwoz" / "README.md").data.license == "unknown"
    ours, built_in = (load_dataset(name, "taxi", split="test") for name in ("./mrcwoz", "mrcwoz"))
    assert (ours.to_list(), about(ours)) == (built_in.to_list(), about(built_in))
    assert cli("build", "mrcwoz", "-o", "mrcwoz", "--config", "taxi").status == 0
    assert [path.name for path in (tmp_path / "mrcwoz" / "data").iterdir()] == ["taxi"]


def test_the_card_of_synthetic_rows_regenerates_them(bookings, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file(bookings("Ada", "Eve"), "SOURCE")
    made = augment(load_dataset("SOURCE"), "values", n=6, seed=7)
    write_file(made, "made.jsonl")
    assert cli("build", "made.jsonl", "-o", "first").status == 0
    card = DatasetCard.load(tmp_path / "first" / "README.md")
    assert "synthetic" in card.data.tags
    assert all(str(about(made).recipe[key]) in card.text for key in ("source_digest", "fewturn"))
    assert cli(*shlex.split(re.search("fewturn (augment .*)", card.text)[1])).status == 0
    assert json.loads((build("again.jsonl", "second") / "fewturn.json").read_bytes())["digest"] in card.text


def test_files_become_named_splits(bookings, cli, tmp_path):
    write_file(bookings("Ada"), tmp_path / "a.jsonl")
    write_file(bookings("Eve", "Bo"), tmp_path / "b.parquet")
    assert cli("build", f"train={tmp_path}/a.jsonl", f"Dev={tmp_path}/b.parquet", "-o", tmp_path / "spa").status == 0
    assert load_dataset(tmp_path / "spa").num_rows == {"train": 1, "validation": 2}
    assert "its own split" in cli("build", tmp_path / "a.jsonl", tmp_path / "b.parquet", "-o", tmp_path / "x").err


def test_a_sheet_takes_the_domain_of_its_schema(tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("id,system,user,guest\nd0,,It is Ada.,Ada\n")
    folder = build(sheet, tmp_path / "spa", schema={"spa": {"guest": {"type": "open"}}})
    assert load_dataset(folder)["train"][0]["turns"][0]["state"] == [{"slot": "spa-guest", "values": ["Ada"]}]


def test_test_rows_stay_a_test_split(bookings, tmp_path):
    assert list(load_dataset(build(bookings("Ada", name="spa/test"), tmp_path / "spa"))) == ["test"]


def test_other_columns_and_empty_splits_are_left_out(bookings, tmp_path, caplog):
    rows = bookings("Ada").add_column("phone", ["01632 960123"])
    folder = build({"train": rows, "test": bookings()}, tmp_path / "spa")
    assert load_dataset(folder).column_names == {"train": bookings().column_names}
    assert not any(b"960123" in content for content in contents(folder).values())
    assert "phone" in caplog.text
    assert "split test" in caplog.text


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (lambda make: make("Ada"), {"version": "v2"}, "three numbers"),
        (lambda make: make("Ada"), {"license": "ask me"}, "no licence id"),
        (lambda make: make("Ada", license="unstated"), {"license": "mit"}, "cannot change"),
        (lambda make: make("Ada"), {"config": "taxi"}, "no configurations"),
        (lambda make: make(), {}, "no rows"),
        (lambda make: {"dev": make("Ada"), "validation": make("Eve")}, {}, "both mean validation"),
        (lambda make: {"../up": make("Ada")}, {}, "cannot name a split"),
        (lambda make: datasets.concatenate_datasets([make("Ada"), make("Eve")]), {}, "row 2: duplicate id"),
        (lambda make: datasets.Dataset.from_dict({"text": ["Hello"]}), {}, "not in fewturn's layout"),
        (lambda make: [{"id": "d1"}], {}, "from a list"),
    ],
)
def test_bad_input_leaves_the_earlier_build(bookings, tmp_path, source, options, message):
    before = contents(build(bookings("Bo"), tmp_path / "spa").parent)
    with pytest.raises(FewturnError, match=message):
        build(source(bookings), tmp_path / "spa", **options)
    assert contents(tmp_path) == before


def test_neither_an_input_nor_another_folder_is_replaced(bookings, tmp_path):
    folder = build(bookings("Ada"), tmp_path / "spa")
    with pytest.raises(FewturnError, match="is an input"):
        build(folder, folder)
    with pytest.raises(FewturnError, match="no dataset folder that fewturn wrote"):
        build(bookings("Ada"), tmp_path)


def edit_manifest(old, new):
    return lambda folder: (side := folder / "fewturn.json").write_text(side.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: next(folder.rglob("*.parquet")).unlink(), "is missing"),
        (lambda folder: next(folder.rglob("*.parquet")).write_bytes(b"PAR1"), "has changed since"),
        (edit_manifest('"format": 1', '"format": 2'), "Upgrade fewturn"),
        (edit_manifest('"path": "data/', '"path": "../'), "bad field 'configs.default.train.path'"),
    ],
)
def test_a_damaged_folder_is_one_message(bookings, tmp_path, damage, message):
    damage(folder := build(bookings("Ada"), tmp_path / "spa"))
    with pytest.raises(FewturnError, match=message):
        load_dataset(folder)


def test_an_unknown_configuration_names_the_choices(bookings, tmp_path):
    with pytest.raises(FewturnError, match="Choose from: default"):
        load_dataset(build(bookings("Ada"), tmp_path / "spa"), "taxi")
