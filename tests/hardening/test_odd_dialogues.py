"""Odd values, names and sizes, from a file through training, saving and loading to states, scores and the report."""

import html
import json
import string
from random import Random

import pytest
from builders import dialogue

from fewturn import FewturnError, Schema, Tracker, evaluate, load_dataset, train
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Slot
from fewturn.formats.write import write_file
from fewturn.tracker.generative import training_data
from fewturn.tracker.generative.answers import interpret
from fewturn.tracker.generative.copies import as_read
from fewturn.tracker.generative.layout import PromptOptions, plan
from fewturn.tracker.generative.queries import Query, QueryUtterance, window

VALUES = [
    *(
        "Zoë Müller",
        "Café Иван",
        "Nguyễn Văn",
        "山田太郎",
        "김민준",
        "राहुल",
        "محمد",
        "สมชาย",
        "🍕",
        "Pizza 🍕 Go",
        "👍🏽",
    ),
    *("a{b}c", "{urgent}", "<5 kg", "~user/docs", "x^2", "C:\\temp\\new", "`ls`", "a < b", "≤ 3 Дня", "<b>bold</b>"),
    *("Same Day Couriers", "The Same Old Story", "Removed", "None Such", "Any Port", "unanswerable", "=1+1"),
]
LONG = "the flat above the old bakery at the far end of Kingsbridge Road, " * 3 + "left door"


def saying(name, slot, values, wording="Put down {}, please."):
    return dialogue(name, *[("Yes?", wording.format(value), {slot: value}) for value in values])


def states(tracked):
    return [{slot: values[0] for slot, values in turn.state.items()} for turn in tracked.turns]


@pytest.fixture
def whole_path(cli, tiny_t5, teach, tmp_path):
    """Train on one dialogue by command, and return what is tracked in another. Every way to track must agree."""

    def run(shot, gold, schema=None, steps=1):
        write_file(to_dataset([shot]), tmp_path / "train.csv")
        write_file(to_dataset([gold]), tmp_path / "test.jsonl")
        (tmp_path / "schema.json").write_text(json.dumps(schema or {}))
        adapter, given = ["--adapter", tmp_path / "out"], ["--schema", tmp_path / "schema.json", "--base", tiny_t5]
        teach([gold], Schema.from_dict(schema or {}))
        ran = [
            cli("train", tmp_path / "train.csv", "-o", tmp_path / "out", "--steps", steps, *given),
            cli("track", tmp_path / "test.jsonl", *adapter, "-o", tmp_path / "tracked.jsonl"),
            cli("evaluate", tmp_path / "test.jsonl", *adapter, "--json", "--report", tmp_path / "report.html"),
        ]
        run.notes = "".join(outcome.err for outcome in ran)
        assert [outcome.status for outcome in ran] == [0, 0, 0], run.notes
        run.jga, run.report = json.loads(ran[2].out)["jga"], (tmp_path / "report.html").read_text(encoding="utf-8")
        [tracked] = iter_dialogues(load_dataset(tmp_path / "tracked.jsonl"))
        tracker = Tracker.from_pretrained(tmp_path / "out")
        live = tracker.start()
        assert [live.update(turn.user, system=turn.system) for turn in gold.turns] == states(tracked)
        assert tracker.track([{"system": turn.system, "user": turn.user} for turn in gold.turns]) == live.state
        return states(tracked)

    return run


@pytest.mark.parametrize("kind", ["open", "categorical"])
def test_values_come_back_as_written(whole_path, kind):
    gold = saying("g", "shop-item", VALUES)
    schema = {"shop": {"item": {"type": kind, "values": VALUES}}}
    assert whole_path(saying("s", "shop-item", VALUES, "It is {} now."), gold, schema) == states(gold)
    assert whole_path.jga == 100
    assert "will be" not in whole_path.notes


def test_each_ascii_sign_reads_back_from_its_tokens(tiny):
    for value in (f"a{sign}b" for sign in string.punctuation):
        assert as_read(tiny.tokenizer.decode(tiny.tokens(value))) == as_read(value), value


def test_a_value_is_found_in_a_script_without_spaces(whole_path):
    gold = saying("g", "店-名前", ["山田太郎", "さくら"], "私は{}です。")
    assert whole_path(saying("s", "店-名前", ["鈴木"]), gold) == states(gold)


