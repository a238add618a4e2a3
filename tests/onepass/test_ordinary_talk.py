"""The default base, from a schema alone, on model-written talk that no base has read."""

import pytest

from fewturn import Tracker

SLOTS = {
    "day": {"type": "date", "description": "day of the sweep's visit"},
    "name": {"description": "name of the customer"},
    "flues": {"type": "number", "description": "chimneys to sweep"},
    "pets": {"type": "boolean", "description": "there are pets in the house"},
    "street": {"description": "address of the house"},
    "phone": {"type": "phone"},
}


def track(said, slots=SLOTS):
    state = Tracker.from_schema({"sweep": {name: SLOTS[name] for name in slots}}).track(said.split("|"))
    return {slot.removeprefix("sweep-"): value.lower() for slot, value in state.items()}


@pytest.mark.parametrize("size", [1, 2, 3, 6])
@pytest.mark.parametrize("said", ["Could you do my chimney on Thursday?", "I'd like a sweep to come round on Thursday"])
def test_a_value_is_taken_however_few_slots_the_schema_has(said, size):
    assert track(said, list(SLOTS)[:size])["day"] == "thursday"


@pytest.mark.parametrize(
    ("said", "state"),
    [
        ("I need a sweep.|Any pets at home?|nope", {"pets": "no"}),
        ("I need a sweep.|Any pets at home?|no idea, it's my tenant's place", {}),
        ("I need a sweep.|Any pets at home?|get me a real person please", {}),
        ("I need a sweep.|Is Wednesday all right?|not wednesday, saturday", {"day": "saturday"}),
        ("My neighbour Alma Finch told me about you.", {}),
        ("Come on Saturday please.|Noted.|actually scrap the day, I'll ring back about it", {}),
    ],
)
def test_only_what_the_customer_means_is_taken(said, state):
    assert track(said) == state


@pytest.mark.parametrize("asked", ["Any pets at home?", "How many chimneys?", "Which day?"])
@pytest.mark.parametrize("said", ["Hmm", "?", "ummmm", "checking my calendar", "rofl", "hold that thought", "fjdksl"])
def test_a_reply_that_answers_nothing_fills_nothing(asked, said):
    assert track(f"I need a sweep.|{asked}|{said}") == {}


@pytest.mark.parametrize("said", ["y", "yup", "hmm yeah", "hang on|Take your time.|yes"])
def test_a_short_or_late_answer_is_still_taken(said):
    assert track(f"I need a sweep.|Any pets at home?|{said}") == {"pets": "yes"}
