from dataclasses import replace
from random import Random

import pytest
import torch
from builders import dialogue
from datasets import DatasetDict

from fewturn import FewturnError, Schema, train
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.digests import masked_digest
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.tracker.generative.examples import slot_examples
from fewturn.tracker.generative.layout import SEGMENTS, PromptOptions, plan
from fewturn.tracker.generative.queries import Query, window
from fewturn.tracker.generative.topics import Topics


def prompt_embeddings(tracker):
    return tracker.adapters[0].model.prompt_embeddings


def test_training_moves_the_prompts_and_no_backbone_weight(shots, tiny):
    before = {name: weight.clone() for name, weight in tiny.model.state_dict().items()}
    trained = train(shots, base=tiny, steps=3)
    assert not torch.equal(prompt_embeddings(trained), prompt_embeddings(train(shots, base=tiny, steps=0)))
    assert all(torch.equal(weight, before[name]) for name, weight in tiny.model.state_dict().items())
    assert all(weight.grad is None for weight in tiny.model.parameters())


def test_training_lowers_the_loss_on_the_real_model(shots, flan):
    source = next(iter_dialogues(shots))

    def loss(steps):
        adapter = train(shots.take(1), base=flan, steps=steps, augment="none", batch_size=4).adapters[0]
        examples = list(slot_examples(source, adapter.schema, Topics("bikeshop", adapter.schema, [source]), (), 2))[:12]
        return adapter.model.loss([e.query for e in examples], [e.answer for e in examples])

    assert loss(12) < 0.8 * loss(0)


def test_one_seed_gives_one_adapter(shots, tiny):
    first, again, other = (prompt_embeddings(train(shots, base=tiny, steps=2, seed=seed)) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


@pytest.mark.parametrize(
    "switch",
    [{"task_tokens": 0}, {"word_mapping": False}, {"segments": False}, {"prefix": True}, {"reiteration": True}],
)
def test_each_part_of_the_prompt_can_be_switched(shots, tiny, switch):
    usual, switched = (
        train(shots, base=tiny, steps=1, augment=None, prompts=p).adapters[0].model for p in (None, switch)
    )
    query = Query("bikeshop-day", window(next(iter_dialogues(shots)).turns, 1, 3))
    assert switched.layout.slots != usual.layout.slots
    assert switched.loss([query], ["Tuesday"]) != usual.loss([query], ["Tuesday"])
    assert len(switched.answer([query], 0.5)) == 1


def test_task_prompts_are_shared_by_domain_slot_and_type(tiny):
    declared = Schema.from_dict({"a": {"day": {"type": "day"}, "end": {"type": "day"}}, "b": {"day": {"type": "open"}}})
    layout, _ = plan(infer_schema([], declared), {}, PromptOptions(), tiny, Random(0))

    def shared(one, other):
        return {SEGMENTS[part] for _, part in set(layout.slots[one].before) & set(layout.slots[other].before)}

    assert (shared("a-day", "a-end"), shared("a-day", "b-day"), shared("a-end", "b-day")) == (
        {"domain", "type"},
        {"slot"},
        set(),
    )


def test_a_large_schema_stays_within_the_budget(flan):
    words = [word for word in sorted(flan.tokenizer.get_vocab()) if word[1:].isalpha()][-600:]
    slots = {f"slot{i}": {"questions": " ".join(words[3 * i : 3 * i + 3])} for i in range(200)}
    layout, rows = plan(infer_schema([], Schema.from_dict({"big": slots})), {}, PromptOptions(), flan, Random(0))
    assert rows.numel() == 271_360
    assert len({tuple(prompt.before) for prompt in layout.slots.values()}) == 200
    assert any(token < len(flan.vocabulary) for prompt in layout.slots.values() for token, _ in prompt.after)


def test_targets_cover_changes_withdrawals_dontcare_yes_no_and_references():
    source = dialogue(
        "d",
        ("", "The Lark Inn, with wifi.", {"x-place": "lark inn", "x-wifi": "True"}),
        ("Full.", "Otter Lodge then, any day.", {"x-place": "otter lodge", "x-wifi": "True", "x-day": "dontcare"}),
        ("Done.", "Forget the wifi.", {"x-place": "otter lodge", "x-day": "dontcare"}),
        ("Fine.", "A cab from there.", {"x-place": "otter lodge", "x-day": "dontcare", "x-from": "otter lodge"}),
    )
    schema = infer_schema([source])
    answers = [
        (e.query.slot, e.answer)
        for e in slot_examples(source, schema, Topics("x", schema, [source]), (), 2)
        if e.answer
    ]
    assert answers == [
        ("x-place", "Lark Inn"),
        ("x-wifi", "yes"),
        ("x-place", "Otter Lodge"),
        ("x-day", "any"),
        ("x-wifi", "removed"),
        ("x-from", "same"),
        ("x-from", "Otter Lodge"),
    ]


def test_of_several_splits_train_is_used_and_test_is_not(shots, held_out, tiny):
    record = train(DatasetDict(train=shots, test=held_out), base=tiny, steps=0).adapters[0].training
    assert record.digests == sorted(map(masked_digest, iter_dialogues(shots)))


def test_several_domains_share_one_adapter_unless_one_is_named(tiny):
    rows = to_dataset([dialogue("d", ("", "Tea, and a cab to Leeds", {"cafe-drink": "tea", "cab-to": "leeds"}))])
    assert train(rows, base=tiny, steps=1).domains == ("cafe", "cab")
    assert train(rows, "cab", base=tiny, steps=1).domains == ("cab",)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"domain": "bikes"}, "Did you mean 'bikeshop'"),
        ({"augment": "valeus"}, "Did you mean 'values'"),
        ({"prompts": {"segment": False}}, "Did you mean 'segments'"),
        ({"prompts": {"window": 0}}, "window"),
        ({"schema": {"clinic": {"day": {}}}}, "same domain name"),
        ({"steps": -1}, "0 or more"),
    ],
)
def test_bad_settings_are_explained(shots, tiny, settings, message):
    with pytest.raises(FewturnError, match=message):
        train(shots, base=tiny, **{"steps": 1} | settings)


def test_rows_that_cannot_teach_a_tracker_are_refused(shots):
    for rows, message in (
        (to_comprehension(shots), "fewturn reader train"),
        (to_dataset([dialogue("d", ("", "Hi", None))]), "turn 1 has no state"),
        (to_dataset([dialogue("d", ("", "Hi", {}))]), "nothing to learn"),
        (to_dataset([replace(dialogue("d", ("", "Tea", {"cafe-drink": "tea"})), domains=("caff",))]), "lists it"),
    ):
        with pytest.raises(FewturnError, match=message):
            train(rows)


@pytest.mark.parametrize(
    ("count", "given", "threshold"), [(999, {}, 0.6), (1000, {}, 0.45), (1000, {"threshold": 0.6}, 0.6)]
)
def test_the_default_threshold_falls_with_many_dialogues(tiny, count, given, threshold):
    rows = to_dataset(dialogue(f"d{n}", ("", f"For {n}.", {"cafe-people": str(n)})) for n in range(count))
    assert train(rows, base=tiny, steps=0, prompts=given).adapters[0].model.layout.options.threshold == threshold
