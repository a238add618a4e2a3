import json

import pytest
from builders import dialogue
from hypothesis import given
from hypothesis import strategies as st

from fewturn import FewturnError, Schema, score
from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset
from fewturn.scoring.score import values_by_slot


def states(name, *each):
    return dialogue(name, *(("", f"{name} {number}", state) for number, state in enumerate(each)))


def data(**dialogues):
    return to_dataset(states(name, *each) for name, each in dialogues.items())


GOLD = {
    "a": [{}, {"spa-day": "monday"}, {"spa-day": "monday", "spa-guest": "Ada"}],
    "b": [{"cab-to": "airport"}],
}
GUESS = {
    "a": [{}, {"spa-day": "monday"}, {"spa-day": "monday", "spa-guest": "Eve"}],
    "b": [{"cab-to": "airport", "spa-day": "friday"}],
}


def test_every_figure_on_a_worked_example():
    scores = score(data(**GOLD), data(**GUESS), seen={"spa-day": ["Monday"], "spa-guest": ["eve"]})
    assert (scores.dialogues, scores.turns, scores.nonempty_turns) == (2, 4, 3)
    assert (scores.jga, scores.empty_jga) == (50, 25)
    assert scores.nonempty_jga == pytest.approx(100 / 3)
    assert scores.slot_accuracy == pytest.approx(100 * 10 / 12)
    assert scores.slot_f1 == pytest.approx(100 * 6 / 9)
    assert scores.seen_f1 == pytest.approx(100 * 4 / 5)
    assert scores.unseen_f1 == pytest.approx(100 * 2 / 4)
    day = scores.by_slot["spa-day"]
    assert (day.active, day.accuracy, day.precision, day.recall, day.f1) == pytest.approx((2, 75, 200 / 3, 100, 80))
    assert scores.jga_interval == pytest.approx((0, 200 / 3))


def test_seen_may_be_a_predicate_of_normalised_values_or_unknown():
    gold, guess = data(**GOLD), data(**GUESS)
    known = values_by_slot(data(t=[{"spa-day": "monday", "spa-guest": "Eve"}]))
    assert score(gold, guess, seen=lambda slot, value: value in ("monday", "eve")) == score(gold, guess, seen=known)
    unknown = score(gold, guess)
    assert "seen_f1" not in unknown.to_dict()
    assert "seen" not in str(unknown)


@pytest.mark.parametrize(
    ("gold", "guess", "strict", "exact"),
    [
        ("09:15", "9:15", 100, 0),
        ("Dr Okoro", "dr okoro", 100, 0),
        ("dontcare", None, 0, 0),
        (None, "dontcare", 0, 0),
        ("none", None, 100, 0),
        ("10", "1", 0, 0),
        ("cambridge belfry", "cambridge", 0, 0),
        (["noon", "midday"], "midday", 100, 100),
        (["noon", "midday"], ["midday", "noon"], 100, 100),
        ("north", ["north", "south"], 0, 0),
        ("north", ["south", "north"], 0, 0),
    ],
)
def test_values_under_each_profile(gold, guess, strict, exact):
    sides = [data(a=[{"spa-x": value} if value else {}]) for value in (gold, guess)]
    assert (score(*sides).jga, score(*sides, profile="exact").jga) == (strict, exact)


def test_letter_case_does_not_tell_slots_apart():
    scores = score(data(a=[{"Spa-Day": "monday"}]), data(a=[{"spa-day": "monday"}]), domain="SPA")
    assert (scores.jga, list(scores.by_slot)) == (100, ["Spa-Day"])


def test_a_domain_takes_its_dialogues_by_the_gold_and_its_slots_alone():
    everything = score(data(**GOLD), data(**GUESS), domain="cab")
    assert (everything.turns, everything.jga, list(everything.by_slot)) == (1, 100, ["cab-to"])
    assert score(data(**GOLD), data(b=GUESS["b"]), domain="cab") == everything
    assert score(data(**GOLD), data(**GUESS), domain="spa").turns == 3
    assert score(data(**GOLD), data(**GUESS), domain=["spa", "cab"]).jga == 50


