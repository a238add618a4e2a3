import pytest
from builders import dialogue

from fewturn import Schema, augment
from fewturn.dialogues.align import align
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.normalize import is_implicit
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.errors import FewturnError
from fewturn.tracker.generative.drills import Drills
from fewturn.tracker.generative.similar_values import similar_values
from fewturn.tracker.generative.topics import Topics

BUS = {
    "origin": {},
    "destination": {},
    "leaves": {"type": "time"},
    "seats": {"type": "number"},
    "name": {"description": "name of the {coach}"},
    "kind": {"type": "categorical", "values": ["sleeper", "express"]},
    "wifi": {"values": ["True", "False"]},
    "empty": {"type": "categorical"},
}


def drills(schema, shots=(), count=300):
    return list(Drills(to_dataset(shots), schema=schema).draw((Dialogue("any", (), []), n) for n in range(count)))


def test_drills_are_an_augmenter_whose_rows_name_their_sources_and_depend_on_the_seed_alone():
    cafe = dialogue("c", ("", "Tea with oat milk", {"cafe-milk": "oat"}))
    rows = to_dataset([cafe, dialogue("b", ("", "A bus on Monday", {"bus-day": "monday"}))])
    made = list(iter_dialogues(augment(rows, Drills, 20)))
    assert {(d.method, d.domains, d.sources) for d in made} == {
        ("drills", ("cafe",), ("c",)),
        ("drills", ("bus",), ("b",)),
    }
    augmenter, copies = Drills(to_dataset([]), schema=Schema.from_dict({"bus": BUS})), [(cafe, n) for n in range(100)]
    assert list(augmenter.draw(copies)) == list(augmenter.draw(reversed(copies)))[::-1]
    with pytest.raises(FewturnError, match="one domain"):
        Drills(rows)


def test_drills_fill_slots_that_no_shot_fills():
    made = drills(Schema.from_dict({"Buses_1": BUS}))
    changes = [(slot, values) for d in made for changed in d.changes() for slot, values in changed.items()]
    assert {slot.partition("-")[2] for slot, _ in changes} == BUS.keys() - {"empty"}
    assert {(), ("dontcare",), ("True",), ("False",)} <= {values for _, values in changes}


@pytest.mark.parametrize("slots", [BUS, {"day": {"type": "day"}}, {"name": {}}, {"wifi": {"values": ["yes", "no"]}}])
def test_every_drilled_value_is_said_by_its_turn(slots):
    for made in drills(Schema.from_dict({"bus": slots})):
        unsaid = [update.values[0] for update in align(made) if not update.source]
        assert all(is_implicit(value) or value == "1" for value in unsaid), made  # "just for myself"
        assert not any("{" in text.replace("{coach}", "") for turn in made.turns for text in (turn.system, turn.user))


def test_drills_borrow_the_wording_of_the_shots():
    source = dialogue("d", ("", "Tea containing oat milk", {"cafe-milk": "oat"}))
    assert any("containing" in turn.user for made in drills(Schema(), [source]) for turn in made.turns)


def test_a_topic_that_the_domain_talks_about_is_not_foreign():
    trip = dialogue("d", ("", "A hotel for two", {"trip-people": "2"}), ("Done.", "And a taxi.", {"trip-people": "2"}))
    schema = infer_schema([trip], Schema.from_dict({"trip": {"class": {"description": "class of the flight"}}}))
    topics = Topics("trip", schema, [trip])
    assert not {"hotel", "flight"} & {*topics.others}
    assert topics.label(trip, 3) == ["trip", "taxi"]


def test_a_topic_stays_foreign_where_it_is_part_of_a_value_or_seldom_named():
    def others(user, place, plain):
        rides = [dialogue("d", ("", user, {"cab-to": place})), *[dialogue("e", ("", "Ely", {"cab-to": "Ely"}))] * plain]
        return Topics("cab", infer_schema(rides), rides).others

    assert "train" in others("To Ely Train Station.", "ely train station", 0)
    assert "train" in others("To Ely, for my train.", "Ely", 20)
    assert "train" not in others("To Ely, for my train.", "Ely", 4)


def test_the_adapters_other_domains_are_foreign():
    schema = infer_schema([], Schema.from_dict({"cafe": {"day": {}}, "vet": {"day": {}}}))
    assert "vet" in Topics("cafe", schema, []).others
    assert "cafe" not in Topics("cafe", schema, []).others


def test_similar_values_come_for_common_words_and_not_for_names(flan):
    seen = {"r-food": ["mexican", "british"], "r-name": ["golden fern house", "the otter"]}
    similar = similar_values(infer_schema([], Schema.from_dict({"r": {"food": {}, "name": {}}})), seen, flan)
    assert list(similar) == ["r-food"]
    assert {"mexican", "italian", "greek"} <= {*similar["r-food"]}
