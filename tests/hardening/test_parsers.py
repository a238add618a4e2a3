"""Whatever a parser is given, it returns a usable result or raises a `FewturnError`."""

import json
from datetime import datetime, timedelta

import pytest
import yaml
from builders import dialogue
from fuzzing import with_odd_bytes, with_odd_parts
from hypothesis import given, settings
from hypothesis import strategies as st

from fewturn import FewturnError, augment, load_dataset
from fewturn.augmenters.velocidapter.importer import import_folder
from fewturn.benchmark.grid_file import read_grid
from fewturn.benchmark.results import Results
from fewturn.dialogues.align import align, find
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.normalize import is_time, normalize
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Slot
from fewturn.dialogues.spellings import times_in
from fewturn.formats.displayed import displayed
from fewturn.formats.read import read_file
from fewturn.formats.schema_file import read_schema
from fewturn.formats.write import write_file
from fewturn.tracker.generative.answers import interpret
from fewturn.tracker.generative.queries import QueryUtterance

SCHEMA = {
    "cab": {
        "to": {"type": "open", "description": "town", "questions": ["Where to?"], "values": ["Ely", "Hull"]},
        "leave": {"type": "time", "before": ["arrive"]},
        "arrive": {"type": "time", "differs_from": "leave"},
    }
}
ROW = {
    "id": "d",
    "domains": ["cab"],
    "turns": [{"system": "Hi", "user": "To Ely at 5 pm", "state": {"cab-to": ["Ely", "ely"], "cab-leave": "17:00"}}],
    "sources": ["e"],
    "context_turns": 0,
    "fewturn": {"format": 1, "schema": {"cab": {"to": {"type": "open"}}}, "recipe": {"n": 1}},
}
MESSAGES = {
    "messages": [{"role": "user", "content": [{"text": "Ely"}], "state": [{"slot": "cab-to", "values": ["Ely"]}]}]
}
QUESTION = {"id": "q", "context": "To Ely", "question": "Where?", "answers": {"text": ["Ely"], "answer_start": [3]}}
PACK = {
    "domain": "cab",
    "length": [1, 3],
    "slots": {"to": {"values": ["Ely", "{North|South} Hull"], "distractors": ["York"]}, "leave": {"type": "time"}},
    "fillers": {"polite": ["please"]},
    "rules": {"required": ["to"], "together": [["to"]], "not_after": {"to": ["leave"]}},
    "openings": [{"text": "U: A {cab|taxi} to [to], not [other:to], [polite].", "weight": 2}],
    "middles": ["S: When?\nU: At [leave]."],
    "closings": ["S: Done.\nU: Thanks."],
}
GRID = {
    "format": 1,
    "defaults": {
        "data": "rows.jsonl",
        "test": {"dialogues": 2},
        "train": {"steps": 1},
        "labels": {"x": {"split": "a"}},
    },
    "vary": {"train.seed": [1]},
    "runs": {"one": {"shots": 2}, "both": {"adapters": ["one"]}},
    "baseline": "one-1",
}
SHOTS = to_dataset([dialogue("d", ("", "To Ely", {"cab-to": "Ely"}))])
_SLOT = "<slot id='s'><prefix/><suffix>to</suffix></slot>"
FOLDER = {
    "modularTemplates.xml": "<t><template type='greeting'><turn><utt speaker='user'>USERTURN To [s]</utt>"
    f"{_SLOT}</turn></template></t>",
    "questions.xml": f"<q><question>{_SLOT}<qPhrase>Where?</qPhrase></question></q>",
    "slots.json": '{"to": ["Ely", "Hull"]}',
    "rules.json": '{"s": []}',
}


def survives(read, path, sound, damaged):
    """`read` takes the sound content of `path`, and takes or refuses each damaged one."""
    path.write_bytes(sound)
    read(path)
    refused, faults = 0, {}
    for data in damaged:
        path.write_bytes(data)
        try:
            read(path)
        except FewturnError:
            refused += 1
        except Exception as error:
            faults.setdefault(repr(error), data)
    assert not faults
    assert refused


def as_json(document):
    return json.dumps(document).encode()


def read_rows(path):
    rows = read_file(path)
    if "turns" in rows.column_names:
        for found in iter_dialogues(rows):
            assert found.id and found.turns
            assert all(domain_of(fact.slot) and name_of(fact.slot) for fact in align(found))


@pytest.mark.parametrize("record", [ROW, MESSAGES, QUESTION], ids=["turns", "messages", "question"])
def test_records(tmp_path, record):
    damaged = [*map(as_json, with_odd_parts(record)), *with_odd_bytes(as_json(record), 100)]
    survives(read_rows, tmp_path / "rows.jsonl", as_json(record), damaged)


@pytest.mark.parametrize(("suffix", "count"), [("csv", 300), ("xlsx", 30), ("parquet", 100), ("jsonl.gz", 30)])
def test_sheets_and_packed_files(tmp_path, suffix, count):
    (tmp_path / "row.json").write_bytes(as_json(ROW))
    write_file(load_dataset(tmp_path / "row.json"), path := tmp_path / f"rows.{suffix}")
    survives(read_rows, path, path.read_bytes(), with_odd_bytes(path.read_bytes(), count))


