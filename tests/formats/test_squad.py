import json

import pytest
from builders import dialogue

from fewturn import FewturnError, Schema
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.rows import to_dataset
from fewturn.formats.read import read_file
from fewturn.formats.write import write_file

ANSWER = [{"text": "Friday", "answer_start": 9}]


def squad(path, *questions):
    content = {"data": [{"title": "t", "paragraphs": [{"context": "User: On Friday.", "qas": list(questions)}]}]}
    path.write_text(json.dumps(content, indent=1), encoding="utf-8-sig", newline="\r\n")
    return path


def test_the_impossible_flag_may_be_text(tmp_path):
    flags = ["false", False, None, "True", True]
    questions = [{"id": n, "question": "When?", "answers": ANSWER, "is_impossible": f} for n, f in enumerate(flags)]
    rows = read_file(squad(tmp_path / "a.json", *questions))
    assert rows["id"] == list("01234")
    assert [answers["text"] for answers in rows["answers"]] == [["Friday"]] * 3 + [[]] * 2


def test_an_export_is_squad_and_loses_nothing(tmp_path):
    facts = Metadata(Schema.from_dict({"spa": {"day": {"type": "day"}}}), license="mit")
    talks = [dialogue(n, ("", f"Zoë on {n}.", {"spa-day": n, "spa-guest": "Zoë"})) for n in ("Friday", "Monday")]
    write_file(to_dataset(talks, facts), tmp_path / "a.json", to="squad")
    [article] = json.loads((tmp_path / "a.json").read_bytes())["data"]
    assert [len(paragraph["qas"]) for paragraph in article["paragraphs"]] == [2, 2]
    first = article["paragraphs"][0]["qas"][0]
    assert (first["answers"], first["is_impossible"]) == ([{"text": "Friday", "answer_start": 13}], False)
    back = read_file(tmp_path / "a.json")
    assert back.to_list() == to_comprehension(to_dataset(talks, facts)).to_list()
    assert (about(back).schema, about(back).license) == (facts.schema, "mit")


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ([{"question": "When?", "answers": [{"text": "Friday", "answer_start": 2}]}], "question 1.*Set it to 9"),
        ([{"answers": ANSWER}], 'paragraph 1, question 1 has no "question"'),
        ([{"id": "a", "question": "When?"}] * 2, "question 2: duplicate id 'a'"),
        (["When?"], "question 1 is text"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, questions, message):
    with pytest.raises(FewturnError, match=message):
        read_file(squad(tmp_path / "a.json", *questions))
