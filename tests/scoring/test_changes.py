import pytest
from builders import dialogue

from fewturn import score
from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema

LIST = Metadata(Schema.from_dict({"shop": {"items": {"many": True}}}))


def chat(states):
    return dialogue("d", *(("", "Hello", {f"shop-{k}": v for k, v in state.items()}) for state in states))


def scored(labels, predicted):
    """The last turn is tagged."""
    gold = chat(labels)
    gold.turns[-1].kinds = ("last",)
    return score(to_dataset([gold], LIST), to_dataset([chat(predicted)]))


@pytest.mark.parametrize(
    ("labels", "predicted", "right"),
    [
        ([{"day": "mon"}, {"day": "mon", "size": "2"}], [{}, {"size": "two"}], True),
        ([{"day": "mon"}, {"day": "fri"}], [{"day": "tue"}, {"day": "Friday"}], True),
        ([{"day": "mon"}, {}], [{"day": "tue"}, {}], True),
        ([{"day": "mon"}, {"day": "mon"}], [{"day": "tue"}, {"day": "tue"}], True),
        ([{"who": ["Al", "Al Roy"]}] * 2, [{"who": "Al"}, {"who": "Al Roy"}], True),
        ([{"items": "tea"}, {"items": "tea; jam"}], [{}, {"items": "jam"}], True),
        ([{"items": "tea; jam"}, {"items": "jam"}], [{"items": "tea; ham"}, {"items": "ham"}], True),
        ([{"items": "tea"}, {"items": "tea; jam"}], [{"items": "tea"}, {"items": "jam"}], False),
        ([{"day": "mon"}, {}], [{}, {}], False),
        ([{"day": "mon"}, {"day": "fri"}], [{"day": "mon"}, {"day": "mon"}], False),
        ([{}, {}], [{}, {"day": "mon"}], False),
        ([{"day": "mon"}, {"day": "mon"}], [{"day": "mon"}, {}], False),
    ],
)
def test_a_turn_is_judged_by_its_changes(labels, predicted, right):
    assert scored(labels, predicted).by_kind["last"].accuracy == 100 * right


def test_kinds_are_reported_only_where_turns_are_tagged():
    scores = scored([{"day": "mon"}, {"day": "mon"}], [{}, {}])
    assert scores.to_dict()["by_kind"] == {"plain": {"turns": 1, "accuracy": 0}, "last": {"turns": 1, "accuracy": 100}}
    assert "last 1 100.0" in " ".join(str(scores).split())
    untagged = score(*[to_dataset([chat([{"day": "mon"}])])] * 2)
    assert "by_kind" not in untagged.to_dict() and "kind" not in str(untagged)


@pytest.mark.parametrize(
    ("predicted", "jga"), [("Jam;  tea", 100), ("jam; tea; jam", 100), ("jam", 0), ("jam; tea; x", 0)]
)
def test_a_list_is_a_set(predicted, jga):
    assert scored([{"items": "tea; jam"}], [{"items": predicted}]).jga == jga


def test_changes_in_place_of_states_are_pointed_out(caplog):
    labels = [{"day": "mon"}, {"day": "mon", "size": "2"}, {"day": "mon", "size": "2"}, {"size": "2"}]
    scored(labels, labels)
    scored(labels, [{}] * 4)
    scored(labels, [*labels[:2], {"size": "2"}, {"size": "2"}])
    assert not caplog.text
    scored(labels, [{"day": "mon"}, {"size": "2"}, {}, {}])
    assert "look like each turn's changes" in caplog.text
