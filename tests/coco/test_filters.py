from dataclasses import replace

import pytest
from builders import dialogue

from fewturn.augmenters.coco.filters import Detection, is_confirmed, match_values
from fewturn.augmenters.coco.goals import Goal
from fewturn.augmenters.coco.models import Models
from fewturn.augmenters.coco.rewriting import Rewriter
from fewturn.augmenters.coco.sites import sites_of

TWO, WIFI, NORTH = {"inn-people": "2"}, {"inn-internet": "yes"}, {"inn-area": "north"}


@pytest.mark.parametrize(
    ("values", "text"),
    [
        (TWO, "For two people."),
        (WIFI, "No, but I need free Wi-Fi."),
        (WIFI, "It should have internet."),
        ({"train-arrive": "17:30"}, "No later than 5:30 pm."),
        (TWO | {"inn-nights": "2"}, "2 people for 2 nights."),
        ({"inn-name": "Not Two North"}, "Is there one called Not Two North?"),
    ],
)
def test_an_utterance_that_says_its_goal_matches(schema, values, text):
    assert match_values(Goal("", values), text, schema).keys() == values.keys()


@pytest.mark.parametrize(
    ("values", "text"),
    [
        (TWO, "For 20 people."),
        (TWO, "At 2:15."),
        (NORTH, "In Northampton."),
        (WIFI, "I don't need wifi."),
        (WIFI, "One with no wifi."),
        (WIFI, "Wifi doesn't matter."),
        (NORTH, "Anywhere except the north."),
        (TWO | {"inn-nights": "2"}, "For 2 people."),
        (NORTH | {"inn-name": "North Star"}, "The North Star, please."),
        (TWO, "2 people in the south."),
        (TWO, "2 people on Friday."),
        (TWO, "2 people, three nights."),
        (TWO, "2 people, with wifi."),
        (TWO, "2 people at the Swan."),
        (TWO, "I don't care where. For 2 people."),
    ],
)
def test_a_missing_denied_or_further_value_does_not(schema, values, text):
    assert match_values(Goal("", values, others=("Swan",)), text, schema) is None


PEOPLE = ("inn-people", "2", 4, 5)


@pytest.mark.parametrize(
    ("found", "for_tests", "for_training"),
    [
        ([], True, False),
        ([PEOPLE], True, True),
        ([(*PEOPLE, 0.6)], True, False),
        ([("inn-people", "two")], True, True),
        ([("inn-people", "dontcare")], False, False),
        ([("inn-nights", "2", 4, 5)], False, False),
        ([PEOPLE, ("inn-area", "Ely", 9, 12)], False, False),
        ([PEOPLE, ("inn-name", "the Swan")], True, True),
        ([PEOPLE, ("inn-name", "Crown")], False, False),
        ([PEOPLE, ("inn-name", "")], False, False),
        ([PEOPLE, ("inn-area", "")], True, True),
        ([PEOPLE, ("inn-nights", "2", 0, 0, 0.2)], True, False),
        ([("inn-people", None, 4, 5)], True, True),
        ([("inn-people", None, 4, 5), ("inn-area", None, 9, 12)], False, False),
    ],
)
def test_the_classifier_stops_other_changes_and_wrong_roles(found, for_tests, for_training):
    goal, detections = Goal("", TWO, held={"inn-name": ("Swan", "The Swan")}), [Detection(*item) for item in found]
    verdicts = [is_confirmed(goal, "For 2 in Ely.", {"inn-people": [(4, 5)]}, detections, whole) for whole in (0, 1)]
    assert verdicts == [for_tests, for_training]


def test_an_offer_need_not_be_repeated_but_must_be_accepted(schema):
    goal = Goal("The Swan?", TWO | {"inn-name": "Swan"}, frozenset({"inn-name"}))
    mentions = match_values(goal, "Yes, for 2.", schema)
    assert is_confirmed(goal, "Yes, for 2.", mentions, [], whole=False)
    assert is_confirmed(goal, "Hmm, for 2.", mentions, [Detection("inn-name", "Swan")], whole=False)
    assert not is_confirmed(goal, "Hmm, for 2.", mentions, [], whole=False)


@pytest.mark.parametrize(("side", "said"), [("train", None), ("test", "North.")])
def test_a_stress_test_keeps_turns_that_the_classifier_misses(schema, monkeypatch, side, said):
    monkeypatch.setattr(Models, "write", lambda self, requests: [["North."]])
    monkeypatch.setattr(Models, "detect", lambda self, cases: [[]])
    assert Rewriter(schema, [], "unseen", side, Models()).say([Goal("", NORTH)]) == [said]


@pytest.mark.parametrize(
    ("values", "text", "passes"),
    [
        (NORTH, "The area should be north.", True),
        (NORTH, "The name should be north.", False),
        (NORTH, "I want north as the name.", False),
        (NORTH, "An inn called North.", False),
        ({"inn-name": "Swan"}, "An inn called the Swan.", True),
        (NORTH, "In the north, in the north.", False),
        (NORTH, "North, thanks, north.", False),
        (WIFI, "I'd like wifi to be included.", True),
        (WIFI | NORTH, "I need the wifi to be north.", False),
    ],
)
def test_a_beam_that_stutters_or_misnames_a_value_is_passed_over(schema, plain, monkeypatch, values, text, passes):
    monkeypatch.setattr(Models, "write", lambda self, requests: [[text]])
    assert Rewriter(schema, [], "unseen", "test", Models()).say([Goal("", values)]) == [text if passes else None]


@pytest.mark.parametrize(("system", "text"), [("Anything else?", "A train on Friday."), ("Which train?", "On Friday.")])
def test_a_turn_that_opens_a_domain_must_show_it(schema, plain, monkeypatch, system, text):
    source = dialogue("d", (system, "On Monday.", {"train-day": "monday"}))
    rewriter = Rewriter(schema, [source], "unseen", "test", Models())
    goal = replace(rewriter.goal(sites_of(source, schema)[0], "frequent", "seed"), values={"train-day": "friday"})
    monkeypatch.setattr(Models, "write", lambda self, requests: [["On Friday.", "A train on Friday."]])
    assert rewriter.say([goal]) == [text]


def test_a_goal_with_no_passing_beam_gives_way_to_a_smaller_one(schema, plain, monkeypatch):
    source = dialogue("d", ("", "On Monday.", {"train-day": "monday"}))
    rewriter, write = Rewriter(schema, [source], "unseen", "train", Models()), Models.write
    monkeypatch.setattr(
        Models, "write", lambda self, asked: [[] if len(r.values) > 2 else write(self, [r])[0] for r in asked]
    )
    made = rewriter.rewrite([(sites_of(source, schema)[0], f"{seed}") for seed in range(12)], "neutral")
    assert {len(new.turn.state) for new in made if new.path == "generated"} == {2}


def test_the_best_beam_to_pass_both_wins_and_substitution_follows_none(schema, plain, monkeypatch):
    source = dialogue("d", ("", "Somewhere north.", NORTH))
    rewriter = Rewriter(schema, [source], "in-domain", "train", Models())
    beams = ["Hello.", "South, +name.", "South, please.", "The south."]
    monkeypatch.setattr(Models, "write", lambda self, requests: [beams] * len(requests))
    assert rewriter.say([Goal("", {"inn-area": "south"}), Goal("", NORTH)]) == ["South, please.", None]
    [new] = rewriter.rewrite([(sites_of(source, schema)[0], "seed")], "neutral")
    assert (new.path, new.turn.user) == ("substituted", f"Somewhere {new.turn.state['inn-area'][0]}.")
