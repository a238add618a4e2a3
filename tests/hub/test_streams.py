import json
from itertools import count

import datasets
import pytest

from fewturn import FewturnError, augment, build, load_dataset
from fewturn.augmentation import run
from fewturn.dialogues.about import about
from fewturn.formats.write import write_file

GUESTS = ("Ada", "Bo Lind", "Cyrus")


def test_the_configurations_of_a_hub_data_set_stay_apart(hub, bookings, tmp_path):
    for config, guests in (("default", GUESTS[:1]), ("grown", GUESTS)):
        (tmp_path / config).mkdir()
        bookings(*guests).to_parquet(tmp_path / config / "train-00000-of-00001.parquet")
    configs = [
        {"config_name": name, "data_files": [{"split": "train", "path": f"{name}/train-*"}]}
        for name in ("default", "grown")
    ]
    files = {path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.glob("*/*")}
    hub.add("dataset", "me/spa", files | {"README.md": f"---\nconfigs: {json.dumps(configs)}\n---\n".encode()})
    assert len(load_dataset("me/spa", split="train")) == 1
    assert len(list(load_dataset("me/spa", "grown", streaming=True)["train"])) == 3


@pytest.mark.parametrize("name", ["train.jsonl", "train.parquet", "train.csv", "train.xlsx"])
def test_a_stream_has_the_rows_and_facts_of_its_file_or_folder(bookings, tmp_path, name):
    write_file(bookings(*GUESTS), tmp_path / name)
    for source in (tmp_path / name, tmp_path):
        whole, stream = (load_dataset(source, split="train", streaming=streaming) for streaming in (False, True))
        assert isinstance(stream, datasets.IterableDataset)
        assert list(stream) == list(stream) == list(whole) and about(stream) == about(whole)


def test_a_built_folder_streams(bookings, tmp_path):
    build(bookings(*GUESTS), tmp_path / "spa")
    whole, streams = load_dataset(tmp_path / "spa"), load_dataset(tmp_path / "spa", streaming=True)
    assert isinstance(streams, datasets.IterableDatasetDict)
    assert list(streams["train"]) == list(whole["train"]) and about(streams["train"]) == about(whole["train"])


def test_a_stream_reads_no_further_than_it_is_asked(bookings, tmp_path):
    write_file(bookings(*GUESTS * 10), tmp_path / "calls.jsonl")
    with (tmp_path / "calls.jsonl").open("a") as file:
        file.write('{"turns": 7}\n')
    stream = load_dataset(tmp_path / "calls.jsonl", streaming=True)
    assert next(iter(stream))["id"] == "d0"
    with pytest.raises(FewturnError, match="line 31"):
        list(stream)


def test_a_stream_is_augmented_as_its_rows_are(bookings, tmp_path):
    write_file(bookings(*GUESTS), tmp_path / "train.jsonl")
    whole, streamed = (augment(load_dataset(tmp_path, streaming=streaming), n=5) for streaming in (False, True))
    assert len(streamed) == 5 and streamed[:] == whole[:] and about(streamed) == about(whole)


def test_an_endless_stream_gives_its_start(bookings, monkeypatch, caplog):
    monkeypatch.setattr(run, "STREAMED_ROWS", 4)
    rows = list(bookings(*GUESTS))
    endless = datasets.IterableDataset.from_generator(lambda: (rows[n % 3] | {"id": f"d{n}"} for n in count()))
    assert len(augment(endless, n=3)) == 3 and "first 4 rows" in caplog.text
