import pytest
from builders import dialogue
from hypothesis import given
from hypothesis import strategies as st

from fewturn.dialogues.align import align, find
from fewturn.dialogues.normalize import normalize


@pytest.mark.parametrize(
    ("value", "text", "found"),
    [
        ("east", "At least in the East, not eastern", ["East"]),
        ("2", "20 people, 2 nights at 2:30 or 2 pm, 2.5 miles, room B2", ["2"]),
        ("4", "A four-star place for Four", ["four", "Four"]),
        ("2", "twenty-two of us", []),
        ("22", "twenty-two of us", ["twenty-two"]),
        ("1", "That one, or one with a view, for one night", ["one"]),
        ("1200", "It costs $1,200.", ["1,200"]),
        (
            "17:30",
            "5:30 pm, 5.30PM, 17:30, 1730, half past five",
            ["5:30 pm", "5.30PM", "17:30", "1730", "half past five"],
        ),
        ("17:30", "5:30 am or 05:30", []),
        ("09:00", "9 people at 9, or 9 o'clock, or 9am.", ["9", "9 o'clock", "9am"]),
        ("12:00", "By noon.", ["noon"]),
        ("6 pm", "Say 18:00", ["18:00"]),
        ("guesthouse", "Two guest houses", ["guest houses"]),
        ("moderate", "Moderately priced", ["Moderately"]),
        ("kings lynn", "To King's Lynn.", ["King's Lynn"]),
        ("cafe zoe", "İ ß at Café Zoë!", ["Café Zoë"]),
        ("b and b", "a B&B", ["B&B"]),
        ("centre", "the center", ["center"]),
        ("C++", "I write C++.", ["C++"]),
        ("北京", "我想去北京玩", ["北京"]),
        ("🍕", "one 🍕 please", ["🍕"]),
        ("yes", "Yes, please", []),
        ("dontcare", "dontcare", []),
    ],
)
def test_find(value, text, found):
    assert [text[start:end] for start, end in find(value, text)] == found


@given(st.text(max_size=8), st.text(max_size=40))
def test_mentions_lie_inside_the_text_in_order(value, text):
    text = f"{text} {value} {text}"
    places = find(value, text)
    assert all(0 <= start < end <= len(text) for start, end in places)
    assert places == sorted(places)


def sources(d):
    return {f.slot: f.source and (f.source.turn, f.source.speaker, f.source.start) for f in align(d)}


def test_equal_values_are_told_apart_by_nearby_words():
    d = dialogue(
        "d", ("", "2 nights, 2 people", {"h-people": "2", "h-stay": "2"}), ("2 people for 2 nights.", "Ok", None)
    )
    d.turns[1].state = d.turns[0].state
    people, stay = align(d)
    assert [span.start for span in people.spans] == [10, 0]
    assert [span.start for span in stay.spans] == [0, 13]


def test_one_string_serves_two_slots():
    d = dialogue(
        "d", ("", "Monday", {"a-day": "monday"}), ("And back?", "Same day", {"a-day": "monday", "a-back": "monday"})
    )
    assert sources(d) == {"a-day": (0, "user", 0), "a-back": (0, "user", 0)}


def test_a_value_that_the_system_says_first():
    d = dialogue(
        "d", ("", "Food?", {}), ("Try Nori.", "Fine", {"r-name": "nori"}), ("Nori it is.", "Bye", {"r-name": "nori"})
    )
    [fact] = align(d)
    assert (fact.source.turn, fact.source.speaker, len(fact.spans)) == (1, "system", 2)


def test_a_value_never_said_or_said_only_later_has_no_source():
    d = dialogue(
        "d", ("", "Just me", {"r-people": "1", "r-name": "nori"}), ("Nori?", "Yes", {"r-people": "1", "r-name": "nori"})
    )
    assert sources(d) == {"r-people": None, "r-name": None}


def test_a_value_inside_a_longer_value_is_no_mention():
    d = dialogue("d", ("", "North Star Cafe, up north", {"r-name": "north star cafe", "r-area": "north"}))
    assert sources(d) == {"r-name": (0, "user", 0), "r-area": (0, "user", 20)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("9:15", "09:15"),
        ("12:30 pm", "12:30"),
        ("12am", "00:00"),
        ("quarter to 1 in the afternoon", "12:45"),
        ("evening 6:30", "18:30"),
        ("Noon", "12:00"),
        ("5 P.M.", "17:00"),
        ("Two", "2"),
        ("not mentioned", ""),
        ("do n't care", "dontcare"),
        ("King's  Lynn", "kings lynn"),
        ("b&b", "b and b"),
        ("Drop-off.", "drop off"),
    ],
)
def test_spellings_that_are_equal(one, other):
    assert normalize(one) == normalize(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1", "10"),
        ("cambridge", "cambridge belfry"),
        ("-5", "5"),
        ("3.5", "35"),
        ("C++", "C"),
        ("5:30", "17:30"),
        ("half past five", "05:30"),
        ("9.15", "09:15"),
        ("dontcare", ""),
    ],
)
def test_values_that_differ(one, other):
    assert normalize(one) != normalize(other)
