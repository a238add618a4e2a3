import pytest

from fewturn.dialogues.schema import Slot
from fewturn.tracker.generative.answers import interpret
from fewturn.tracker.generative.queries import Utterance

COLOURS = Slot(type="categorical", values=("red", "blue"), synonyms={"blue": ["navy"]}, many=True)


@pytest.mark.parametrize(
    ("slot", "said", "answer", "value"),
    [
        ("time", "Say 8:15 tonight.", "8:15", "20:15"),
        ("time", "Say 8:15.", "20:15", "8:15"),
        ("time", "Around noon.", "noon", "12:00"),
        ("time", "At 6:45 in the evening.", "6", "18:45"),
        ("number", "Forty six chairs.", "4", "46"),
        ("number", "Forty six chairs.", "forty", "46"),
        ("number", "A hundred and ten chairs.", "110", "110"),
        ("day", "Is Weds free?", "Weds", "wednesday"),
        ("day", "Is Weds free?", "wednesday", "wednesday"),
        ("date", "It is next Friday at 8 pm.", "next Friday at 8 pm", "next Friday"),
        ("date", "On May 4th, 2031.", "May", "May 4th, 2031"),
        ("date", "Good afternoon!", "Good afternoon", None),
        ("money", "Up to 40 euros.", "40", "40 euros"),
        ("email", "Use jo@example.org please", "jo@example.org please", "jo@example.org"),
        (Slot(type="open", pattern=r"[A-Z]\d{4}"), "Ida Berg, K7781, thanks", "Ida Berg, K7781", "K7781"),
        (Slot(type="number", max=8), "We are 30.", "30", None),
        (Slot(type="boolean"), "Go on then.", "yes", "yes"),
        (Slot(type="boolean"), "Go on then.", "Go", None),
        (COLOURS, "Navy and red.", "navy; red; green", "blue; red"),
    ],
)
def test_an_answer_is_read_where_it_was_said(slot, said, answer, value):
    slot = Slot(type=slot) if isinstance(slot, str) else slot
    assert interpret(answer, slot, [Utterance("user", said, False)]) == value
