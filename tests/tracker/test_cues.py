import shutil
from dataclasses import replace

import pytest
import torch
from builders import dialogue
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM

from fewturn import FewturnError, Tracker, train
from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.generative.cues import Cues, fit_cues
from fewturn.tracker.generative.examples import slot_examples
from fewturn.tracker.generative.model import Answer
from fewturn.tracker.generative.queries import is_topic
from fewturn.tracker.generative.topics import Topics

SCHEMA = Schema({"vet-pet": Slot(type="open"), "vet-day": Slot(type="day")})
PETS, DAYS = ("Biscuit", "Nimbus", "Otto"), ("monday", "tuesday", "friday", "sunday")


def visits(count, domain="vet"):
    """A day that is only asked about is no value."""
    made = []
    for number in range(count):
        pet, day = {f"{domain}-pet": PETS[number % 3]}, DAYS[number % 4]
        turns = [
            ("", f"My dog {PETS[number % 3]} is ill, case {number}.", pet),
            ("Oh dear.", f"Are you open on {DAYS[(number + 1) % 4]}?", pet),
            ("We are.", f"Book us in on {day}.", pet | {f"{domain}-day": day}),
        ]
        made.append(dialogue(f"{domain}-{number}", *turns))
    return made


def odds(cues, text, slot="vet-day"):
    return cues.odds([([Turn("", text)], 0)])[0][slot]


@pytest.fixture(scope="module")
def cued(tiny):
    return train(to_dataset(visits(100) + visits(100, "groomer")), base=tiny, steps=1, augment=None)


def test_cues_learn_which_wording_sets_a_slot():
    cues = fit_cues(visits(30), [], SCHEMA, 4096).cues
    assert odds(cues, "BOOK US IN ON SATURDAY") > 0 > odds(cues, "Are you open on Saturday?")
    assert odds(cues, "My dog Rex is ill.", "vet-pet") > 0 > odds(cues, "Book us in on Monday.", "vet-pet")


def test_open_values_and_rare_words_leave_no_trace():
    def fitted(pet, aside):
        made = [dialogue(f"d{n}", ("", f"It is {pet}. {aside * (n < 2)}", {"vet-pet": pet})) for n in range(6)]
        copies = [replace(made[0], id=f"copy{n}", sources=("d0",)) for n in range(4)]
        return fit_cues([*made, *copies, *visits(6)], [], SCHEMA, 4096).cues.weights

    assert torch.equal(fitted("Quillfeather", "Marchbanks"), fitted("Sir Tolly", "Ravenscroft"))


def test_a_dialogue_and_its_copies_are_judged_by_cues_that_have_not_seen_it():
    made = visits(20)
    unlabelled = replace(made[0], turns=[replace(turn, state={}) for turn in made[0].turns])
    one, other = (fit_cues([first, *made[1:]], [], SCHEMA, 4096) for first in (made[0], unlabelled))
    copy = replace(made[0], id="copy", sources=(made[0].id,))
    assert one.unseen_chances(copy)[2] == pytest.approx(other.unseen_chances(made[0])[2], abs=0.01)
    assert odds(one.cues, "Book us in on monday.") > odds(other.cues, "Book us in on monday.") + 0.2


def test_turns_that_the_cues_rule_out_are_seldom_drawn():
    [visit] = visits(1)
    likely = [{"vet-pet": 0.5, "vet-day": chance} for chance in (0.001, 0.5, 0.5)]
    plain, guided = (
        [e.weight for e in slot_examples(visit, SCHEMA, Topics("vet", SCHEMA, [visit]), (), 2, given)]
        for given in ((), likely)
    )
    assert guided[1] < plain[1] / 10
    assert guided[:1] + guided[2:] == plain[:1] + plain[2:]


@pytest.mark.parametrize(
    ("count", "given", "has"),
    [(99, {}, False), (100, {}, True), (100, {"cues": False}, False), (5, {"cues": True}, True)],
)
def test_many_dialogues_bring_cues(tiny, count, given, has):
    [adapter] = train(to_dataset(visits(count)), base=tiny, steps=0, prompts=given).adapters
    assert (adapter.cues is not None, adapter.model.layout.options.cues) == (has, has)


