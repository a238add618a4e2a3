import pytest
import torch
from builders import dialogue

from fewturn import FewturnError, Tracker, cross_validate, evaluate, train
from fewturn.dialogues.rows import to_dataset


def rows_of(tracker):
    model = tracker.adapters[0].model
    return dict(zip(model.layout.rows, model.prompt_embeddings, strict=True))


def one(slots, text="Monday, with a bell, in Ely."):
    return to_dataset([dialogue("new", ("", text, slots))])


def test_a_new_domain_starts_from_the_rows_that_it_shares(saved):
    source, clinic = Tracker.from_pretrained(saved), one({"clinic-day": "Monday"})
    started, fresh = (train(clinic, init=init, base=source.base, steps=0) for init in (saved, None))
    before, after, plain = rows_of(source), rows_of(started), rows_of(fresh)
    shared = before.keys() & after.keys()
    assert {"segment user", "slot day 0", "type day 0", "word start"} <= shared
    assert all(torch.equal(after[name], before[name] if name in shared else plain[name]) for name in after)
    assert not torch.equal(after["segment user"], plain["segment user"])
    assert list(started.schema) == ["clinic-day"]


def test_going_on_keeps_the_slots_adds_new_ones_and_leaves_the_first_adapter_alone(saved):
    source = Tracker.from_pretrained(saved)
    before = source.adapters[0].model.prompt_embeddings.clone()
    more = train(one({"BikeShop-Day": "Monday", "BikeShop-town": "Ely"}), init=source, steps=2)
    assert list(more.schema) == [*source.schema, "bikeshop-town"]
    assert all(more.schema[name] == slot for name, slot in source.schema.items())
    assert more.adapters[0].typed == source.adapters[0].typed
    assert more.base is source.base
    assert torch.equal(source.adapters[0].model.prompt_embeddings, before)


def test_a_declared_schema_and_options_lie_over_the_inherited_ones(shots, tiny):
    source = train(shots, base=tiny, steps=0, prompts={"window": 4, "segments": False})
    schema = {"BikeShop": {"Day": {"description": "day of the visit"}}}
    more = train(one({"bikeshop-day": "Monday"}), init=source, schema=schema, steps=0, prompts={"window": 3})
    assert len(more.schema) == len(source.schema)
    assert (more.schema["BikeShop-Day"].description, more.schema["BikeShop-Day"].type) == ("day of the visit", "day")
    options = more.adapters[0].model.layout.options
    assert (options.window, options.segments) == (3, False)


def test_the_dialogues_behind_the_first_adapter_are_never_scored(saved, shots, tmp_path):
    train(one({"bikeshop-day": "Monday"}), init=saved, steps=0).save_pretrained(tmp_path / "more")
    with pytest.raises(FewturnError, match="overlap"):
        evaluate(Tracker.from_pretrained(tmp_path / "more"), shots)
    with pytest.raises(FewturnError, match="overlap"):
        cross_validate(shots, 2, init=saved, steps=1)
    assert "an adapter for bikeshop, trained on 5 dialogues" in (tmp_path / "more/README.md").read_text()


def test_another_base_and_several_adapters_are_refused(saved, shots, flan):
    source = Tracker.from_pretrained(saved)
    for init in (saved, source):
        with pytest.raises(FewturnError, match="Load it on its own base"):
            train(shots, init=init, base=flan)
    both = Tracker([*source.adapters, *train(one({"clinic-day": "Monday"}), init=source, steps=0).adapters])
    with pytest.raises(FewturnError, match="Start from one"):
        train(shots, init=both)


def test_the_command_does_not_write_over_the_adapter_that_it_starts_from(saved, example, cli, tmp_path):
    words = ("train", example / "train.jsonl", "--init", saved, "--steps", 1, "-o")
    assert "is an input" in cli(*words, saved).err
    assert cli(*words, tmp_path / "more").status == 0
    assert Tracker.from_pretrained(tmp_path / "more").adapters[0].training.origins[0].domains == ["bikeshop"]


def test_a_schema_alone_trains_on_drills(example, tiny):
    trained, untrained = (train(None, schema=example / "schema.yaml", base=tiny, steps=n) for n in (2, 0))
    assert trained.adapters[0].training.dialogues == 0
    assert not torch.equal(rows_of(trained)["segment user"], rows_of(untrained)["segment user"])
    with pytest.raises(FewturnError, match="a schema must say"):
        train(None, base=tiny)
    with pytest.raises(FewturnError, match="nothing to learn"):
        train(None, schema=example / "schema.yaml", base=tiny, drills=False)
