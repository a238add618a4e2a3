import pytest
from builders import dialogue
from datasets import DatasetDict, concatenate_datasets

from fewturn import FewturnError, Schema, sample_shots
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.splits import pick_split

DECLARED = Schema.from_dict(
    {"cafe": {"size": {"type": "categorical", "values": ["small", "large"]}}, "cab": {"to": None}}
)


def orders(count=30, facts=None):
    made = [
        dialogue(f"d{i}", ("", f"Tea {i}", {"cafe-drink": f"tea {i}"} | ({"cab-to": "home"} if i % 2 else {})))
        for i in range(count)
    ]
    return to_dataset(made, facts or Metadata(DECLARED))


def test_types_are_inferred_but_no_value_enters_the_schema():
    state = {
        "x-at": "9:15",
        "x-n": "two",
        "x-day": "Monday",
        "x-who": "Ada Quill",
        "x-wifi": "yes",
        "x-any": "dontcare",
    }
    schema = infer_schema([dialogue("d", ("", "Hello", state))])
    assert [slot.type for slot in schema.values()] == ["time", "number", "day", "open", "categorical", "open"]
    assert all(slot.description and slot.questions for slot in schema.values())
    assert schema["x-wifi"].values == ("yes", "no")
    assert "quill" not in str(schema.to_dict()).lower()


def test_declared_fields_win_and_unfilled_slots_stay():
    declared = Schema.from_dict({"x": {"code": {"type": "Open", "questions": "Which code?"}, "spare": {}}})
    schema = infer_schema([dialogue("d", ("", "42", {"x-code": "42"}))], declared)
    assert (schema["x-code"].type, schema["x-code"].questions) == ("open", ("Which code?",))
    assert list(schema) == ["x-code", "x-spare"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"x": {"a": {"typ": "day"}}}, "x-a has a bad field 'typ'"),
        ({"x": {"a": {"type": "colour"}}}, "'categorical'"),
        ({"x-a": {"type": "day"}}, "hyphen"),
        ({"x": {"a": {"before": "b"}}}, "names 'b'"),
        (["x"], "expected domains"),
    ],
)
def test_a_bad_schema_is_explained(content, message):
    with pytest.raises(FewturnError, match=message):
        Schema.from_dict(content)


def test_the_declared_schema_travels_through_dataset_operations():
    rows = orders()
    for derived in (
        rows.select([1]),
        rows.filter(lambda row: True),
        rows.shuffle(0),
        concatenate_datasets([rows, orders(2, Metadata())]),
    ):
        assert about(derived).schema == DECLARED


def test_a_schema_never_comes_from_a_domain_name():
    assert not about(to_dataset([dialogue("d", ("", "North", {"restaurant-area": "north"}))])).schema


def test_shots_are_seeded_and_nest():
    def ids(rows, n, seed):
        return list(sample_shots(rows, "cab", n, seed)["id"])

    assert ids(orders(), 3, 0) == ids(orders(), 10, 0)[:3] == ids(orders().shuffle(1), 3, 0)
    assert ids(orders(), 3, 0) != ids(orders(), 3, 1)


def test_shots_carry_one_domain_and_only_their_own_values():
    shots = sample_shots(orders(), "Cab", 4)
    assert [d.turns[0].state for d in iter_dialogues(shots)] == [{"cab-to": ("home",)}] * 4
    assert about(shots).schema == DECLARED.restricted(["cab"])


@pytest.mark.parametrize(
    ("domain", "n", "message"), [("cab", 16, "from 15 dialogues"), ("caf", 1, "Did you mean 'cafe'")]
)
def test_impossible_samples_are_refused(domain, n, message):
    with pytest.raises(FewturnError, match=message):
        sample_shots(orders(), domain, n)


def test_learning_takes_seed_then_train_and_never_test():
    splits = {name: orders(size) for size, name in enumerate(("seed", "train", "test"), 1)}
    assert pick_split(DatasetDict(splits), "learn") is splits["seed"]
    assert pick_split(DatasetDict(splits), "test") is splits["test"]
    del splits["seed"]
    assert pick_split(DatasetDict(splits), "learn") is splits["train"]
    del splits["train"]
    with pytest.raises(FewturnError, match="final scores"):
        pick_split(DatasetDict(splits), "learn")