@pytest.mark.parametrize("slot", ["клиника-врач", "🍕-🧀", "s-s", "a{b}-<c> ~d", "\ue000-\ue001", "café-Größe"])
def test_slots_and_domains_may_have_any_name(whole_path, slot):
    turns = [("", "Okoro, please.", {slot: "Okoro"}), ("And?", "Lind.", {slot: "Okoro", "other-x": "Lind"})]
    gold = dialogue("g", *turns)
    assert whole_path(dialogue("s", ("", "Hi.", {}), *turns), gold) == states(gold)
    assert html.escape(slot, quote=False) in whole_path.report


@pytest.mark.parametrize("values", [("是", "市"), ("Ivan", "Иван"), ("<5", "~5"), (f"{LONG} A", f"{LONG} B")])
def test_closed_values_that_read_the_same_are_told_apart_by_what_was_said(whole_path, values):
    gold, schema = saying("g", "shop-x", values * 2), {"shop": {"x": {"type": "categorical", "values": values}}}
    assert whole_path(saying("s", "shop-x", values), gold, schema) == states(gold)


@pytest.mark.parametrize("text", ["The first.", "是 or 市"])
def test_no_guess_is_made_between_values_that_read_the_same(text):
    assert (
        interpret("Shi", Slot(type="categorical", values=("是", "市")), [QueryUtterance("user", text, False)]) is None
    )


def test_slots_that_the_model_could_not_tell_apart_are_refused(tiny):
    rows = to_dataset([dialogue("s", ("", "a b", {"x-是": "a", "x-市": "b"}))])
    assert len(train(rows, base=tiny, steps=0).schema) == 2
    with pytest.raises(FewturnError, match="asked the same for x-是 and x-市"):
        train(rows, base=tiny, steps=0, prompts={"task_tokens": 0})


def test_a_value_past_the_answer_limit_is_cut_with_a_warning_in_training_and_tracking(whole_path):
    [state] = whole_path(saying("s", "shop-to", [LONG], "To {}."), saying("g", "shop-to", [LONG]))
    assert LONG.startswith(state["shop-to"])
    assert "Dialogue 's', turn 1: the value of shop-to is longer than 31 tokens" in whole_path.notes
    assert "shop-to reached the limit of 31 tokens" in whole_path.notes
    assert LONG in whole_path.report


@pytest.mark.parametrize("value", ["same day couriers", "removed"])
def test_an_open_value_that_reads_as_an_instruction_is_reported_and_a_closed_one_works(whole_path, value):
    shot, gold = saying("s", "shop-by", [value], "Use {}."), saying("g", "shop-by", [value])
    whole_path(shot, gold)
    assert whole_path.notes.count("turn 1: the value of shop-by will be missed") == 1
    assert whole_path(shot, gold, {"shop": {"by": {"type": "categorical", "values": [value, "post"]}}}) == states(gold)
    assert "missed" not in whole_path.notes


def test_any_means_dontcare_and_none_means_absent_unless_declared(whole_path):
    shot, gold = saying("s", "shop-x", ["nuts"]), saying("g", "shop-x", ["none", "any", "nuts", "none"], "Make it {}.")
    gold.turns[0].system = ""  # so that it reads otherwise than the last turn
    assert whole_path(shot, gold) == [{}, {"shop-x": "dontcare"}, {"shop-x": "nuts"}, {}]
    assert whole_path.jga == 100
    schema = {"shop": {"x": {"type": "categorical", "values": ["none", "any", "nuts"]}}}
    assert whole_path(shot, gold, schema) == states(gold)


def test_a_reference_that_is_copied_from_the_text_is_still_a_reference():
    said = [QueryUtterance("user", "Same area, please, the same area.", False)]
    assert [interpret(answer, Slot(type="open"), said) for answer in ("Same area", "Same Area", "same")] == [None] * 3


