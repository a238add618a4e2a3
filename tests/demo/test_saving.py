import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from builders import dialogue

from fewturn import FewturnError, load_dataset
from fewturn.demo.saving import TrainingFile, UnfinishedFile

ROW = dialogue("d", ("", "Zoë on Monday", {"spa-guest": "Zoë"}))
LINE = b'{"turns": [{"user": "Hi", "state": {}}], "note": "mine"}'


@pytest.mark.parametrize("earlier", [LINE, LINE + b"\n\n", b"\xef\xbb\xbf" + LINE + b"\r\n"])
def test_earlier_rows_stay_byte_for_byte(tmp_path, earlier):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(earlier)
    TrainingFile(path).save(ROW)
    assert path.read_bytes().startswith(earlier)
    assert load_dataset(path)["id"][:] == ["dialogue-1", "d"]
    assert list(tmp_path.iterdir()) == [path]


def test_writers_at_once_lose_nothing(tmp_path):
    path = tmp_path / "new" / "rows.jsonl"
    with ThreadPoolExecutor(4) as pool:
        saved = list(pool.map(lambda file: file.save(ROW), [TrainingFile(path) for _ in range(8)]))
    assert sorted(load_dataset(path)["id"]) == sorted(set(saved)) and len(set(saved)) == 8


def test_a_row_is_replaced_in_its_place_with_its_other_keys(tmp_path):
    (path := tmp_path / "rows.jsonl").write_bytes(LINE + b"\r\n\n" + LINE + b"\n" + LINE)
    TrainingFile(path).save(replace(ROW, id="dialogue-2"), replacing=True)
    first, _, changed, last = path.read_bytes().split(b"\n")
    assert (first, last, json.loads(changed)["note"]) == (LINE + b"\r", LINE, "mine")
    assert json.loads(changed)["turns"][0]["state"] == {"spa-guest": "Zoë"}


def test_damaged_unfinished_work_is_named_and_left_alone(tmp_path):
    (stored := tmp_path / "rows.jsonl.unfinished").write_text('{"format": 1, "drafts": {"a"')
    with pytest.raises(FewturnError, match=r"rows\.jsonl\.unfinished is damaged"):
        UnfinishedFile(tmp_path / "rows.jsonl")
    assert stored.exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.csv", b"id,user\nd,Hi\n"),
        ("sheet.jsonl", b"id,user\nd,Hi\n"),
        ("array.jsonl", b"[" + LINE + b"]"),
        ("packed.jsonl", gzip.compress(LINE, mtime=0)),
        ("messages.jsonl", b'{"role": "user", "content": "Hi"}\n'),
        ("questions.jsonl", b'{"context": "A", "question": "B?", "answers": {"text": [], "answer_start": []}}'),
        ("windows.jsonl", LINE.replace(b"Hi", "Café crème".encode("cp1252"))),
        ("wide.jsonl", LINE.decode().encode("utf-16")),
        ("cut.jsonl", LINE + b"\n" + LINE[:20]),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_file_that_cannot_take_a_row_is_refused_at_the_start(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FewturnError, match=name):
        TrainingFile(tmp_path / name)
    assert (tmp_path / name).read_bytes() == content


def test_a_failed_write_keeps_the_file(tmp_path, monkeypatch):
    def full(path, content):
        raise OSError("No space left on device")

    (path := tmp_path / "rows.jsonl").write_bytes(LINE)
    file = TrainingFile(path)
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises((OSError, FewturnError), match="No space"):
        file.save(ROW)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], LINE)
