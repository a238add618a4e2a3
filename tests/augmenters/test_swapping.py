"""Swapped dialogues never contradict their labels, and read as their sources do."""

import re
from random import Random

import pytest
from builders import dialogue
from dateutil.parser import parse

from fewturn import augment, load_dataset
from fewturn.augmentation import ValueSwapper
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.values import read_value

templated = pytest.mark.parametrize("method", ["values", "nshot", "velocidapter"])


def talk(*turns, name="d"):
    """Each turn gives only its changes, to slots of the domain `x`."""
    state, built = {}, []
    for system, user, changes in turns:
        state = {slot: value for slot, value in (state | {f"x-{k}": v for k, v in changes.items()}).items() if value}
        built.append((system, user, state))
    return dialogue(name, *built)


def swaps(source, *others, slots=None, count=60):
    swapper = ValueSwapper([source, *others], Schema.from_dict({"x": slots or {}}))
    return [swapper.swap(source, Random(seed)) for seed in range(count)]


def rows(method, *sources, slots=None, count=80):
    data = to_dataset(sources, Metadata(Schema.from_dict({"x": slots or {}})))
    return list(iter_dialogues(augment(data, method, count)))


def text(made):
    return " / ".join(line for turn in made.turns for line in (turn.system, turn.user) if line)


def label(made, slot):
    return made.turns[-1].state[f"x-{slot}"][0]


def test_an_amount_changes_in_each_of_its_spellings():
    source = talk(("", "Top up sixty quid.", {"sum": "sixty quid"}), ("That is £60.00, then?", "Yes, 60.", {}))
    made = swaps(source, slots={"sum": {"type": "money"}})
    assert len({label(new, "sum") for new in made}) > 10
    for new in made:
        amount = int(read_value(Schema.from_dict({"x": {"s": {"type": "money"}}})["x-s"], label(new, "sum")).typed[0])
        assert text(new) == f"Top up {label(new, 'sum')}. / That is £{amount}.00, then? / Yes, {amount}."


@pytest.mark.parametrize(
    ("value", "first", "later"),
    [
        ("$2,000", "Lend me $2,000.", "So two grand."),
        ("2 weeks", "For 2 weeks.", "A fortnight, fine."),
        ("Harbour Lights Hotel", "The Harbour Lights Hotel.", "Harbour Lights it is."),
        ("rear wheel", "The rear wheel is bent.", "We will true the wheel."),
        ("Katherine Oyelaran", "I'm Katherine Oyelaran.", "Thanks, Kath."),
        ("Steven Marsh", "Steven Marsh, with a v.", "Noted."),
        ("QX-40172", "Ticket QX-40172.", "I heard QX-40127."),
        ("tomorrow", "Come tomorrow.", "That is June 9th."),
    ],
)
def test_a_value_with_a_trace_that_cannot_follow_is_left_alone(value, first, later):
    source = talk(("", first, {"name": value}), (later, "Good.", {}))
    other = talk(("", "Try the front brake.", {"name": "front brake"}), name="e")
    assert all(new is source for new in swaps(source, *[other] * value.islower()))


def test_the_parts_of_a_name_follow_it():
    source = talk(
        ("", "This is Mrs Ingrid Halvorsen.", {"caller": "Mrs Ingrid Halvorsen"}),
        ("Thanks, Ingrid. Is Halvorsen also the name on the card?", "yes, halvorsen", {}),
    )
    for new in swaps(source):
        title, first, last = label(new, "caller").split()
        assert title == "Mrs" and first != "Ingrid" and last != "Halvorsen"
        assert new.turns[1] == Turn(
            f"Thanks, {first}. Is {last} also the name on the card?", f"yes, {last.lower()}", new.turns[0].state
        )


