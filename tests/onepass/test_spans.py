import pytest

from fewturn import Tracker
from fewturn.tracker.onepass.spans import value_spans


@pytest.mark.parametrize(
    ("marked", "values"),
    [
        ("We are [7.]", ["7"]),
        ("ticket [AB1002,] please", ["AB1002"]),
        ("a [3-]night stay", ["3"]),
        ("all of us [(4)]", ["4"]),
        ("all of us [(4] adults)", ["4"]),
        ("(size [2).]", ["2"]),
        ("ring [(020) 7946 0012.]", ["(020) 7946 0012"]),
        ("[Bay (2)]", ["Bay (2)"]),
        ("it is [-5] outside", ["-5"]),
        ("bay[-5]", ["5"]),
        ("[Acme Inc.]", ["Acme Inc."]),
        ("[20%] off", ["20%", "20"]),
        ("up to [£10.]", ["£10", "10"]),
        ("Mar[gare]t", ["Margaret"]),
        ("a[ ]b", []),
    ],
)
def test_a_value_leaves_out_the_punctuation_in_its_tokens(marked, values):
    text = marked.replace("[", "").replace("]", "")
    assert [text[a:b] for a, b in value_spans(text, marked.index("["), marked.index("]") - 1)] == values


@pytest.mark.parametrize("said", ["There will be 6.", "6, I think", "6."])
def test_a_figure_before_a_stop_is_tracked(small, said):
    tracker = Tracker.from_schema({"tour": {"people": {"type": "number"}}}, base=small)
    assert tracker.start().update(said, system="How many people are coming?").typed == {"tour-people": 6}
