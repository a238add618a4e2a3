import json
from datetime import date, datetime, time

import pytest

from fewturn import FewturnError, Tracker
from fewturn.dialogues.model import Dialogue, Turn

NOW = datetime(2027, 3, 3, 9)
VISIT = {
    "visit": {
        "name": {"required": True},
        "day": {"type": "date", "required": True},
        "time": {"type": "time"},
        "phone": {"type": "phone", "required": True},
        "pets": {"type": "boolean"},
        "rooms": {"many": True},
    }
}
FIRST = {"visit-day": ("tomorrow",), "visit-time": ("7:30",)}
TURNS = [
    Turn("", "come tomorrow at 7:30", FIRST),
    Turn("Your number?", "I'd rather not", FIRST, declined=("visit-phone",)),
    Turn("Which time again?", "make it 9:15 tonight", FIRST | {"visit-time": ("21:15", "9:15")}),
]


def held(tracker, turns):
    conversation = tracker.start(now=NOW)
    for turn in turns:
        conversation.update(turn.user, system=turn.system)
    return conversation


def everything(state):
    return dict(state), vars(state)


@pytest.fixture
def tracker(taught):
    return taught(Dialogue("d", ("visit",), TURNS), VISIT)


def test_a_state_says_what_to_ask_and_what_to_confirm(tracker):
    first, second, third = held(tracker, TURNS).states
    assert first == {"visit-day": "tomorrow", "visit-time": "7:30"}
    assert first.typed == {"visit-day": date(2027, 3, 4)}
    assert (first.missing, first.declined, first.unsure) == (["visit-name", "visit-phone"], [], ["visit-time"])
    assert (second.missing, second.declined) == (["visit-name"], ["visit-phone"])
    assert (third["visit-time"], third.typed["visit-time"], third.unsure) == ("21:15", time(21, 15), [])


def test_a_doubted_value_is_unsure_until_it_is_confirmed(taught):
    conversation = held(taught(Dialogue("d", ("visit",), TURNS), VISIT, doubt=9.5), TURNS)
    assert conversation.state.unsure == ["visit-day", "visit-time"]
    state = conversation.correct({"visit-time": conversation.state["visit-time"]})
    assert (state.unsure, state.typed["visit-time"]) == (["visit-day"], time(21, 15))


@pytest.mark.parametrize(
    ("slot", "given", "text", "typed"),
    [
        ("pets", "Yes", "yes", True),
        ("pets", False, "no", False),
        ("time", "10:30 am", "10:30", time(10, 30)),
        ("time", time(10, 30), "10:30", time(10, 30)),
        ("day", date(2027, 5, 1), "2027-05-01", date(2027, 5, 1)),
        ("rooms", ["hall", "attic"], "hall; attic", ["hall", "attic"]),
        ("phone", "+44 20 7946 0011", "+44 20 7946 0011", "+442079460011"),
    ],
)
def test_a_correction_is_read_as_tracking_reads(tracker, slot, given, text, typed):
    state = held(tracker, TURNS).correct({f"visit-{slot}": given})
    assert (state[f"visit-{slot}"], state.typed[f"visit-{slot}"]) == (text, typed)
    assert f"visit-{slot}" not in [*state.unsure, *state.declined]


@pytest.mark.parametrize(("slot", "given"), [("pets", "pineapple"), ("time", "27:80"), ("day", "soup")])
def test_a_correction_of_the_wrong_type_is_refused_and_changes_nothing(tracker, slot, given):
    conversation = held(tracker, TURNS)
    before = conversation.to_json()
    with pytest.raises(FewturnError, match=f"visit-{slot}.*{given}"):
        conversation.correct({"visit-name": "Ada", f"visit-{slot}": given})
    assert conversation.to_json() == before


def test_a_resumed_conversation_goes_on_exactly_as_an_unbroken_one(small):
    tracker = Tracker.from_schema(VISIT, base=small)
    unbroken = held(tracker, TURNS[:2])
    unbroken.correct({"visit-rooms": "hall; attic", "visit-time": "7:30 am"}, turn=0)
    resumed = Tracker.from_schema(VISIT, base=small).resume(unbroken.to_json())
    assert list(map(everything, resumed.states)) == list(map(everything, unbroken.states))
    states = [one.update("I'm Ada Quill, and do the porch too", system="Name?") for one in (resumed, unbroken)]
    assert states[0]["visit-name"] == "Ada Quill"
    assert everything(states[0]) == everything(states[1])
    assert (resumed.to_json(), resumed.now) == (unbroken.to_json(), NOW)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-9], "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format": 2}), "format 2.*Upgrade"),
        (lambda text: text.replace("visit-day", "trip-day"), "trip-day"),
        (lambda text: text.replace('[0,"user"', '[7,"user"'), "damaged at turn 0"),
        (lambda text: "[]", "damaged"),
    ],
)
def test_a_saved_conversation_that_does_not_fit_is_refused(tracker, damage, message):
    with pytest.raises(FewturnError, match=message):
        tracker.resume(damage(held(tracker, TURNS).to_json()))
