"""Whatever a label can say, the model can be taught, and it comes back as it was labelled."""

import pytest

from fewturn.dialogues.model import Dialogue, Turn

SHOP = {
    "shop": {
        "name": {},
        "parts": {"many": True},
        "extras": {"type": "categorical", "values": ["gift wrap", "card", "ribbon"], "many": True},
        "size": {"type": "categorical", "values": ["small", "large"], "synonyms": {"large": ["king size"]}},
        "count": {"type": "number"},
        "urgent": {"type": "boolean"},
        "code": {"pattern": r"[A-Z]{2}-\d{3}"},
    }
}


def talk(*turns):
    """Each turn is its system text, user text and whole state, where `?` declines a slot."""
    made = [
        Turn(
            system,
            user,
            {f"shop-{slot}": (value,) for slot, value in state.items() if value != "?"},
            declined=tuple(f"shop-{slot}" for slot, value in state.items() if value == "?"),
        )
        for system, user, state in turns
    ]
    return Dialogue("d", ("shop",), made)


def comes_back(taught, dialogue):
    [conversation] = taught(dialogue, SHOP).conversations([dialogue.turns])
    assert conversation.to_dialogue().turns == dialogue.turns
    return conversation


@pytest.mark.parametrize(
    "name",
    [
        "Ana",
        "José Ñúñez",
        "Zoe\u0308",
        "Наталья Орлова",
        "王小明",
        "محمد علي",
        "O'Neil-Smith",
        "a{b}~c",
        "x</s>y",
        "🌸 Bloom",
    ],
)
def test_a_value_in_any_script_comes_back_as_written(taught, name):
    text = f"it's  for\n{name}, thanks"
    source = comes_back(taught, talk(("Who?", text, {"name": name}))).state.source["shop-name"]
    assert text[source.start : source.end] == name


def test_a_value_is_cut_from_text_without_spaces(taught):
    comes_back(taught, talk(("", "我叫王小明谢谢", {"name": "王小明"})))


def test_every_fixed_outcome(taught):
    conversation = comes_back(
        taught,
        talk(
            ("", "one for me and one for my wife, no hurry", {"count": "2", "urgent": "no"}),
            ("Size?", "whichever", {"count": "2", "urgent": "no", "size": "dontcare"}),
            ("Name?", "rather not say", {"count": "2", "urgent": "no", "size": "dontcare", "name": "?"}),
            ("Fine.", "scrap the number, and I do need it today", {"urgent": "yes", "size": "dontcare"}),
        ),
    )
    assert conversation.state.declined == ["shop-name"]
    assert conversation.state.typed == {"shop-urgent": True}


def test_a_choice_is_taken_from_a_synonym_or_from_the_schema(taught):
    conversation = comes_back(
        taught, talk(("", "King size please", {"size": "large"}), ("", "no, for a doll's bed", {"size": "small"}))
    )
    assert [state.source["shop-size"] for state in conversation.states] == [(0, "user", 0, 9), None]


def test_a_value_is_taken_from_an_earlier_turn(taught):
    conversation = comes_back(
        taught, talk(("Is it for Mira or Sol?", "let me think", {}), ("Sure.", "the second", {"name": "Sol"}))
    )
    assert conversation.state.source["shop-name"] == (0, "system", 18, 21)


def test_items_are_added_and_removed_one_by_one(taught):
    conversation = comes_back(
        taught,
        talk(
            ("", "a lid and two side handles", {"parts": "lid; side handles"}),
            (
                "More?",
                "the hinge too, and make it look nice",
                {"parts": "lid; side handles; hinge", "extras": "ribbon"},
            ),
            ("More?", "swap the first for a spout", {"parts": "side handles; hinge; spout", "extras": "ribbon"}),
            ("More?", "keep it plain", {"parts": "side handles; hinge; spout"}),
        ),
    )
    assert conversation.state.typed == {"shop-parts": ["side handles", "hinge", "spout"]}


@pytest.mark.parametrize(("slot", "words"), [("code", "Ivo Brandt, QX-417"), ("count", "Good afternoon")])
def test_a_type_limits_the_spans_that_the_model_may_choose(taught, slot, words):
    dialogue = talk(("", words, {slot: words}))
    assert taught(dialogue, SHOP).track([words]) == {}