def test_cues_stay_within_the_budget_or_are_left_out(tiny):
    rows = to_dataset(visits(100))
    prompts = train(rows, base=tiny, steps=0, prompts={"cues": False}).adapters[0].numbers
    assert (
        train(rows, base=tiny, steps=0, prompts={"max_numbers": prompts + 5001}).adapters[0].numbers == prompts + 5000
    )
    assert train(rows, base=tiny, steps=0, prompts={"max_numbers": prompts + 100}).adapters[0].cues is None
    with pytest.raises(FewturnError, match=f"no room for word cues. Give at least {prompts + 2048}"):
        train(rows, base=tiny, steps=0, prompts={"max_numbers": prompts + 100, "cues": True})
    with pytest.raises(FewturnError, match="learnt from dialogues"):
        train(None, schema=SCHEMA, base=tiny, steps=0, prompts={"cues": True})


def test_cues_can_be_added_to_trained_prompts_and_learn_from_drills_too(tiny):
    rows = to_dataset(visits(100))
    start = train(rows, base=tiny, steps=1, prompts={"cues": False})
    drilled, plain = (train(rows, init=start, steps=0, drills=drills).adapters[0] for drills in (True, False))
    assert torch.equal(drilled.model.bank, start.adapters[0].model.bank)
    with_drills, without = (odds(a.cues, "Forget about the day.") - odds(a.cues, "Thanks.") for a in (drilled, plain))
    assert with_drills > without + 0.5


def test_a_few_further_dialogues_are_not_held_to_the_earlier_cues(cued):
    assert train(to_dataset(visits(3)), init=cued, steps=1).adapters[0].cues is None


@pytest.mark.parametrize(
    ("cue", "sure", "asked", "taken"),
    [(-6, 0.99, False, False), (-4, 0.7, True, False), (-4, 0.99, True, True), (2, 0.3, True, True)],
)
def test_cues_spare_a_query_or_tip_its_answer(cued, monkeypatch, cue, sure, asked, taken):
    [adapter], queries = cued.adapters, []

    def answer(some, threshold):
        queries.extend(some)
        return [Answer("", 0) if is_topic(q.slot) else Answer("monday" * (1 - sure < threshold), sure) for q in some]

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
            Answer("Monday", chance)
            if 1 - chance < threshold
            else Answer("", 0 if is_topic(query.slot) else 1 - chance)
            for query, chance in zip(some, changing, strict=True)
        ]

    monkeypatch.setattr(cued.adapters[0].model, "answer", answer)
    monkeypatch.setattr(Cues, "odds", lambda self, points: [dict.fromkeys(self.slots, -3)])
    assert cued.start().update(user, system=system) == state


@pytest.mark.parametrize(("terse", "shown"), [(0, 5), (1, 5), (4, 11), (40, 24)])
def test_the_topic_is_read_from_before_terse_replies(cued, monkeypatch, terse, shown):
    [adapter], queries = cued.adapters, []
    monkeypatch.setattr(adapter.model, "answer", lambda some, _: [queries.append(q) or Answer("", 1) for q in some])
    monkeypatch.setattr(Cues, "odds", lambda self, points: [dict.fromkeys(self.slots, 0)])
    turns = [Turn("Yes?", "My dog is ill.")] * 5 + [Turn("When?", "Monday")] * terse + [Turn("Who?", "It is Otto.")]
    adapter.changes([(turns, len(turns) - 1)])
    assert {len(query.window) for query in queries} == {shown}


def test_cues_are_saved_by_slot_and_peft_still_opens_the_adapter(cued, tiny_t5, tmp_path):
    cued.save_pretrained(tmp_path / "out")
    [loaded], points = Tracker.from_pretrained(tmp_path / "out").adapters, [(visits(1)[0].turns, 2)]
    [found] = loaded.cues.odds(points)
    assert [found] == cued.adapters[0].cues.odds(points)
    assert {slot for slot in found if found[slot] > 0} == {"vet-day", "groomer-day"}
    assert f"{loaded.numbers:,} numbers" in (tmp_path / "out/README.md").read_text(encoding="utf-8")
    stock = PeftModel.from_pretrained(AutoModelForSeq2SeqLM.from_pretrained(tiny_t5), tmp_path / "out")
    assert torch.equal(stock.prompt_encoder["default"].embedding.weight, loaded.model.bank)


@pytest.mark.parametrize("damage", [None, torch.zeros(8, 3), torch.zeros(0, 4), torch.full((8, 4), torch.nan)])
def test_damaged_cues_are_refused(cued, tmp_path, damage):
    cued.save_pretrained(tmp_path / "out")
    file = tmp_path / "out/adapter_model.safetensors"
    tensors = load_file(shutil.copy(file, tmp_path / "whole")) | {"cues": damage}
    save_file({name: tensor for name, tensor in tensors.items() if tensor is not None}, file)
    with pytest.raises(FewturnError, match="damaged"):
        Tracker.from_pretrained(tmp_path / "out")
