"""The examples in docs/formats.md."""

from functools import partial

import manual
import pytest

from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats import read
from fewturn.formats.registry import formats

examples = partial(manual.examples, "formats.md")


def test_the_files_are_read(tmp_path):
    sizes = []
    for text in examples("json") + examples("csv"):
        (tmp_path / "data").write_text(text)
        sizes.append(len(read.read_file(tmp_path / "data")))
    assert sizes == [1, 1, 1, 1]


def test_the_plug_in_reads_its_layout_and_its_slips_become_one_message(tmp_path, monkeypatch):
    module = {}
    exec(*examples("python"), module)
    monkeypatch.setattr(read, "formats", lambda: {"tickets": module["Tickets"]()} | formats())
    (tmp_path / "good").write_text('{"ticket": "t1", "body": "Help"}')
    (tmp_path / "bad").write_text('{"ticket": "t1"}')
    assert [(d.id, d.turns[0].user) for d in iter_dialogues(read.read_file(tmp_path / "good"))] == [("t1", "Help")]
    with pytest.raises(FewturnError, match=r"bad looks like the tickets layout.*'body' is missing"):
        read.read_file(tmp_path / "bad")