def test_declared_slots_count_in_slot_accuracy_and_hide_nothing():
    facts = Metadata(Schema.from_dict({"spa": {"hour": {}}, "cab": {"to": {}}}))
    gold = to_dataset([states("a", {"spa-day": "monday"})], facts)
    scores = score(gold, data(a=[{}]), domain="spa", slots=["spa-room", "spa-guest", "cab-from"])
    assert (scores.jga, scores.slot_accuracy) == (0, 75)


def test_inventing_slots_never_raises_slot_accuracy():
    gold = data(a=[{"spa-day": "monday"}] * 4)
    assert score(gold, data(a=[{"spa-day": "monday", "spa-x": "1"}, {"spa-day": "monday"}, {}, {}])).slot_accuracy == 25


@pytest.mark.parametrize(
    ("guess", "options", "message"),
    [
        ({"a": GUESS["a"]}, {}, "missing for 1 of 2 dialogues .'b'"),
        ({**GUESS, "c": [{}]}, {}, "lacks 1 of the predicted dialogues .'c'"),
        ({**GUESS, "c": [{}]}, {"domain": "cab"}, "lacks 1 of the predicted"),
        ({**GUESS, "a": [{}]}, {}, "'a' has 3 turns in the gold data and 1"),
        ({**GUESS, "b": [{}, {}]}, {}, "'b' has 1 turns in the gold data and 2"),
        ({**GUESS, "b": [None]}, {}, "'b', turn 1 has no state in the predictions"),
        (GUESS, {"domain": "spaa"}, "Did you mean 'spa'"),
        (GUESS, {"profile": "loose"}, "exact, strict"),
    ],
)
def test_mismatches_are_errors(guess, options, message):
    with pytest.raises(FewturnError, match=message):
        score(data(**GOLD), data(**guess), **options)


def test_unlabelled_empty_or_repeated_gold_is_refused():
    with pytest.raises(FewturnError, match="needs labels"):
        score(data(a=[None]), data(a=[{}]), domain="spa")
    with pytest.raises(FewturnError, match="no dialogues"):
        score(data(), data())
    with pytest.raises(FewturnError, match="twice in the predictions"):
        score(data(a=[{}]), to_dataset([states("a", {}), states("a", {})]))


def test_the_signature_names_data_protocol_and_profile():
    gold = to_dataset([states("a", *GOLD["a"])], Metadata(name="spa/test"))
    signature = score(gold, gold, domain="spa", profile="exact", protocol="5-fold").signature
    assert signature.startswith("data:spa/test@")
    assert "|domains:spa|protocol:per-domain,5-fold|profile:exact|" in signature
    assert score(data(**GOLD), data(**GOLD)).signature != score(data(**GUESS), data(**GOLD)).signature


def test_scores_print_with_their_floor_and_keep_slot_names_as_text():
    gold = data(a=[{}, {"spa-\x1b[2Jday": "monday"}])
    text = str(score(gold, gold))
    assert "Joint goal accuracy      100.00" in text
    assert "of predicting nothing   50.00" in text
    assert "\x1b" not in text
    assert json.loads(json.dumps(score(data(a=[{}]), data(a=[{}])).to_dict()))["jga"] == 100


STATE = st.dictionaries(
    st.sampled_from(["spa-day", "spa-guest", "cab-to"]), st.lists(st.text(max_size=6), min_size=1, max_size=2)
)


@given(st.dictionaries(st.sampled_from("abcd"), st.lists(STATE, min_size=1, max_size=3), min_size=1))
def test_gold_wins_and_silence_scores_the_floor_in_any_order(dialogues):
    gold = data(**dialogues)
    perfect = score(gold, data(**dict(reversed(dialogues.items()))))
    assert perfect.jga == 100
    assert score(gold, data(**{name: [{}] * len(each) for name, each in dialogues.items()})).jga == perfect.empty_jga


def test_reproduces_a_published_figure(real_data):
    oracle = json.loads((real_data / "oracles" / "t5_zeroshot_restaurant.json").read_bytes())

    def flat(nested):
        return {f"{domain}-{slot}": value for domain, slots in nested.items() for slot, value in slots.items()}

    gold, guess = (
        data(**{name: [flat(turn[side]) for turn in turns.values()] for name, turns in oracle.items()})
        for side in ("gt", "pr")
    )
    scores = score(gold, guess, profile="exact")
    assert (scores.turns, scores.jga) == (3359, 100 * 836 / 3359)
    assert scores.jga_interval[0] < 24.89 < scores.jga_interval[1]
