import pytest

from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError


def slot(**fields):
    return Schema.from_dict({"x": {"a": fields}})["x-a"]


def inferred(labels, name="a", **fields):
    dialogues = [Dialogue(value, ("x",), [Turn("", value, {f"x-{name}": (value,)})]) for value in labels]
    return infer_schema(dialogues, Schema.from_dict({"x": {name: fields}}))[f"x-{name}"]


@pytest.mark.parametrize("values", ["red, dark blue", ["“red”", "‘dark blue’"], "“red”, “dark blue”", "red; dark blue"])
def test_choices_as_people_type_them(values):
    assert slot(type="categorical", values=values).values == ("red", "dark blue")


def test_one_example_keeps_its_comma():
    assert slot(type="open", values="Cork, Ireland").values == ("Cork, Ireland",)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"type": "date", "min": "someday"}, "'someday', which is no exact date"),
        ({"type": "date", "max": "01/02/2030"}, "no exact date"),
        ({"type": "email", "max": 3}, "needs one of the types"),
        ({"type": "number", "min": "9", "max": "2"}, "min above its max"),
        ({"pattern": "(a"}, "no regular expression"),
        ({"values": ["red"], "synonyms": {"blue": "navy"}}, "synonyms for 'blue'"),
        ({"type": "boolean", "many": "true"}, "cannot be a list"),
        ({"values": ["“red", "or pink”"]}, "curly quotes"),
    ],
)
def test_fields_that_conflict_are_explained(fields, message):
    with pytest.raises(FewturnError, match=message):
        slot(**fields)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("date", ["tomorrow", "4 May", "next week"]),
        ("duration", ["two hours", "45 mins"]),
        ("money", ["£30", "45 quid", "60"]),
        ("email", ["kit@example.org"]),
        ("open", ["April", "May", "June"]),
        ("open", ["4 May", "my birthday"]),
        ("open", ["2d", "3d"]),
        ("open", ["9 pounds", "11 pounds"]),
        ("open", ["1/2", "3/4"]),
        ("open", ["555 0101", "555 0102"]),
    ],
)
def test_a_type_is_inferred_only_from_plain_evidence(kind, values):
    assert inferred(values).type == kind


def test_names_bounds_and_synonyms_tell_the_type():
    assert inferred(["5550101"], name="mobile_number").type == "phone"
    assert [inferred([], max=limit).type for limit in (4, "18:00", "today")] == ["number", "time", "date"]
    assert inferred([], values=["red"], synonyms={"red": "crimson"}).type == "categorical"
    assert inferred([], type="boolean").values == ("yes", "no")


def test_lists_are_inferred_from_short_items():
    days = inferred(["monday", "monday; friday"])
    assert (days.many, days.type) == (True, "day")
    assert not inferred(["it made a noise all through the night; then it stopped"]).many
    assert not inferred(["a; b"], many=False).many