def test_a_name_that_starts_like_a_month_is_no_date():
    source = talk(("", "June Okoye, for April 6th.", {"guest": "June Okoye", "on": "April 6th"}))
    for new in swaps(source):
        assert text(new) == f"{label(new, 'guest')}, for {label(new, 'on')}."
        assert re.fullmatch(r"\w+ \w+", label(new, "guest")) and "Okoye" not in text(new)


def test_offers_move_with_the_value_and_the_earlier_one_stays_earlier():
    source = talk(
        ("", "Tuesday, please.", {"day": "tuesday"}),
        ("Tuesday is full. Wednesday at 9:15 or 10:45?", "The earlier one.", {"day": "wednesday", "at": "09:15"}),
    )
    made = swaps(source)
    assert len({(label(new, "day"), label(new, "at")) for new in made}) > 15
    for new in made:
        full, free, early, late = re.fullmatch(
            r"(\w+) is full. (\w+) at (\S+) or (\S+)\?", new.turns[1].system
        ).groups()
        assert new.turns[0].user == f"{full}, please." and full != free == label(new, "day").title()
        assert label(new, "at") == early.zfill(5) < late.zfill(5)


def test_the_cheaper_one_stays_cheaper():
    source = talk(("Plans cost $30 or $36.", "The cheaper.", {"fee": "$30"}))
    fees = {int(label(new, "fee")[1:]) for new in swaps(source)}
    assert len(fees) > 2 and max(fees) < 36


@templated
def test_a_choice_by_meaning_keeps_its_words(method):
    pick = talk(("", "At 11:00.", {"at": "11:00"}), ("A Mini or a Transit?", "The van.", {"car": "Transit"}))
    timed = talk(("", "A Polo at 10:00.", {"car": "Polo", "at": "10:00"}), name="e")
    picks = [turn for new in rows(method, pick, timed) for turn in new.turns if turn.user == "The van."]
    assert picks and all((t.system, t.state["x-car"]) == ("A Mini or a Transit?", ("Transit",)) for t in picks)


@templated
def test_dates_keep_the_order_that_the_sources_show(method):
    sources = [
        talk(("", f"Away {a} until {b}.", {"out": a, "home": b}), name=a)
        for a, b in (("July 4th", "July 19th"), ("2 August", "6 August"))
    ]
    states = [turn.state for new in rows(method, *sources) for turn in new.turns if len(turn.state) == 2]
    days = [[parse(state[name][0]) for name in ("x-out", "x-home")] for state in states]
    assert len(days) > 20 and all(out < home for out, home in days)


@templated
def test_articles_and_plurals_agree(method):
    sizes = {"size": {"type": "categorical", "values": ["enormous", "small", "hour-long"]}}
    sources = [
        talk(("", "An enormous van for 4 days on the 9th.", {"size": "enormous", "days": "4", "on": "the 9th"})),
        talk(
            ("", "A small van for 1 day on the 2nd of May.", {"size": "small", "days": "1", "on": "2nd of May"}),
            name="e",
        ),
    ]
    said = " ".join(map(text, rows(method, *sources, slots=sizes, count=300))).lower()
    assert "an hour-long" in said and "a small" in said
    assert not re.findall(r"\ban small|\ba (?:enorm|hour)|\b1 days|\b[2-9] day\b|the the|the [a-z]+ \d+(?:th|st)", said)


@templated
def test_new_values_keep_their_kind_shape_and_limits(method):
    values = {"mail": "li.wen4@example.org", "ref": "BK-20417", "tel": "0113 496 0871", "age": "34", "at": "09:30"}
    slots = {
        "ref": {"pattern": r"BK-\d{5}"},
        "tel": {"type": "phone"},
        "age": {"type": "number", "min": 30, "max": 40},
        "at": {"type": "time", "min": "09:00", "max": "11:00"},
    }
    said = "I'm li.wen4@example.org, on 0113 496 0871, aged 34. Move BK-20417 to 09:30."
    source = talk(("", said, values), ("Done, under reference 7HQ2LM9P. Our desk is on 020 7946 0555.", "Bye.", {}))
    shapes = {
        "mail": r"[a-z]+\.[a-z]+\d@example\.org",
        "ref": r"BK-\d{5}",
        "tel": r"011\d \d{3} \d{4}",
        "age": r"3\d|40",
        "at": r"(09|10):\d\d|11:00",
    }
    for new in rows(method, source, slots=slots):
        assert all(re.fullmatch(shapes[slot[2:]], value) for slot, (value,) in new.turns[-1].state.items())
        assert not re.search("wen4|20417|496 0871|7HQ2LM9P|7946 0555", text(new))


