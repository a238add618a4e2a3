"""The pack notation, the shipped packs, and extraction."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import pytest
from builders import dialogue

from fewturn import FewturnError, augment
from fewturn.augmenters.velocidapter import Velocidapter
from fewturn.augmenters.velocidapter.method import SHIPPED
from fewturn.augmenters.velocidapter.pack import KINDS, read_pack
from fewturn.dialogues.about import about
from fewturn.dialogues.align import find
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.dialogues.rows import COMPREHENSION_FEATURES, iter_dialogues, rows_to_dataset, to_dataset

HEAD = """
domain: cab
slots:
  to: {type: categorical, values: [ely, hull, york, bath], questions: ["Where to?"]}
  seats: {type: number, values: [1, 2, 3]}
  pets: {type: categorical, values: [yes, no]}
"""


@pytest.fixture
def run(pack_file):
    def dialogues(body, n=40, head=HEAD):
        return list(iter_dialogues(augment(to_dataset([]), "velocidapter", n, pack=pack_file(head + body))))

    return dialogues


def final(made):
    return {slot.removeprefix("cab-"): values[0] for slot, values in made.turns[-1].state.items()}


def test_a_mind_change_relabels_and_an_echo_does_not(run):
    made = run("openings:\n- |\n  U: [to]\n  S: Not [same:to].\n  U: [new:to] for [old:to]\n  S: [same:to]\n  U: Yes")
    assert len(made) == 12
    for first, second, third in (d.turns for d in made):
        [old], [new] = first.state["cab-to"], second.state["cab-to"]
        assert (first.user, second.system, second.user, third.system) == (old, f"Not {old}.", f"{new} for {old}", new)
        assert old != new and third.state == second.state


def test_distractors_differ_from_the_value_and_from_each_other(run):
    for made in run("openings: ['U: [other:to] [other2:to] [to] [other:to]']"):
        first, second, value, again = made.turns[0].user.split()
        assert len({first, second, value}) == 3 and again == first
        assert final(made) == {"to": value}


def test_listed_distractors_and_fillers_are_never_labels(run):
    head = "domain: cab\nslots: {to: {values: [ely], distractors: [mars]}}\nfillers: {car: ['{red|tan} van']}\n"
    made = run("openings: ['U: [other:to] [to] [car]']", head=head)
    assert {d.turns[0].user.lower() for d in made} == {"mars ely red van", "mars ely tan van"}


def test_an_offer_is_labelled_when_it_is_accepted(run):
    for made in run("openings:\n- |\n  S: [offer:to]?\n  U: Hm.\n  S: Well?\n  U: Yes.[accept:to][pets=no]"):
        assert made.turns[0].state == {}
        assert (made.turns[1].user, final(made)) == ("Yes.", {"to": made.turns[0].system[:-1], "pets": "no"})


def test_no_slot_repeats_and_the_length_is_the_target(run):
    body = """
length: [2, 2]
openings: ["U: Go to [to]."]
middles: [["S: Where?", "U: [to]"], ["S: Seats?", "U: [seats]"], ["S: Pets?", "U: Yes.[pets=yes]"]]
"""
    assert {tuple(turn.system for turn in d.turns) for d in run(body)} == {("", "Seats?"), ("", "Pets?")}


@pytest.mark.parametrize(
    ("length", "rules", "orders"),
    [
        (4, "{not_after: {to: [seats]}}", {"TSP", "TPS", "PTS", "SP", "PS"}),
        (4, "{exclusive: [[to, seats]]}", {"TP", "PT", "SP", "PS"}),
        (1, "{required: [to, seats]}", {"TS", "ST"}),
        (2, "{together: [[to, seats]]}", {"TS", "ST", "P"}),
    ],
)
def test_rules(run, length, rules, orders):
    body = f"""
length: [{length}, {length}]
rules: {rules}
openings: ["U: Hi."]
middles: [["S: T", "U: [to]"], ["S: S", "U: [seats]"], ["S: P", "U: Yes.[pets=yes]"]]
"""
    assert {"".join(turn.system for turn in d.turns) for d in run(body, 200)} == orders


def test_closings_are_filled_and_obey_the_rules(run):
    body = """
