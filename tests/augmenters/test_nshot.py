import logging

from builders import dialogue

from fewturn import augment
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues, to_dataset

TO, BOTH = {"cab-to": "Ely"}, {"cab-to": "Ely", "cab-at": "10:00"}
HULL = {"cab-to": "Hull"}


def systems(rows):
    return {"".join(turn.system for turn in d.turns) for d in iter_dialogues(rows)}


def test_only_pairs_with_matching_functions_chain(caplog):
    source = [
        dialogue("a", ("a", "To Ely.", TO), ("A", "At 10:00.", BOTH), (".", "Bye.", BOTH)),
        dialogue("b", ("b", "Ely, please.", TO), ("B", "For 10:00.", BOTH), ("!", "Thanks.", BOTH)),
        dialogue("c", ("c", "Go at 10:00.", {"cab-at": "10:00"}), ("C", "Towards Ely.", BOTH)),
    ]
    with caplog.at_level(logging.INFO):
        rows = augment(to_dataset(source), "nshot", 300)
    assert systems(rows) == {x + y + z for x in "ab" for y in "AB" for z in ".!"} | {"cC"}
    assert (about(rows).recipe["chains"], about(rows).recipe["new_chains"]) == (9, 6)
    assert "Of 9 distinct chains of turn pairs, 6 are new." in caplog.text


def test_an_empty_state_is_no_start_and_no_pair_repeats():
    turns = [("0", "Hello.", {}), ("1", "Hm.", {}), ("2", "To Ely.", TO)]
    sources = [dialogue("a", *turns), dialogue("b", ("3", "Hi.", {}), ("4", "Well.", {}), ("5", "Hull.", HULL))]
    assert systems(augment(to_dataset(sources), "nshot", 300)) == {x + y + z for x in "03" for y in "14" for z in "25"}


def test_a_long_digression_stays_whole_and_a_row_has_one_sources_alone():
    def source(name):
        asides = [[(f"{name}{n}", "And my flight?", state) for n in range(3)] for state in (TO, BOTH)]
        return dialogue(name, ("", "To Ely.", TO), *asides[0], ("+", "At 10:00.", BOTH), *asides[1])

    found = systems(augment(to_dataset([source("a"), source("b")]), "nshot", 100))
    assert found == {"a0a1a2+a0a1a2", "b0b1b2+b0b1b2"}


def test_paths_are_sampled_and_never_listed():
    turns = [("No" + "!" * n, f"At 14:{n}.", {"cab-at": f"14:{n}"}) for n in range(10, 50)]
    rows = augment(to_dataset([dialogue("a", *turns)]), "nshot", 50)
    assert about(rows).recipe["new_chains"] > 30


def test_a_changed_value_is_rebuilt_from_the_pair(seeds):
    changed = 0
    for new in iter_dialogues(augment(seeds, "nshot", 200)):
        for before, turn in zip(new.turns, new.turns[1:], strict=False):
            if turn.user.startswith("Then go to"):
                changed += 1
                assert turn.system.lower() == f"{before.state['cab-to'][0]} is closed.".lower()
                assert turn.user.lower() == f"then go to {turn.state['cab-to'][0]}.".lower()
                assert turn.state["cab-to"] != before.state["cab-to"]
    assert changed


def test_a_yes_follows_only_an_offer():
    source = [
        dialogue("a", ("", "Hi.", {}), ("How about Ely?", "Is it far?", {}), ("No.", "Go there.", TO)),
        dialogue("b", ("", "Hello.", {}), ("Yes?", "A cab.", {}), ("Where?", "To Ely.", TO)),
    ]
    accepted = [d for d in iter_dialogues(augment(to_dataset(source), "nshot", 100)) if d.turns[-1].system == "No."]
    assert accepted
    assert all(d.turns[1].system.lower() == f"how about {d.turns[2].state['cab-to'][0].lower()}?" for d in accepted)
