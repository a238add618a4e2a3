import pytest

from fewturn.tracker.generative.dates import are_dates, whole_date
from fewturn.tracker.generative.queries import Utterance


@pytest.mark.parametrize(
    ("said", "copied", "value"),
    [
        ("It is next Friday at 8 pm.", "next Friday at 8 pm", "next Friday"),
        ("On the 11th, please.", "11th", "the 11th"),
        ("On the 8th of this month.", "the 8th", "8th of this month"),
        ("On May 3rd, 2031.", "May 3rd, 2031", "May 3rd, 2031"),
        ("On the 3rd May.", "3rd May", "3rd May"),
        ("Friday, May 3rd.", "Friday, May 3rd", "Friday, May 3rd"),
        ("At Easter.", "Easter", "Easter"),
        ("At 7:30 pm tomorrow.", "7:30 pm", None),
        ("Forget today.", "", ""),
    ],
)
def test_a_date_is_taken_whole_and_alone(said, copied, value):
    assert whole_date(copied, [Utterance("user", said, False)]) == value


def test_labels_that_hold_more_or_less_than_the_date_are_left_their_way():
    assert are_dates(["March 3rd", "tomorrow", "4th of this month"])
    assert not are_dates(["March 3rd", "Friday at noon"])
    assert not are_dates(["March 3rd", "the 4th of March"])
