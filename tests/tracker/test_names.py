import pytest
from builders import dialogue

from fewturn import Tracker, train
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.rows import to_dataset
from fewturn.tracker.generative.model import Answer, PromptModel
from fewturn.tracker.generative.names import name_slots, whole_name
from fewturn.tracker.generative.queries import Utterance


@pytest.mark.parametrize(
    ("copied", "text", "whole"),
    [
        ("Copper Kettle", "Try Copper Kettle House, it is near.", "Copper Kettle House"),
        ("copper kettle", "is the copper kettle cafe open?", "copper kettle cafe"),
        ("Cafe Lark", "Is the Cafe Lark cafe open?", "Cafe Lark"),
        ("Lark Grill", "I like Lark Grill and Bar, please.", "Lark Grill and Bar"),
        ("Lark Grill", "There are Lark Grill and Misty Moon.", "Lark Grill"),
        ("Lark", "There are Lark and Wren.", "Lark"),
        ("Lark Grill", "Book Lark Grill and I'll be happy.", "Lark Grill"),
        ("Lark", "Book Lark Monday at noon.", "Lark"),
        ("LARK", "BOOK LARK FOR TWO", "LARK"),
        ("lark", "book lark For two", "lark"),
        ("Lark", "Something else.", "Lark"),
    ],
)
def test_a_name_is_completed_to_its_end_and_no_further(copied, text, whole):
    assert whole_name("cafe-name", copied, [Utterance("user", text, False)]) == whole


def shots(label):
    return [dialogue("d", ("", "Book Lark House in Upper Town.", {"cafe-name": label, "cafe-town": "Upper Town"}))]


def test_only_names_that_are_labelled_whole_are_completed():
    for label, expected in (("Lark House", {"cafe-name"}), ("Lark", set())):
        assert name_slots("cafe", infer_schema(shots(label)), shots(label)) == expected


def test_a_saved_adapter_completes_names(tiny, tmp_path, monkeypatch):
    train(to_dataset(shots("Lark House")), base=tiny, steps=0, prompts={"topic_window": 0}).save_pretrained(
        tmp_path / "cafe"
    )
    monkeypatch.setattr(
        PromptModel, "answer", lambda _, queries, __: [Answer("Wren" * (q.slot == "cafe-name"), 1) for q in queries]
    )
    assert Tracker.from_pretrained(tmp_path / "cafe").track(["Book Wren Cottage."]) == {"cafe-name": "Wren Cottage"}
