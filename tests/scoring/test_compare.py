import pytest
from builders import dialogue

from fewturn import FewturnError, compare, score
from fewturn.dialogues.rows import to_dataset
from fewturn.scoring.bootstrap import interval, paired_bootstrap


def states(*turns):
    return to_dataset([dialogue("d", *(("", "Hi", state) for state in turns))])


def test_pairing_finds_a_small_steady_gain_that_separate_intervals_hide():
    first, turns = [0, 9] * 15, [10] * 30
    second = [hits + 1 for hits in first]
    assert interval(first, turns)[1] > interval(second, turns)[0]
    found = paired_bootstrap(first, second, turns)
    assert (found.difference, *found.interval) == pytest.approx((10, 10, 10))
    assert found.p_value == pytest.approx(2 / 2001)


def test_the_test_agrees_with_the_normal_approximation_and_is_symmetric():
    first, second, turns = [0] * 110 + [1] * 90, [1] * 110 + [0] * 90, [1] * 200
    found, swapped = paired_bootstrap(first, second, turns), paired_bootstrap(second, first, turns)
    assert found.interval == pytest.approx((10 - 13.8, 10 + 13.8), abs=1.5)
    assert found.p_value == pytest.approx(0.17, abs=0.04)
    assert (swapped.difference, swapped.p_value) == (-found.difference, found.p_value)


@pytest.mark.parametrize(("dialogues", "p_value"), [(1, 1), (2, 0.5), (5, 1 / 16)])
def test_a_few_dialogues_that_agree_prove_nothing(dialogues, p_value):
    assert paired_bootstrap([0] * dialogues, [3] * dialogues, [3] * dialogues).p_value == p_value


def test_equal_predictions_do_not_differ():
    assert paired_bootstrap([1, 2.5], [1, 2.5], [3, 4]) == (0, (0, 0), 1)


def test_scores_of_other_labels_or_profiles_are_not_paired():
    gold, other = states({"spa-day": "monday"}), states({"spa-day": "friday"})
    assert compare(score(gold, gold), score(gold, other)).difference == -100
    for unlike in (score(other, other), score(gold, gold, profile="exact")):
        with pytest.raises(FewturnError, match="cannot be paired"):
            compare(score(gold, gold), unlike)


def test_mistakes_have_kinds_and_are_new_only_once():
    gold = states(
        {"cab-day": "Monday"},
        {"cab-day": "friday", "cab-to": "Leeds", "cab-seats": "2"},
        {"cab-day": "friday", "cab-to": "Leeds", "cab-seats": "3"},
    )
    later = {"cab-day": "monday", "cab-from": "leeds", "cab-seats": "4", "cab-car": "van"}
    [outcome] = score(gold, states({"CAB-day": "monday"}, later, later)).outcomes
    assert (outcome.hits, outcome.turns, outcome.first_wrong) == (1, 3, 1)
    assert {mistake.slot: mistake.kind for mistake in outcome.mistakes[1] if mistake.new} == {
        "cab-car": "extra",
        "cab-day": "outdated",
        "cab-from": "wrong slot",
        "cab-seats": "wrong value",
        "cab-to": "missed",
    }
    assert [mistake.slot for mistake in outcome.mistakes[2] if mistake.new] == ["cab-seats"]
