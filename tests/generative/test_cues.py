"""Stored word cues. The adapter here is given some, as none are trained."""

import pytest
import torch
from builders import dialogue

from fewturn import FewturnError, train
from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import to_dataset
from fewturn.tracker.generative.cues import Cues
from fewturn.tracker.generative.model import Generation
from fewturn.tracker.generative.queries import is_topic


def visits(count):
    state = {"vet-pet": "Otto", "vet-day": "friday"}
    return to_dataset(dialogue(f"d{n}", ("", f"Otto on Friday, case {n}.", state)) for n in range(count))


@pytest.fixture(scope="module")
def cued(tiny):
    tracker = train(visits(1), base=tiny, steps=0)
    tracker.adapters[0].cues = Cues(("vet-day", "vet-pet"), torch.zeros(8, 2))
    return tracker


def test_no_cues_are_trained_or_handed_on(tiny, cued):
    for tracker in (train(visits(100), base=tiny, steps=0), train(visits(3), init=cued, steps=0)):
        assert list(tracker.adapters[0].weights()) == ["prompt_embeddings"]
    with pytest.raises(FewturnError, match="no longer trained"):
        train(visits(3), base=tiny, steps=0, prompts={"cues": True})


@pytest.mark.parametrize(
    ("cue", "sure", "asked", "taken"),
    [(-6, 0.99, False, False), (-4, 0.7, True, False), (-4, 0.99, True, True), (2, 0.3, True, True)],
)
def test_cues_spare_a_query_or_tip_its_answer(cued, monkeypatch, cue, sure, asked, taken):
    [adapter], queries = cued.adapters, []

    def answer(some, threshold):
        queries.extend(some)
        return [
            Generation("", 0) if is_topic(q.slot) else Generation("monday" * (1 - sure < threshold), sure) for q in some
        ]

    monkeypatch.setattr(adapter.model, "answer", answer)
    monkeypatch.setattr(Cues, "odds", lambda self, points: [dict.fromkeys(self.slots, -9) | {"vet-day": cue}])
    assert cued.track(["Monday."]) == ({"vet-day": "monday"} if taken else {})
    assert [query.slot for query in queries] == (["vet-", "vet-day"] if asked else [])


@pytest.mark.parametrize(
    ("system", "user", "sure", "state"),
    [
        ("When?", "Monday, please", {"vet-day": 0.15}, {"vet-day": "monday"}),
        ("When?", "Monday", {"vet-day": 0.05}, {}),
        ("When?", "Monday", {"vet-day": 0.25, "vet-pet": 0.3}, {"vet-pet": "Monday"}),
        ("When?", "Monday", {"vet-day": 0.3, "vet-pet": 0.25}, {"vet-day": "monday"}),
        ("Who?", "Monday", {"vet-pet": 0.15}, {}),
        ("Who?", "Not Monday", {"vet-pet": 0.3}, {}),
        ("When?", "Monday?", {"vet-day": 0.3}, {}),
        ("When?", "Monday is bad", {"vet-day": 0.3}, {}),
        ("We are shut.", "Monday", {"vet-day": 0.3}, {}),
        ("Is Monday good?", "Hmm", {"vet-day": 0.3}, {}),
    ],
)
def test_a_doubted_terse_reply_goes_to_the_likeliest_slot_that_it_gives(cued, monkeypatch, system, user, sure, state):
    def answer(some, threshold):
        changing = [sure.get(query.slot, 0) for query in some]
        return [
            Generation("Monday", chance)
            if 1 - chance < threshold
            else Generation("", 0 if is_topic(query.slot) else 1 - chance)
            for query, chance in zip(some, changing, strict=True)
        ]

    monkeypatch.setattr(cued.adapters[0].model, "answer", answer)
    monkeypatch.setattr(Cues, "odds", lambda self, points: [dict.fromkeys(self.slots, -3)])
    assert cued.start().update(user, system=system) == state


@pytest.mark.parametrize(("terse", "shown"), [(0, 5), (1, 5), (4, 11), (40, 24)])
def test_the_topic_is_read_from_before_terse_replies(cued, monkeypatch, terse, shown):
    [adapter], queries = cued.adapters, []
    monkeypatch.setattr(adapter.model, "answer", lambda some, _: [queries.append(q) or Generation("", 1) for q in some])
    monkeypatch.setattr(Cues, "odds", lambda self, points: [dict.fromkeys(self.slots, 0)])
    turns = [Turn("Yes?", "My dog is ill.")] * 5 + [Turn("When?", "Monday")] * terse + [Turn("Who?", "It is Otto.")]
    adapter.changes([(turns, len(turns) - 1)])
    assert {len(query.window) for query in queries} == {shown}
