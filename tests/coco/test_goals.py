"""Goals, values and substitution. Several tests hold off a bug of CoCo's reference program."""

from random import Random

import pytest
from builders import dialogue

from fewturn.augmenters.coco.combinations import count_partners
from fewturn.augmenters.coco.goals import draw_goal, state_after
from fewturn.augmenters.coco.sites import sites_of
from fewturn.augmenters.coco.substitution import substitute
from fewturn.augmenters.coco.values import NewValues
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Schema


def goals(source, schema, partners=None, values="unseen", count=60):
    """The last site of `source`, and goals for it."""
    site, neutral = sites_of(source, schema)[-1], count_partners(schema, [source])["neutral"]
    partners = neutral if partners is None else {slot: frozenset(partners.get(slot, ())) for slot in schema}
    pool = NewValues(schema, [source], values, "train")
    return site, [draw_goal(site, partners, neutral, pool, Random(seed)) for seed in range(count)]


def minutes(time):
    return 60 * int(time[:2]) + int(time[3:])


@pytest.mark.parametrize("values", ["unseen", "in-domain"])
def test_a_trains_two_times_come_close_together_and_stay_out_of_the_taxi(schema, values):
    source = dialogue("d", ("", "Leave at 09:00, arrive by 11:00.", {"train-leave": "09:00", "train-arrive": "11:00"}))
    site, drawn = goals(source, schema, {}, values)
    for goal in drawn:
        assert set(state_after(site, goal, schema)) == {"train-leave", "train-arrive"}
        assert 10 <= minutes(goal.values["train-arrive"]) - minutes(goal.values["train-leave"]) <= 30


def test_a_dropped_slot_goes_back_to_its_earlier_value(schema):
    source = dialogue(
        "d",
        ("", "A train on Monday.", {"train-day": "monday"}),
        ("None then.", "Friday, to Ely.", {"train-day": "friday", "train-to": "Ely"}),
    )
    site, drawn = goals(source, schema, {"train-to": ["train-people"]})
    dropped = [goal for goal in drawn if "train-day" not in goal.values]
    assert dropped and all(state_after(site, goal, schema)["train-day"] == ("monday",) for goal in dropped)
    assert not {goal.values.get("train-day") for goal in drawn} & {"monday", "friday"}


def test_a_new_item_joins_the_list_that_the_history_holds():
    schema = Schema.from_dict({"bite": {"wounds": {"type": "categorical", "many": True, "values": ["hand", "chin"]}}})
    source = dialogue(
        "d", ("", "My hand.", {"bite-wounds": "hand"}), ("More?", "Whatever you like.", {"bite-wounds": "dontcare"})
    )
    site, drawn = goals(source, schema)
    assert {state_after(site, goal, schema)["bite-wounds"] for goal in drawn} == {("hand; chin",)}


def test_added_slots_are_partners_of_all_kept_and_not_in_the_history(schema):
    first = {"train-day": "monday"}
    source = dialogue("d", ("", "On Monday.", first), ("Where to?", "To Ely.", first | {"train-to": "Ely"}))
    _, drawn = goals(source, schema, {"train-to": ["train-day", "train-people", "train-leave"]})
    assert {frozenset(goal.values) for goal in drawn} == {frozenset({"train-to", "train-people", "train-leave"})}


def test_with_nothing_to_add_the_dropped_slot_returns_with_a_new_value(schema):
    source = dialogue("d", ("", "To Ely for 2 people.", {"train-to": "Ely", "train-people": "2"}))
    for goal in goals(source, schema, {})[1]:
        assert set(goal.values) == {"train-to", "train-people"} and not {"Ely", "2"} & set(goal.values.values())


def test_the_systems_offer_is_kept_and_not_contradicted(schema):
    offer = (
        "The Swan is in the north.",
        "Book it for 2 people.",
        {"inn-name": ["Swan", "Swan Inn"], "inn-people": "2"},
    )
    site, drawn = goals(dialogue("d", offer), schema)
    assert all(state_after(site, goal, schema)["inn-name"] == ("Swan", "Swan Inn") for goal in drawn)
    assert all(goal.accepted == {"inn-name"} and "inn-area" not in goal.values for goal in drawn)


def test_a_value_that_the_history_says_is_not_dropped(schema):
    late = {"train-to": "Ely", "train-day": "monday"}
    source = dialogue("d", ("", "A train to Ely.", {}), ("When?", "Monday.", late))
    assert all("train-to" in goal.values for goal in goals(source, schema)[1])