rules: {exclusive: [[to, seats]]}
openings: ["U: [to]"]
closings: [["S: Off to [same:to].", "U: Bye.", "S: Bye."], ["S: Seats?", "U: [seats]"]]
"""
    assert all([t.system for t in d.turns] == ["", f"Off to {final(d)['to']}."] for d in run(body))


def test_a_pack_as_people_type_it(run, pack_file):
    clean = run("openings:\n- |\n  U: To [to].\n  S: Seats?\n  U: [seats]\n")
    typed = HEAD.replace("domain", "Domain").replace("type", "Type") + "Middles:\nOpenings:\n"
    typed += "- - user: To [ To ].\n  - System: Seats?\n  - 'u: [seats]'\n"
    path = pack_file("")
    path.write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    assert list(iter_dialogues(augment(to_dataset([]), "velocidapter", 40, pack=path))) == clean


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("openings: ['U: [too]']", "opening 1: There is no slot 'too'. Did you mean 'to'"),
        ("openings: ['U: [to']", "opening 1 has an unpaired bracket"),
        ("openings: ['U: {a|{b}} [to]']", "nested brace"),
        ("openings: ['U: [same:to=a]']", "is no placeholder"),
        ("openings: ['Hello [to]']", "has no speaker"),
        ("openings: ['U: [pets=yes]']", "say nothing"),
        ("openings: ['U: [pets]']", "pets has no value to say"),
        ("openings: ['S: Hi']", "must end with the user"),
        ("openings: ['U: [to]']\nmiddles: ['U: [seats]']", "middle 1 must start with the system"),
        ("openings: ['U: [new:to]']", "every opening needs an earlier value"),
        ("openings: ['U: [to][unless:to]']", "contradict"),
        ("openings:\n- U: [to]", "Put the chunk in quotes"),
        ("openings: ['U: [to]']\nrules: {required: [too]}", "rules: There is no slot 'too'"),
        ("openings: ['U: [to]']\nending: []", "ending: No such field"),
        ("openings: ['U: [to]']\nlength: [5, 2]", "smaller number first"),
        ("openings: ['U: [to]']\nlength: [5, 2000]", "length, item 2"),
        ("openings: ['U: [to]']\nformat: 2", "Upgrade"),
        ("openings: ['U: [to]']\nfillers: {to: [a]}", "a slot's name"),
        ("openings: ['U: [to]" + "{a|b}" * 14 + "']", "limit of 5,000"),
        ("openings: ['U: [to]" + "{a|b}" * 400 + "']", "limit of 300,000"),
        ("", "openings: Field required"),
    ],
)
def test_mistakes_are_named(run, body, message):
    with pytest.raises(FewturnError, match=f"pack.yaml.*{re.escape(message)}"):
        run(body)


def test_the_documented_pack_works(pack_file):
    text = (Path(__file__).parents[2] / "docs" / "packs.md").read_text().split("```yaml\n")[1].split("```")[0]
    made = list(iter_dialogues(augment(to_dataset([]), "velocidapter", 100, pack=pack_file(text))))
    assert len(made) == 100
    assert all({"clinic-doctor", "clinic-day"} <= set(d.turns[-1].state) for d in made)


def test_a_pack_for_another_domain_is_refused(seeds):
    with pytest.raises(FewturnError, match="is for taxi, but the data is about cab"):
        augment(seeds, "velocidapter", 5, pack="taxi")


def test_a_shipped_pack_is_used_only_when_named():
    source = to_dataset([dialogue("d", ("", "To Ely.", {"taxi-destination": "Ely"}))])
    assert {tuple(names) for names in augment(source, "velocidapter", 20)["sources"]} == {("d",)}
    rows = augment(source, "velocidapter", 20, pack="taxi")
    assert {tuple(names) for names in rows["sources"]} == {("pack:taxi",)}
    assert about(rows).recipe["options"] == {"pack": "taxi"}
    assert about(rows).schema["taxi-leaveat"].before == ("arriveby",)
    assert not about(rows).schema["taxi-departure"].values


def test_a_pack_keeps_to_the_closed_sets_of_the_data(pack_file):
    schema = {"cab": {"to": {"type": "categorical", "values": ["Ely", "York", "Rye"]}}}
    rows = augment(to_dataset([]), "velocidapter", 9, pack=pack_file(HEAD + "openings: ['U: [to]']"), schema=schema)
    assert {final(d)["to"] for d in iter_dialogues(rows)} == {"Ely", "York"}


@cache
def shipped(name):
    return list(iter_dialogues(augment(to_dataset([]), "velocidapter", 600, pack=name)))


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_packs_give_right_and_varied_dialogues(name):
    slots, changed_minds = set(), 0
    for made in shipped(name):
        changes = list(made.changes())
        for turn, changed in zip(made.turns, changes, strict=True):
            said = f"{turn.system} {turn.user}"
            assert not re.search(r"[\[\]{}|]|  ", said.strip())
            assert all(is_implicit(value) or find(value, said) for [value] in changed.values())
        counts = Counter(slot for changed in changes for slot in changed)
        slots, changed_minds = slots | set(counts), changed_minds + (max(counts.values()) > 1)
    assert slots == {f"{name}-{slot}" for slot in read_pack(SHIPPED[name]).slots}
    assert 0.25 < changed_minds / 600 < 0.75


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_chunk_can_be_drawn(name):
    grammar, rng = Velocidapter(to_dataset([]), pack=name).grammars[name], Random(0)
    drawn = {id(option) for _ in range(4000) for option in grammar.sample(rng) or ()}
    for kind in KINDS:
        used = {o.entry for menu in grammar.choices[kind].values() for o in menu.items if id(o) in drawn}
        assert used == set(range(len(getattr(read_pack(SHIPPED[name]), kind))))


def test_taxi_places_differ_and_there_is_one_time():
    for made in shipped("taxi"):
        state = made.turns[-1].state
        assert normalize(state["taxi-departure"][0]) != normalize(state["taxi-destination"][0])
        assert not {"taxi-leaveat", "taxi-arriveby"} <= set(state)


def test_an_answer_is_the_mention_that_set_the_final_value(pack_file):
    body = "openings: [['U: [to] or [other:to]', 'S: No [same:to].', 'U: Try [new:to]', 'S: To [same:to].', 'U: Ok']]"
    rows = augment(rows_to_dataset([], COMPREHENSION_FEATURES), "velocidapter", 20, pack=pack_file(HEAD + body))
    assert all(row["context"][: row["answers"]["answer_start"][0]].endswith("User: Try ") for row in rows)
    assert set(rows["question"]) == {"Where to?"}


def test_extraction_gives_new_skeletons_values_and_mind_changes(seeds):
    made = list(iter_dialogues(augment(seeds.select([0, 4]), "velocidapter", 300)))
    orders = [tuple(slot for changed in d.changes() for slot in changed) for d in made]
    assert len(set(orders)) > 50
    assert sum(len(order) > len(set(order)) for order in orders) > 75
    assert len({final(d)["to"] for d in made}) > 100


def test_extraction_keeps_an_offer_with_its_acceptance(seeds):
    texts = [entry.text for entry in Velocidapter(seeds).packs["cab"].openings]
    assert (
        "U: Hello, I want a ride.\nS: To [offer:to], as usual?\nU: Is it open?\n"
        "S: It is.\nU: Yes, go there.[accept:to]\n" in texts
    )


def test_extraction_orders_or_parts_times_that_it_never_saw_together():
    for early, late, meet in (("leave_at", "arrive_by", True), ("this", "that", False)):
        source = [dialogue(s, ("", f"A cab, {s} 10:00.", {f"cab-{s}": "10:00"})) for s in (early, late)]
        states = [final(d) for d in iter_dialogues(augment(to_dataset(source), "velocidapter", 200))]
        both = [state for state in states if len(state) == 2]
        assert bool(both) == meet
        assert all(normalize(state[early]) < normalize(state[late]) for state in both)


def test_extraction_labels_what_questions_leave_out():
    source = [
        dialogue("a", ("", "A room for 2 nights from Monday.", {"inn-stay": "2", "inn-day": "Monday"})),
        dialogue("b", ("", "In Ely, Friday, three nights.", {"inn-town": "Ely"})),
    ]
    pack = Velocidapter(to_comprehension(to_dataset(source))).packs["inn"]
    assert "U: In [town], [day], [stay~three] nights.\n" in [entry.text for entry in pack.openings]
