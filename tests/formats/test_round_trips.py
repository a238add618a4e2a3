import csv
from dataclasses import replace

import openpyxl
import pytest
from builders import dialogue
from hypothesis import given
from hypothesis import strategies as st

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.formats.read import read_file
from fewturn.formats.write import write_file
from fewturn.scoring.score import score

SUFFIXES = ["jsonl", "json", "parquet", "csv", "tsv", "xlsx", "jsonl.gz", "csv.gz"]
FACTS = Metadata(Schema.from_dict({"Buses_1": {"To": {"values": ["Leeds"]}}}), "", "MIT", "A. Author", {"rate": 0.5})
AWKWARD = [
    "?",
    "['a']",
    "a; b",
    "-",
    "=1+1",
    "+44 20",
    "@me",
    "'=x",
    "'tis",
    '["a"]',
    " a ",
    "a\r\nb",
    "\0",
    "#N/A",
    "_x000D_",
    "e\u0301",
]
DIALOGUES = [
    dialogue("awkward", *((text, text, {"a-x": text}) for text in AWKWARD), ("", "", {})),
    replace(
        dialogue("007", ("", "To Leeds at 6 pm", {"Buses_1-To": "Leeds", "a-book time": ["18:00", "6 pm"]})),
        domains=("a", "Buses_1", "x, y"),
        method="values",
        sources=("d1", "d2"),
        source_digests=("0123456789abcdef",),
        method_path="generated",
        context_turns=1,
    ),
    dialogue("gaps", ("", "a", {"a-x": "A"}), ("b", "c", None), ("d", "e", {"a-x": "a"})),
    dialogue("log", ("Hello", 'One, "two";\tthree\nfour\u2028five', None)),
]


def round_trip(dataset, path):
    write_file(dataset, path)
    return read_file(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_text_label_or_fact_is_lost(tmp_path, suffix):
    found = round_trip(to_dataset(DIALOGUES, FACTS), tmp_path / f"out.{suffix}")
    assert list(iter_dialogues(found)) == DIALOGUES
    assert about(found) == replace(FACTS, name=f"out.{suffix}")


@pytest.mark.parametrize("to", ["jsonl", "parquet", "csv", "xlsx", "trade", "sgd"])
def test_kinds_declined_slots_and_lists_survive(tmp_path, to):
    parts = {"sign-up": ("yoga; spin",)}
    turns = [Turn("", "A list", parts, ("list",)), Turn("Age?", "No", parts, ("a, b", "c"), ("sign-off",))]
    rows = [Dialogue("d", ("sign",), turns), Dialogue("e", (), [Turn("", "No", None, (), ("sign-off",))])]
    write_file(to_dataset(rows), tmp_path / "out", to=to)
    assert list(iter_dialogues(read_file(tmp_path / "out"))) == rows


@pytest.mark.parametrize("state", [None, {}])
def test_unlabelled_and_empty_stay_apart_in_a_sheet_with_no_slots(tmp_path, state):
    rows = [dialogue("d", ("", "Hi", state))]
    assert list(iter_dialogues(round_trip(to_dataset(rows), tmp_path / "out.csv"))) == rows


def test_a_schema_too_long_for_a_cell_is_spread_over_rows(tmp_path):
    facts = Metadata(
        Schema.from_dict({f"d{n}": {"x": {"description": "long" * 2000}} for n in range(6)}), license="MIT"
    )
    found = round_trip(to_dataset(DIALOGUES[1:2], facts), tmp_path / "out.xlsx")
    assert (len(found), about(found)) == (1, replace(facts, name="out.xlsx"))


TEXT = st.text(st.sampled_from("aA -='\"[],;\t\n\r\0\\_é") | st.characters(codec="utf-8"), max_size=6)
VALUES = st.lists(TEXT.filter(str.strip), min_size=1, max_size=2)
TURNS = st.tuples(TEXT, TEXT, st.none() | st.dictionaries(st.sampled_from(["a-x", "a-y z", "B_1-c-d"]), VALUES))


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "tsv", "xlsx"])
@given(
    dialogues=st.dictionaries(TEXT.filter(str.strip), st.lists(TURNS, min_size=1, max_size=3), min_size=1, max_size=2)
)
def test_any_dialogue_survives(tmp_path_factory, suffix, dialogues):
    rows = [dialogue(name, *turns) for name, turns in dialogues.items()]
    assert list(iter_dialogues(round_trip(to_dataset(rows), tmp_path_factory.getbasetemp() / f"any.{suffix}"))) == rows


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet"])
def test_comprehension_rows_survive(tmp_path, suffix):
    rows = to_comprehension(to_dataset(DIALOGUES[1:2], FACTS))
    found = round_trip(rows, tmp_path / f"out.{suffix}")
    assert (found[:], about(found).schema) == (rows[:], FACTS.schema)


def test_cells_that_look_like_formulas_stay_text(tmp_path):
    dataset = to_dataset([dialogue("=id", ("+1", "=1+1", {"=a-x": "@SUM(A1)", "a-y": "-2"}))])
    write_file(dataset, tmp_path / "out.csv")
    write_file(dataset, tmp_path / "out.xlsx")
    fields = [field for row in csv.reader((tmp_path / "out.csv").read_text().splitlines()) for field in row]
    assert "'=1+1" in fields
    assert not any(field.startswith(("=", "+", "-", "@")) for field in fields)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells[:3]] == [("=id", "s"), ("+1", "s"), ("=1+1", "s")]


def test_a_plain_export_has_no_extra_columns_or_keys(tmp_path):
    dataset = to_dataset([dialogue("d", ("", "Hi", {"a-x": "1"}), ("So", "Yes", {"a-x": "1"}), ("Sure?", "No", {}))])
    write_file(dataset, tmp_path / "out.csv")
    write_file(dataset, tmp_path / "out")
    assert (tmp_path / "out.csv").read_text() == "id,system,user,a-x\nd,,Hi,1\nd,So,Yes,\nd,Sure?,No,-\n"
    assert "fewturn" not in (tmp_path / "out").read_text()


def test_a_failed_export_keeps_the_earlier_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(FewturnError, match="32,767 characters"):
        write_file(to_dataset([dialogue("d", ("", "long" * 9000, {}))]), tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv", "xlsx"])
def test_real_dialogues_score_100_after_a_round_trip(tmp_path, real_data, suffix):
    gold = read_file(real_data / "formats" / "multiwoz21" / "data.json")
    assert score(gold, round_trip(gold, tmp_path / f"out.{suffix}"), profile="exact").jga == 100
