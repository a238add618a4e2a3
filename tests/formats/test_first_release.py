"""Files and a built data set that version 0.1.0 wrote."""

from dataclasses import replace
from pathlib import Path

import pytest
from builders import dialogue

from fewturn import load_dataset
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.splits import pick_split

STORED = Path(__file__).parents[1] / "fixtures" / "format1"
LEAVE = {"ferry-Leave": ["18:00", "6 pm"]}
EXPECTED = [
    dialogue(
        "a",
        ("", "A crossing to Oban at 6 pm", {"ferry-to": "Oban"} | LEAVE),
        ("Oban is full.", "Forget the port, café first", LEAVE),
    ),
    replace(
        dialogue("b", ("Hello.", "To Mull", {"ferry-to": "Mull"})),
        method="values",
        sources=("a",),
        source_digests=("0123456789abcdef",),
    ),
]


@pytest.mark.parametrize(
    "name", [*(f"dialogues/ferry.{s}" for s in ("jsonl", "json", "parquet", "csv", "xlsx")), "dataset"]
)
def test_it_opens_whole(name, caplog):
    rows = pick_split(load_dataset(STORED / name), "any")
    assert list(iter_dialogues(rows)) == EXPECTED
    assert (about(rows).license, about(rows).schema["ferry-to"].description) == ("mit", "port")
    assert "left out" not in caplog.text
