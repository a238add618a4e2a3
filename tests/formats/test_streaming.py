import io
import json
import tracemalloc

import pytest
from builders import dialogue
from hypothesis import given
from hypothesis import strategies as st

from fewturn.dialogues.about import about
from fewturn.dialogues.mentions import Texts, find
from fewturn.errors import FewturnError
from fewturn.formats import files, json_stream
from fewturn.formats.read import iter_file, read_file
from fewturn.formats.write import write_dialogues


def made(count):
    for number in range(count):
        yield dialogue(f"d{number}", ("Yes?" * 250, f"Van {number} to Ely", {"van-to": "Ely"}))


def test_a_dialogue_is_given_before_the_rest_of_the_file_is_parsed(tmp_path):
    write_dialogues(made(3), path := tmp_path / "a.jsonl")
    path.write_text(path.read_text() + "{oops")
    found = iter_file(path)
    assert [next(found) for _ in range(3)] == list(made(3))
    with pytest.raises(FewturnError, match="line 4"):
        next(found)


@pytest.mark.parametrize("command", ["convert {} -o b.csv", "convert b.csv -o b.jsonl.gz", "check {}", "score {0} {0}"])
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, cli, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fewturn.scoring.bootstrap.RESAMPLES", 10)
    peaks = []
    for count in (1, 500, 1500):
        for name in ("a.jsonl", "b.csv"):
            write_dialogues(made(count), name)
        tracemalloc.start()
        assert cli(*command.format("a.jsonl").split()).status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 500_000  # the thousand more dialogues hold a million characters


def test_a_schema_on_the_last_line_reaches_the_output(tmp_path, cli):
    lines = [{"turns": [{"user": "Hi"}]}, {"turns": [{"user": "Bye"}], "fewturn": {"schema": {"van": {"to": {}}}}}]
    (tmp_path / "a").write_text("\n".join(map(json.dumps, lines)))
    cli("convert", tmp_path / "a", "-o", tmp_path / "b.parquet")
    assert list(about(read_file(tmp_path / "b.parquet")).schema) == ["van-to"]


VALUES = st.recursive(st.none() | st.integers() | st.text(max_size=50), lambda inner: st.lists(inner, max_size=4))


@given(st.lists(st.fixed_dictionaries({"a": VALUES}), min_size=1, max_size=5), st.integers(1, 9), st.booleans())
def test_json_is_the_same_wherever_the_reading_is_cut(values, chunk, array):
    lines = list(map(json.dumps, values))
    text = "[" + ",\n".join(lines) + "]" if array else "\n".join(lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        patch.setattr(json_stream, "_LOOKAHEAD", chunk)
        assert list(json_stream.JSONReader(io.StringIO(text), "a").records()) == list(enumerate(values, 1))


@pytest.mark.parametrize("content", ['{"turns": [{"user": "%s"}]}', "id,user\n1,%s"], ids=["json", "csv"])
def test_what_cannot_be_read_in_pieces_has_a_limit(tmp_path, monkeypatch, content):
    monkeypatch.setattr(json_stream, "_CHUNK", 100)
    monkeypatch.setattr(files, "MAX_RECORD", 1000)
    monkeypatch.setattr(files, "MAX_DOCUMENT", 2000)
    (tmp_path / "a").write_text(content % ("long" * 1000))
    with pytest.raises(FewturnError, match=r"over the .*limit"):
        list(iter_file(tmp_path / "a"))


PHRASES = st.sampled_from(
    ["Ely", "ely's", "two", "2", "5 pm", "17:00", "Fri", "friday", "centre", "center", "&", "+", "yes"]
)


@given(st.lists(st.lists(PHRASES, max_size=4).map(" ".join), max_size=5), PHRASES)
def test_indexed_texts_give_what_reading_each_gives(texts, value):
    expected = [(number, *place) for number, text in enumerate(texts) for place in find(value, text)]
    assert list(Texts(texts).find(value)) == expected