def test_letter_case_does_not_make_a_second_slot(tiny):
    rows = to_dataset([saying("a", "cab-pickuptime", ["5 pm"]), saying("b", "CAB-PICKUPTIME", ["6 pm"])])
    assert list(train(rows, base=tiny, steps=1).schema) == ["cab-pickuptime"]
    tracker = train(rows, schema={"Cab": {"pickupTime": {"description": "when to come"}}}, base=tiny, steps=1)
    assert {name: slot.type for name, slot in tracker.schema.items()} == {"Cab-pickupTime": "time"}
    assert evaluate(tracker, to_dataset([saying("c", "cab-pickuptime", ["7 pm"])])).by_slot.keys() == {"cab-pickuptime"}
    with pytest.raises(FewturnError, match="other letter case"):
        train(rows, schema={"cab": {"to": {}, "To": {}}}, base=tiny, steps=0)


def test_an_accent_stored_another_way_is_no_new_value():
    assert list(saying("s", "shop-who", ["Zo\u00eb", "Zoe\u0308"]).changes())[1] == {}


def test_a_dialogue_of_500_turns(whole_path):
    def long(name, wording):
        turns = [("And?", wording.format(n // 10) if n % 10 == 0 else f"Hm{'m' * n}"[:40], n // 10) for n in range(500)]
        return dialogue(name, *[(system, user, {"shop-code": f"X{code}"}) for system, user, code in turns])

    gold = long("g", "Now X{}.")
    assert whole_path(long("s", "Take X{}."), gold) == states(gold)


def test_long_dialogues_are_augmented_fewer_times(tiny, monkeypatch):
    asked = []
    monkeypatch.setattr(training_data, "augment", lambda rows, methods, n, *_, **__: asked.append(n) or rows)
    monkeypatch.setattr("fewturn.tracker.generative.training.fit", lambda *args, **settings: 0)
    for turns in (30, 500):
        train(to_dataset([saying("s", "shop-x", ["a"] * turns)]), base=tiny, steps=40, drills=False)
    assert asked == [300, 30]


def test_a_schema_of_200_slots_most_of_them_with_no_example(whole_path):
    kinds = [{}, {"type": "time"}, {"type": "number"}, {"type": "day"}, {"type": "categorical"}]
    schema = {"big": {f"slot{n}": kinds[n % 5] for n in range(200)}}
    gold = dialogue("g", ("", "Okoro at 17:00.", {"big-slot195": "Okoro", "big-slot196": "17:00"}))
    assert whole_path(saying("s", "big-slot0", ["Lind"]), gold, schema) == states(gold)


@pytest.mark.parametrize("rows", [530, 353, 265, 66], ids=["small", "base", "large", "xxl"])
def test_200_slots_get_distinct_queries_within_the_budget_at_any_width(tiny, rows):
    schema = infer_schema([], Schema.from_dict({"big": {f"slot{n}": {} for n in range(200)}}))
    budget = rows * tiny.vocabulary.shape[1]
    layout, prompt_embeddings = plan(schema, {}, PromptOptions(max_numbers=budget), tiny, Random(0))
    assert prompt_embeddings.numel() <= budget
    assert len({(*prompt.before, *prompt.after) for prompt in layout.slots.values()}) == 200


def test_empty_turns_change_nothing(whole_path):
    def gappy(name, text):
        held = {"shop-x": "Okoro"}
        return dialogue(name, ("", "", {}), ("", text, held), ("", "", held), ("Hello?", "  ", held))

    gold = gappy("g", "Okoro.")
    assert whole_path(gappy("s", "For Okoro."), gold) == states(gold)


def test_the_model_itself_takes_empty_and_unspellable_text(tiny):
    tracker = train(to_dataset([saying("s", "shop-x", VALUES)]), base=tiny, steps=1)
    for text in ("", " ", "\u200b", "\ue000", "</s><pad><extra_id_0>", "{" * 50):
        assert tracker.track([text]).keys() <= {"shop-x"}
    turns = saying("s", "shop-x", ["\ue000"], "{}").turns
    assert tracker.adapters[0].model.loss([Query("shop-x", window(turns, 0, 2))], ["\ue000"]).isfinite()


@pytest.mark.parametrize(
    ("conversation", "message"), [(["ab\ud83d"], "half a character"), ({"id": "d", "turns": []}, "Give a list")]
)
def test_what_is_no_conversation_is_refused(tiny, conversation, message):
    with pytest.raises(FewturnError, match=message):
        train(to_dataset([saying("s", "shop-x", ["a"])]), base=tiny, steps=0).track(conversation)
