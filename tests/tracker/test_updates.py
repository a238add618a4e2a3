from functools import reduce

import pytest

from fewturn.tracker.updates import Update, applied, texts

MONDAY = Update("day", "set", "monday", 0.9)


@pytest.mark.parametrize(
    ("updates", "confidence"),
    [
        ([MONDAY, Update("day", "doubt", "friday", 0.4)], 0.54),
        ([MONDAY, Update("day", "doubt", "", 0.1), Update("day", "doubt", "", 0.5)], 0.405),
        ([MONDAY, Update("day", "doubt", "Monday", 0.4)], 0.9),
        ([MONDAY, MONDAY._replace(confidence=0.6)], 0.9),
        ([MONDAY._replace(confidence=0.6), MONDAY], 0.9),
        ([Update("day", "set", "friday", 0.99), MONDAY], 0.9),
        ([MONDAY._replace(confidence=1.0), Update("day", "doubt", "friday", 0.4)], 1),
    ],
)
def test_confidence_falls_with_a_change_that_nearly_won_and_not_with_a_repeat(updates, confidence):
    held = reduce(applied, ([update] for update in updates), {})
    assert texts(held) == {"day": "monday"}
    assert held["day"][0].confidence == pytest.approx(confidence)


def test_a_doubt_sets_nothing():
    assert applied({}, [Update("day", "doubt", "friday", 0.4)]) == {}
