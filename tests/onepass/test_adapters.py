import json
from dataclasses import replace

import numpy as np
import pytest

import fewturn
from fewturn import FewturnError, Tracker, evaluate, load_dataset, train
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.tracker.loading import DEFAULT_BASE


def vectors(tracker):
    return dict(zip(*tracker.adapters[0].prompts, strict=True))


def test_the_default_recipe_learns_the_bundled_example(shots, example):
    held_out = load_dataset(example / "test.jsonl")
    before = evaluate(Tracker.from_schema(example / "schema.yaml"), held_out)
    tracker = train(shots)
    after = evaluate(tracker, held_out)
    assert (tracker.base.name, tracker.adapters[0].method) == (DEFAULT_BASE, "onepass")
    assert before.jga > 50
    assert after.jga > max(70, before.jga - 5)


def test_zero_steps_give_the_tracker_of_the_schema(shots, example, small):
    said = ["The gears on my cargo bike slip.", "When can you come?", "Friday at 11 am"]
    untrained = train(shots, base=small, steps=0).track(said)
    assert untrained["bikeshop-day"] == "friday"
    assert untrained == Tracker.from_schema(example / "schema.yaml", base=small).track(said)
    assert untrained == train(None, schema=example / "schema.yaml", base=small).track(said)


def test_an_adapter_is_saved_and_loaded_whole_without_customers_words(shots, base, tmp_path):
    tracker = train(shots, base=base, steps=2)
    tracker.save_pretrained(tmp_path / "a")
    loaded = Tracker.from_pretrained(tmp_path / "a")
    assert loaded.base is base and loaded.schema.to_dict() == tracker.schema.to_dict()
    assert any(vector.any() for vector in vectors(loaded).values())
    np.testing.assert_equal(vectors(loaded), vectors(tracker))
    assert json.loads((tmp_path / "a" / "fewturn.json").read_bytes())["format"] == 2
    assert not any(b"Raman" in file.read_bytes() for file in (tmp_path / "a").iterdir())


def test_one_seed_gives_one_adapter(shots, base):
    first, again, other = (vectors(train(shots, base=base, steps=2, seed=seed)) for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert any((first[name] != other[name]).any() for name in first)


def test_an_adapter_loads_on_no_other_base(shots, base, tiny_t5, tmp_path):
    train(shots, base=base, steps=0).save_pretrained(tmp_path / "a")
    for other in (tiny_t5, "fewturn/small"):
        with pytest.raises(FewturnError, match="was trained on"):
            Tracker.from_pretrained(tmp_path / "a", base=other)


def test_both_methods_load_together_with_each_base_once(shots, base, tiny_t5, tmp_path):
    for name, on in (("a", base), ("b", tiny_t5), ("c", base), ("d", tiny_t5)):
        train(None, schema={name: {"day": {"type": "day"}}}, base=on, steps=0).save_pretrained(tmp_path / name)
    tracker = Tracker.from_pretrained([tmp_path / name for name in "abcd"])
    a, b, c, d = tracker.adapters
    assert (a.method, b.method) == ("onepass", "generative")
    assert a.base is c.base and b.base is d.base
    assert tracker.start().update("Monday") == tracker.track(["Monday"])


def test_a_generative_option_implies_a_plain_t5(shots, base, tiny_t5, monkeypatch):
    monkeypatch.setattr(fewturn.tracker.loading, "GENERATIVE_BASE", tiny_t5)
    assert train(shots, prompts={"segments": False}, steps=0).adapters[0].method == "generative"
    with pytest.raises(FewturnError, match="segments belongs to the generative method"):
        train(shots, base=base, prompts={"segments": False})


@pytest.mark.parametrize("slots", [1, 40, 500])
def test_any_schema_stays_within_the_stored_numbers(small, slots):
    schema = {"form": {f"field_{n}": {"type": "categorical", "values": ["red", "green"]} for n in range(slots)}}
    assert 0 < train(None, schema=schema, base=small).adapters[0].numbers <= 271_360


def test_a_schema_too_large_for_one_adapter_is_refused(shots, base):
    with pytest.raises(FewturnError, match="6 slots need 96 numbers"):
        train(shots, base=base, prompts={"max_numbers": 90})


def test_adding_a_slot_leaves_the_prompts_of_the_others(shots, base):
    earlier = train(shots, base=base, steps=2)
    turn = Turn("Which colour is it?", "It's green.", {"bikeshop-colour": ("green",)})
    grown = train(to_dataset([Dialogue("new", ("bikeshop",), [turn])]), init=earlier, steps=2)
    assert set(grown.schema) == {*earlier.schema, "bikeshop-colour"}
    np.testing.assert_equal({name: vectors(grown)[name] for name in vectors(earlier)}, vectors(earlier))
    assert vectors(grown)["bikeshop-colour/layer/0"].any()


def test_a_new_domain_starts_from_the_slots_of_the_same_name(shots, base):
    earlier = train(shots, base=base, steps=2)
    old = next(name for name, vector in vectors(earlier).items() if vector.any() and name.endswith("/layer/0"))
    slot = old.removeprefix("bikeshop-").removesuffix("/layer/0")
    new = vectors(train(None, schema={"garage": {slot: {}, "plate": {}}}, init=earlier))
    np.testing.assert_equal(new[f"garage-{slot}/layer/0"], vectors(earlier)[old])
    assert not new["garage-plate/layer/0"].any()


@pytest.mark.parametrize(
    ("said", "choices"),
    [
        ({"a gig": "Music", "a concert": "Music", "sport": "Sport", "some sport": "Sport"}, ("Music", "Sport")),
        ({"music": "Music", "live music": "Music", "the derby": "Sport"}, ()),
    ],
)
def test_a_slot_gets_choices_only_if_a_recurring_label_is_implied(base, said, choices):
    rows = [
        Dialogue(text, ("event",), [Turn("", f"I want to see {text}.", {"event-kind": (label,)})])
        for text, label in (said | {"Opera": "Opera"}).items()
    ]
    assert train(to_dataset(rows), base=base, steps=0).schema["event-kind"].values == choices


def test_a_long_dialogue_is_learnt_to_its_end(shots, base):
    [short] = iter_dialogues(shots.take(1))
    turns = [*[Turn("Hold on.", "Fine.", {})] * 90, *short.turns]
    tracker = train(to_dataset([replace(short, turns=turns)]), base=base, steps=2, augment=None)
    assert vectors(tracker)["bikeshop-customer/layer/0"].any()


def test_commands_track_and_score_from_a_schema_alone(cli, example, tmp_path):
    common = [example / "test.jsonl", "--schema", example / "schema.yaml", "--base", "fewturn/small"]
    assert cli("track", *common, "-o", tmp_path / "out.jsonl").status == 0
    scored = json.loads(cli("evaluate", *common, "--json").out)
    assert scored["jga"] == fewturn.score(load_dataset(common[0]), load_dataset(tmp_path / "out.jsonl")).jga
    assert scored["jga"] > scored["empty_jga"]
    assert "has no effect with --schema" in cli("evaluate", *common, "--steps", 3).err
    assert "either --adapter" in cli("track", *common, "--adapter", "hotel", "-o", tmp_path / "x.jsonl").err


def test_a_plain_t5_cannot_track_from_a_schema_alone(example, tiny_t5):
    with pytest.raises(FewturnError, match="plain T5"):
        Tracker.from_schema(example / "schema.yaml", base=tiny_t5)
