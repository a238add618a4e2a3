"""Choosing an answer from token scores, and scoring answers."""

import re

import pytest
from datasets import Dataset

from fewturn import FewturnError, reader
from fewturn.dialogues.schema import Schema
from fewturn.reader.decoding import Candidates
from fewturn.reader.windows import Window

KIND = {"type": "categorical", "values": ["hotel", "hostel"]}


def choose(context, scores, hints=True, **slot):
    """The answer when each word in `scores` has that logit wherever it stands."""
    words = list(re.finditer(r"\w[\w:]*", context))
    logits = [0, *(scores.get(word[0], -40) / 2 for word in words)]
    found = Candidates(context)
    found.add(Window({}, {}, [None, *(word.span() for word in words)], 0), logits, logits)
    return found.best("inn-x", Schema.from_dict({"inn": {"x": slot, "kind": KIND}}), allow_empty=False, hints=hints)


def test_a_later_value_wins_a_close_call_but_not_a_clear_one():
    context = "User: Thai\nSystem: None\nUser: Greek"
    assert choose(context, {"Thai": 5, "Greek": 4.5}) == "Greek"
    assert choose(context, {"Thai": 5, "Greek": 4.5}, hints=False) == "Thai"
    assert choose(context, {"Thai": 9, "Greek": 4}) == "Thai"
    assert choose("User: Thai" + "\nSystem: So\nUser: Hm" * 200, {"Thai": 9, "Hm": -10}) == "Thai"


def test_the_declared_type_counts():
    context, scores = "User: Moderately priced, Friday at 18:30", {"Friday": 6, "18:30": 1, "Moderately": 0}
    assert choose(context, scores) == "Friday"
    assert choose(context, scores | {"Friday": 3, "18:30": -2}, type="time") == "18:30"
    assert choose(context, scores, type="categorical", values=["cheap", "moderate"]) == "Moderate"
    assert choose("User: hotel\nUser: Avalon", {"hotel": 6, "Avalon": 1}, type="open") == "Avalon"
    assert choose("User: hotel\nUser: Avalon", {"hotel": 6, "Avalon": 1}) == "hotel"


def test_mentions_of_one_value_pool_their_odds_and_no_answer_leaves_its_utterance():
    assert choose("User: four\nSystem: 7\nUser: 4", {"four": 5, "7": 5.3, "4": 4.9}, hints=False) == "4"
    assert choose("User: Old\nSystem: Mill", {"Old": 5, "System:": 9, "User:": 9, "Mill": 4}, hints=False) == "Old"


def rows(*golds):
    return Dataset.from_list(
        [
            {"id": str(n), "context": "c", "question": "q", "slot": f"s-{n % 2}", "answers": {"text": texts}}
            for n, texts in enumerate(golds)
        ]
    )


@pytest.mark.parametrize(
    ("gold", "answer", "f1", "kind"),
    [
        (["The Old Mill"], "old mill.", 100, None),
        (["inn", "old inn"], "an old inn", 100, None),
        ([], "", 100, None),
        (["old mill"], "old mill inn", 80, "too long"),
        (["moderate"], "moderately", 0, "too long"),
        (["old mill inn"], "mill", 50, "too short"),
        (["old mill"], "old inn", 50, "partly right"),
        (["1"], "15", 0, "wrong mention"),
        (["inn"], "", 0, "no answer given"),
        ([], "inn", 0, "answered the unanswerable"),
    ],
)
def test_squad_rules(gold, answer, f1, kind):
    scores = reader.score(rows(gold), {"0": answer})
    assert (scores.f1, scores.exact_match) == (pytest.approx(f1), 100 * (f1 == 100))
    assert scores.errors == ({kind: 1} if kind else {})


def test_scores_by_slot():
    scores = reader.score(rows(["x"], ["y"], ["z"]), {"0": "x", "1": "x", "2": "z"})
    assert {slot: (s.f1, s.questions) for slot, s in scores.slots.items()} == {"s-0": (100, 2), "s-1": (0, 1)}
    assert scores.errors == {"another question's answer": 1}
    assert re.search(r"all +66\.67 +66\.67 +3", str(scores))


def test_a_missing_answer_is_an_error():
    with pytest.raises(FewturnError, match=r"1 of 2 questions.*'1'"):
        reader.score(rows(["x"], ["y"]), {"0": "x"})