@templated
def test_common_words_come_from_their_own_slot_with_their_source(method):
    sources = [
        talk(("", f"The {part} is broken, on a {bike}.", {"part": part, "bike": bike}), name=part)
        for part, bike in (("chain", "tandem"), ("saddle", "roadster"), ("fork", "cruiser"))
    ]
    owners = {value[0]: source.id for source in sources for value in source.turns[0].state.values()}
    for new in rows(method, *sources, count=6):
        state = new.turns[-1].state
        assert state.get("x-part", ("fork",))[0] in ("chain", "saddle", "fork")
        assert {owners[value] for (value,) in state.values()} <= set(new.sources)


def test_a_list_changes_item_by_item_and_kinds_and_declined_slots_stay():
    source = talk(
        ("", "Olives and capers.", {"extras": "olives; capers"}),
        ("Your name?", "Rather not. And drop the olives.", {"extras": "capers"}),
    )
    source.turns[1].kinds, source.turns[1].declined = ("list", "nonanswer"), ("x-name",)
    others = [talk(("", f"{x}, please.", {"extras": x}), name=x) for x in ("anchovies", "mushrooms")]
    made = swaps(source, *others, slots={"extras": {"many": True}, "name": {}})
    assert any(new is not source for new in made)
    for first, second in (new.turns for new in made):
        one, two = first.state["x-extras"][0].split("; ")
        assert (first.user.lower(), second.user) == (f"{one} and {two}.", f"Rather not. And drop the {one}.")
        assert (second.state["x-extras"], second.kinds, second.declined) == ((two,), ("list", "nonanswer"), ("x-name",))


def test_a_count_that_is_worked_out_or_implied_stays():
    sums = talk(("", "3 adults and 2 children, so 5.", {"people": "5"}))
    implied = talk(("I found 2 flats.", "It is for my partner and me.", {"people": "2"}))
    assert all(new is source for source in (sums, implied) for new in swaps(source))


def test_every_everyday_label_stays_in_its_text():
    data = load_dataset("everyday", split="validation")
    sources = list(iter_dialogues(data))
    swapper, changed = ValueSwapper(sources, about(data).schema), 0
    for source in sources[::3]:
        new = swapper.swap(source, Random(0))
        assert new == swapper.swap(source, Random(0))
        assert [set(own) for own in new.changes()] == [set(own) for own in source.changes()]
        for slot, values in new.turns[-1].state.items():
            if values != (old := source.turns[-1].state[slot]):
                changed += 1
                pairs = zip(old[-1].lower().split("; "), values[-1].lower().split("; "), strict=True)
                assert all(now in text(new).lower() for then, now in pairs if then in text(source).lower())
    assert changed > 100


def test_a_large_data_set_is_sampled_within_each_domain():
    many = [talk(("", f"Parcel {10000 + n}.", {"id": f"{10000 + n}"}), name=f"p{n}") for n in range(1000)]
    rare = dialogue("rare", ("", "At 10:00.", {"y-at": "10:00"}))
    made = list(iter_dialogues(augment(to_dataset([*many, rare]), "values", 20)))
    assert sorted(new.domains for new in made) == [("x",)] * 10 + [("y",)] * 10
    assert max(int(new.sources[0][1:]) for new in made if new.domains == ("x",)) > 10
