import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from fewturn import FewturnError, Tracker, load_dataset, train
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.tracker.generative import engine
from fewturn.tracker.generative.adapter import Change, GenerativeAdapter
from fewturn.tracker.generative.model import PromptModel


@pytest.fixture
def scripted(saved, monkeypatch):
    """A tracker that sets a slot where the user says `slot=value`."""

    def changes(self, points):
        found = [re.findall(r"(\w+)=(\w*)", turns[index].user) for turns, index in points]
        return [{f"bikeshop-{name}": Change(value.replace("_", " "), 0.75) for name, value in p} for p in found]

    monkeypatch.setattr(GenerativeAdapter, "changes", changes)
    return Tracker.from_pretrained(saved)


@pytest.fixture(autouse=True)
def _short_answers(monkeypatch):
    monkeypatch.setattr("fewturn.tracker.generative.model.MAX_ANSWER_TOKENS", 3)


def live(tracker, dialogue):
    conversation = tracker.start()
    return [conversation.update(system=turn.system, user=turn.user) for turn in dialogue.turns]


def test_live_states_are_those_of_batch_tracking_in_any_thread(shots, flan, held_out):
    real = train(shots, base=flan, steps=0)
    rows = to_dataset(replace(dialogue, turns=dialogue.turns[:2]) for dialogue in iter_dialogues(held_out))
    dialogues = list(iter_dialogues(real.track_dataset(rows)))
    expected = [[{slot: values[0] for slot, values in turn.state.items()} for turn in d.turns] for d in dialogues]
    assert all(states[-1] for states in expected)
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda dialogue: live(real, dialogue), dialogues))
    assert found == expected
    assert all(state.confidence.keys() == state.keys() == state.source.keys() for state in found[0])
    assert all(0 < confidence <= 1 for confidence in found[0][-1].confidence.values())


def test_many_threads_get_the_answers_of_one(saved, example, monkeypatch):
    dialogues = list(iter_dialogues(load_dataset(example / "test.jsonl").take(6)))
    answer, heard = PromptModel.answer, []

    def spy(self, queries, *rest):
        answers = answer(self, queries, *rest)
        heard.append((queries, answers))
        return answers

    monkeypatch.setattr(PromptModel, "answer", spy)
    interval, runs = sys.getswitchinterval(), []
    sys.setswitchinterval(1e-5)
    try:
        for threads in (6, 1):
            tracker = Tracker.from_pretrained(saved, dtype="float32")
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(live, [tracker] * len(dialogues), dialogues))
            runs.append(sorted(heard))
            heard.clear()
    finally:
        sys.setswitchinterval(interval)
    assert runs[0] == runs[1] != []


def test_a_state_is_a_dict_with_confidences_and_sources(scripted):
    conversation = scripted.start()
    conversation.update("Hello")
    state = conversation.update(system="Is a new brake cable enough?", user="Yes. day=Friday repair=brake_cable")
    assert state == json.loads(json.dumps(state)) == {"bikeshop-day": "Friday", "bikeshop-repair": "brake cable"}
    assert state.confidence == dict.fromkeys(state, 0.75)
    assert state.source["bikeshop-day"] == (1, "user", 9, 15)
    state.clear()
    state = conversation.update("repair= day=dontcare")
    assert (state, state.source) == ({"bikeshop-day": "dontcare"}, {"bikeshop-day": None})
    assert state == scripted.track([{"system": t.system, "user": t.user} for t in conversation.to_dialogue().turns])


def test_a_late_turn_reads_no_more_than_an_early_one(scripted, monkeypatch):
    lengths, align = [], engine.align
    monkeypatch.setattr(engine, "align", lambda shown, schema: lengths.append(len(shown.turns)) or align(shown, schema))
    conversation = scripted.start()
    for _ in range(200):
        conversation.update("And so on, repair=chain")
    state = conversation.update("day=Monday")
    assert lengths[200] == lengths[20] < 20
    assert state.source["bikeshop-day"].turn == 200
    assert state.source["bikeshop-day"].text(conversation.to_dialogue()) == "Monday"


def test_a_refused_or_failed_update_changes_nothing(scripted, monkeypatch):
    conversation = scripted.start()
    conversation.update("day=Monday")
    before = conversation.to_dialogue()
    for bad, message in (("day=Friday " * 2000, "limit"), (None, "null"), (["Hi"], "a list"), ("\ud83d", "Unicode")):
        with pytest.raises(FewturnError, match=message):
            conversation.update(bad)
    with pytest.raises(FewturnError, match="Did you mean 'bikeshop-day'"):
        conversation.correct({"bikeshop-repair": "chain", "bikeshop-dya": "Friday"})
    with pytest.raises(FewturnError, match="no turn 1"):
        conversation.correct({"bikeshop-day": "Friday"}, turn=1)
    monkeypatch.setattr(GenerativeAdapter, "changes", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        conversation.update("day=Friday")
    assert conversation.to_dialogue() == before


def test_a_correction_holds_until_a_later_turn_changes_the_slot(scripted, tiny):
    conversation = scripted.start()
    for said in ("The chain, day=Monday", "Thanks", "day=Friday"):
        conversation.update(said)
    state = conversation.correct({"bikeshop-repair": " chain ", "bikeshop-day": None}, turn=0)
    assert conversation.states == [{"bikeshop-repair": "chain"}] * 2 + [state]
    assert state.confidence == {"bikeshop-repair": 1, "bikeshop-day": 0.75}
    assert state.source["bikeshop-repair"] == (0, "user", 4, 9)
    assert conversation.update("Bye") == {"bikeshop-repair": "chain", "bikeshop-day": "Friday"}
    assert set(train(conversation.to_dataset(), base=tiny, steps=0).schema) == set(state)