def test_a_new_time_keeps_its_order_with_the_history(schema):
    first = {"train-leave": "19:00"}
    source = dialogue("d", ("", "From 19:00.", first), ("Until?", "By 20:00.", first | {"train-arrive": "20:00"}))
    assert all(goal.values["train-arrive"] > "19:00" for goal in goals(source, schema, {})[1] if goal)


def test_dontcare_becomes_a_value_and_an_unchanged_goal_is_none(schema):
    indifferent = dialogue("d", ("Where?", "Anywhere.", {"inn-area": "dontcare"}))
    assert {goal.values["inn-area"] for goal in goals(indifferent, schema, {})[1]} == {"north", "south", "east"}
    assert set(goals(dialogue("d", ("", "With wifi.", {"inn-internet": "yes"})), schema, {})[1]) == {None}


def test_combinations_follow_what_users_say_together(schema):
    search = {"inn-area": "north", "inn-internet": "yes"}
    booking = {"inn-people": "2", "inn-nights": "3"}
    ways = [("North, with wifi.", search), ("The Swan.", {"inn-name": "Swan"})] * 20
    talks = [dialogue("d", ("", text, first), ("", "2 people, 3 nights.", first | booking)) for text, first in ways]
    partners = count_partners(schema, talks)
    assert partners["frequent"]["inn-area"] == {"inn-internet"}
    assert partners["neutral"]["inn-area"] == {"inn-internet", *booking}
    assert partners["rare"]["inn-area"] == partners["rare"]["inn-name"] == set(booking)


def test_unseen_values_are_new_and_their_two_pools_are_disjoint():
    state = {"a-name": "Rose Inn", "a-food": "thai", "a-at": "10:15", "a-count": "2", "a-fee": "450", "a-on": "May 3rd"}
    source = dialogue("d", ("", ", ".join(state.values()), state))
    schema = infer_schema([source])
    pools = {}
    for side in ("train", "test"):
        values, rng = NewValues(schema, [source], "unseen", side), Random(0)
        by_slot = [{normalize(values.draw(slot, rng)) for _ in range(300)} for slot in state]
        assert all(len(drawn) >= 10 for drawn in by_slot)
        pools[side] = set().union(*by_slot)
    assert pools["train"].isdisjoint(pools["test"])
    assert (pools["train"] | pools["test"]).isdisjoint(map(normalize, state.values()))


def test_in_domain_values_leave_out_misspelt_labels(schema):
    talks = [
        dialogue("d", ("", f"To {said}.", {"train-to": label})) for said, label in (("Ely", "Ely"), ("York", "Yrok"))
    ]
    values, rng = NewValues(schema, talks, "in-domain", "test"), Random(0)
    assert {values.draw("train-to", rng) for _ in range(20)} == {"Ely"}


def substituted(turn, schema, values="in-domain", seed=0):
    source = dialogue("d", turn)
    return substitute(sites_of(source, schema)[0], NewValues(schema, [source], values, "test"), Random(seed))


@pytest.mark.parametrize("old", ["C++ (East)", "a.c", "[x", r"\1 Inn"])
def test_substitution_takes_a_value_as_text_and_not_as_a_pattern(old):
    schema = Schema.from_dict({"a": {"name": {"type": "categorical", "values": [old, r"\g<0> Bar"]}}})
    new = substituted(("", f"Not abc. I mean {old} now.", {"a-name": old}), schema)
    assert (new.user, new.state) == (r"Not abc. I mean \g<0> Bar now.", {"a-name": (r"\g<0> Bar",)})


def test_one_replacement_does_not_hit_anothers_output():
    towns = {"type": "categorical", "values": ["Ely", "York"]}
    schema = Schema.from_dict({"a": {"from": towns, "to": towns}})
    new = substituted(("", "From Ely to York.", {"a-from": "Ely", "a-to": "York"}), schema)
    assert (new.user, new.state) == ("From York to Ely.", {"a-from": ("York",), "a-to": ("Ely",)})


def test_substitution_changes_every_mention_on_word_boundaries_and_spares_the_systems(schema):
    turn = ("In the north?", "Yes, north. 2 people, I said 2, in room 20.", {"inn-area": "north", "inn-people": "2"})
    new = substituted(turn, schema, "unseen")
    [people] = new.state["inn-people"]
    assert new.user == f"Yes, north. {people} people, I said {people}, in room 20." and people.startswith("3")
    assert substituted(("In the north?", "North, yes.", {"inn-area": "north"}), schema) is None
