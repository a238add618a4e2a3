from dataclasses import replace

import pytest
from builders import dialogue

from fewturn.dialogues.digests import Lineage, is_exact, masked_digest
from fewturn.dialogues.model import Turn

OPENING = "Good morning, something has gone wrong with my account and I cannot get in at all."


def stored(*dialogues):
    return Lineage(Lineage.of(dialogues).digests)


def call(said, value, opening=None, system="And you are?"):
    turns = [("", opening, {})] if opening else []
    return dialogue(
        "call", *turns, (system, said, {"bank-x": value} if value else {}), (f"{value}, yes?", "Right.", None)
    )


@pytest.mark.parametrize("opening", [None, OPENING])
@pytest.mark.parametrize(
    ("wording", "one", "other"),
    [
        ("My code is {}, thanks.", ("48213", "48213"), ("7", "7")),
        ("My code is {}, thanks.", ("48213", None), ("90-11-b2", None)),
        ("My code is {}, thanks.", ("four eight two", None), ("nineteen", None)),
        ("It is {} here.", ("Zelda Quirk", "zelda quirk"), ("Bo", "Bo")),
        ("Call me {}.", ("Zelda, or Ms Quirk, Zelda Quirk", "Zelda Quirk"), ("Ida, or Ms Berg, Ida Berg", "Ida Berg")),
        ("Come at {}.", ("5 pm", "17:00"), ("9:15am", "09:15")),
        ("On {} then.", ("Weds", "wednesday"), ("Friday", "friday")),
        ("{}", ("Yes, I am.", "yes"), ("Not at all", "no")),
        ("I take {} daily.", ("insulin and statins", "insulin; statins"), ("iron and zinc", "iron; zinc")),
        ("私は{}です。", ("山田太郎", "山田太郎"), ("鈴木", "鈴木")),
    ],
)
def test_a_wrong_guess_cannot_be_told_from_the_right_one(wording, one, other, opening):
    right, wrong = (call(wording.format(said), value, opening, "Friday or Weds?") for said, value in (one, other))
    assert masked_digest(right) == masked_digest(wrong)
    assert not is_exact(masked_digest(right))
    assert right in stored(right) and wrong in stored(right)
    assert right in Lineage.of([right]) and wrong not in Lineage.of([right])


@pytest.mark.parametrize("opening", [None, OPENING])
@pytest.mark.parametrize("said", ["I am Bo.", "It is Bo again.", "Bo"])
def test_other_words_are_another_dialogue(said, opening):
    assert call(said, "Bo", opening) not in stored(call("It is Bo here.", "Bo", opening))


def test_short_dialogues_differ_by_the_words_between_their_values_and_bare_answers_by_their_slots():
    state = {"cab-from": "Ely", "cab-to": "Hull"}
    one, other = (dialogue("d", ("", f"Ely {words} Hull", state)) for words in ("to", "and then"))
    assert other not in stored(one)
    assert dialogue("d", ("", "Ely", {"cab-to": "Ely"})) not in stored(dialogue("d", ("", "Bo", {"cab-for": "Bo"})))


@pytest.mark.parametrize("state", [None, {}, {"bank-y": ("here",)}, {"bank-x": ("Quirk",)}])
def test_a_long_dialogue_is_known_under_any_labels_case_and_spacing(state):
    first = call("It is Zelda Quirk here, since 9am.", "Zelda Quirk", OPENING)
    turns = [
        Turn(turn.system, turn.user.upper().replace("CANNOT", "can not").replace(",", " ,"), state)
        for turn in first.turns
    ]
    assert replace(first, id="new", turns=turns) in stored(call("Hello.", None), first)


def test_a_short_dialogue_is_known_beside_the_labels_of_another_domain():
    both = dialogue("d", ("", "Tea, and a cab to Ely.", {"cafe-drink": "tea", "cab-to": "Ely"}))
    assert both in stored(both.restricted(["cab"]))


def test_a_source_that_is_not_at_hand_stands_for_every_dialogue_of_its_form():
    source, other = call("It is Bo.", "Bo"), replace(call("It is Ida.", "Ida"), id="other")
    made = replace(call("It is Eve.", "Eve"), id="made", sources=("call",), source_digests=(masked_digest(source),))
    assert made in stored(source)
    assert source in Lineage.of([made]) and source in Lineage.of([made, other])
    assert other not in Lineage.of([made, source])
    assert other not in stored(made).knowing(Lineage.of([source]))


def test_the_exact_digests_of_format_1_are_honoured():
    source = call("It is Bo.", "Bo")
    assert source in Lineage(frozenset([source.digest()]))
    assert call("It is Ida.", "Ida") not in Lineage(frozenset([source.digest()]))
    assert replace(call("Hi.", None), source_digests=(source.digest(),)) in Lineage.of([source])