def read_slots(path):
    schema = infer_schema([], read_schema(path))
    assert all(domain_of(name).strip() and name_of(name).strip() and slot.questions for name, slot in schema.items())


def read_pack(path):
    for made in iter_dialogues(augment(SHOTS, "velocidapter", 2, pack=path)):
        assert made.turns and made.labelled


def list_grid(path):
    results = Results(read_grid(path), path.parent / "results")
    assert results.grid.tables(results.finished())
    assert all(json.dumps([run.settings(), run.files()]) for run in results.grid.runs.values())


@pytest.mark.parametrize(("read", "document"), [(read_slots, SCHEMA), (read_pack, PACK), (list_grid, GRID)])
def test_schemas_packs_and_grids(tmp_path, read, document):
    sound = yaml.safe_dump(document, sort_keys=False).encode()
    damaged = [*map(as_json, with_odd_parts(document)), *with_odd_bytes(sound, 150)]
    survives(read, tmp_path / "file.yaml", sound, damaged)


@pytest.mark.parametrize("name", FOLDER)
def test_the_folders_of_velocidapter(tmp_path, name):
    for other, text in FOLDER.items():
        (tmp_path / other).write_text(text)
    sound = FOLDER[name].encode()
    parts = map(as_json, with_odd_parts(json.loads(sound))) if name.endswith("json") else ()
    survives(lambda path: import_folder(path.parent), tmp_path / name, sound, [*parts, *with_odd_bytes(sound, 100)])


PIECES = (
    "0 5 05 12 24 30 99 1,000 : . - ' am p.m. noon midnight o'clock one ſix twenty-two at the same any none <unk> { "
    "~ & İ ß ǆ ² ٣ ５ ½ ﬁ é \u0301 山 🍕 \u200d \n center"
)
words = st.sampled_from([*PIECES.split(" "), " ", " ", "half past ", "quarter to ", " in the evening", "mornİng "])
texts = st.lists(words | st.characters(codec="utf-8"), max_size=7).map("".join)


@settings(max_examples=300)
@given(texts)
def test_times_and_numbers(text):
    for time in times_in(text):
        assert 0 <= time.start < time.end <= len(text)
        assert all(map(is_time, time.readings))
    assert normalize(f" {text} ") == normalize(text)


@given(st.integers(0, 23), st.integers(0, 59), st.sampled_from(["{}:{:02} {}m", "{}.{:02}{}m", "{}:{:02} {}.m."]))
def test_a_time_on_either_clock_is_one_value(hour, minute, spelling):
    written, value = spelling.format(hour % 12 or 12, minute, "ap"[hour // 12]), f"{hour:02}:{minute:02}"
    assert normalize(written) == value
    assert find(value, f"By {written} please") == [(3, 3 + len(written))]


@settings(max_examples=150)
@given(st.lists(texts, min_size=3, max_size=3), texts)
def test_the_aligner_gives_spans_that_lie_in_the_text_and_never_overlap(values, noise):
    said = noise.join(values)
    made = dialogue("d", (noise, said, {"a-x": values[0], "a-y": values[1]}), (said, noise, {"a-x": values[2]}))
    spans = sorted({span for fact in align(made) for span in fact.spans})
    assert all(0 <= span.start < span.end <= len(span.utterance(made)) for span in spans)
    assert all(a[:2] != b[:2] or a.end <= b.start for a, b in zip(spans, spans[1:], strict=False))  # noqa: RUF007


@settings(max_examples=200)
@given(texts, texts, st.sampled_from(["open", "categorical", "time", "number", "day"]), st.booleans())
def test_any_answer_gives_a_value_that_the_slot_admits(answer, noise, kind, declared):
    said, closed = f"{noise} {answer}", ("small", "山")
    value = interpret(answer, Slot(type=kind, values=closed), [QueryUtterance("user", said, False)], declared=declared)
    if value not in (None, "", "dontcare") and kind in ("open", "categorical"):
        assert value in (said if kind == "open" else closed)


@settings(max_examples=200)
@given(
    st.floats(allow_nan=False, allow_infinity=False)
    | st.datetimes(max_value=datetime(9999, 1, 1))
    | st.times()
    | st.timedeltas(timedelta(0), timedelta(9999)),
    st.text('0#?,.%;"[]$-\\_*@ymdhs:/AMPE ', max_size=10),
)
def test_any_cell_in_any_format_is_displayed(value, number_format):
    assert isinstance(displayed(value, number_format), str)


@pytest.mark.parametrize("piece", ["1", "1,", "1:", "a ", "{ ", "<unk>", "five ", "'", "山"])
def test_the_longest_utterance_of_one_piece_is_aligned(piece):
    text = (piece * 4000)[:4000]
    made = dialogue("d", ("", text, {"a-x": (piece * 3).strip(), "a-y": "17:00", "a-z": "2"}))
    assert [fact.slot for fact in align(made)] == ["a-x", "a-y", "a-z"]
    assert interpret("<unk> z", Slot(type="open"), [QueryUtterance("user", text, False)]) != "z"
