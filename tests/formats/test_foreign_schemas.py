import json
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Literal

import pytest
import yaml
from pydantic import BaseModel, ConfigDict, Field, PastDate

from fewturn.errors import FewturnError
from fewturn.formats.schema_file import read_schema, write_schema
from fewturn.values import Money, checked_value, to_model

PARAMETERS = {
    "type": "object",
    "required": ["plate", "bay", "note"],
    "properties": {
        "plate": {"type": "string", "description": "number plate", "pattern": "^[A-Z0-9]{7}$"},
        "bay": {"$ref": "#/$defs/Bay"},
        "hours": {"type": "integer", "exclusiveMinimum": 0, "maximum": 12},
        "day": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
        "extras": {"type": "array", "items": {"enum": ["wash", "charge"]}},
        "driver": {"type": "object", "properties": {"email": {"type": "string", "format": "email"}}},
        "note": {"type": ["string", "null"]},
        "covered": {"type": "boolean"},
    },
    "$defs": {"Bay": {"oneOf": [{"const": "ev", "title": "Electric"}, {"const": "wide"}]}},
}
SLOTS = {
    "plate": {"type": "open", "description": "number plate", "pattern": "^[A-Z0-9]{7}$", "required": True},
    "bay": {"type": "categorical", "values": ["ev", "wide"], "synonyms": {"ev": ["Electric"]}, "required": True},
    "hours": {"type": "number", "pattern": r"-?\d+", "min": 1, "max": 12},
    "day": {"type": "date"},
    "extras": {"type": "categorical", "values": ["wash", "charge"], "many": True},
    "driver_email": {"type": "email"},
    "note": {"type": "open"},
    "covered": {"type": "boolean"},
}
TOOL = {"name": "Book-Parking", "parameters": PARAMETERS}


@pytest.mark.parametrize("suffix", [".json", ".yaml", None])
@pytest.mark.parametrize(
    "content",
    [
        PARAMETERS | {"title": "Book parking"},
        {"type": "function", "function": TOOL},
        [{"type": "web_search"}, {"type": "function", **TOOL}, {"name": "hang_up"}],
        {"model": "any", "tools": [{"name": "book_parking", "input_schema": PARAMETERS}]},
        {"type": "json_schema", "json_schema": {"name": "book_parking", "schema": PARAMETERS}},
    ],
)
def test_json_schemas_and_tools_give_the_same_slots(content, suffix, tmp_path):
    source = tmp_path / f"tool{suffix}" if suffix else content
    if suffix:
        source.write_text(json.dumps(content) if suffix == ".json" else yaml.safe_dump(content, sort_keys=False))
    schema = read_schema(source)
    assert schema.to_dict() == {"book_parking": SLOTS}
    assert read_schema(source, "garage").to_dict() == {"garage": SLOTS}
    write_schema(schema, tmp_path / "own.yaml")
    assert read_schema(tmp_path / "own.yaml", "garage") == schema


def test_the_domain_picks_one_of_several_tools():
    basket = {"name": "basket", "parameters": {"properties": {"lines": {"items": {"type": "object"}}}}}
    assert read_schema([TOOL, basket], "book_parking").domains == ("book_parking",)
    with pytest.raises(FewturnError, match="basket: lines is a list of objects"):
        read_schema([TOOL, basket])
    with pytest.raises(FewturnError, match="Choose from: basket, book_parking"):
        read_schema([TOOL, basket], "taxi")


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"a": {"properties": {"b": {"type": "array", "items": {"type": "array"}}}}}, "a.b is a list of lists"),
        ({"a": {"type": "object"}}, "a is an object with no fixed properties"),
        ({"a": {"$ref": "#"}}, "holds itself"),
        ({"a": {"$ref": "#/properties/a"}}, "a is a reference to itself"),
        ({"a": {"$ref": "other.json#/A"}}, "refers to other.json#/A"),
        ({"a": {"anyOf": [{"type": "object"}, {"type": "string"}]}}, "a is a choice between objects"),
        ({"a_b": {}, "a": {"properties": {"b": {}}}}, "both be the slot 'a_b'"),
        ({"a": "string"}, "a is no JSON Schema"),
        ({"a": {"pattern": "(["}}, "no regular expression"),
        ({"a": {"enum": 3}}, "malformed"),
        ({}, "nothing to track"),
    ],
)
def test_what_cannot_be_tracked_is_named(properties, message):
    with pytest.raises(FewturnError, match=message):
        read_schema({"type": "object", "properties": properties})


def test_references_that_multiply_are_refused():
    levels = {str(n): {"properties": {k: {"$ref": f"#/$defs/{n + 1}"} for k in "abcd"}} for n in range(15)}
    with pytest.raises(FewturnError, match="over the limit"):
        read_schema({"$ref": "#/$defs/0", "$defs": levels | {"15": {"type": "string"}}})


RASA = """
version: "3.1"
slots:
  toppings: {type: list, mappings: [{type: from_entity, entity: topping}]}
  size: {type: categorical, values: [small, large, __other__]}
  deliver: {type: bool}
  stars: {type: float, max_value: 1}
  total: {type: float, mappings: [{type: custom}]}
  requested_slot: {type: any}
responses:
  utter_ask_size: [{text: "Which size?"}]
forms:
  pizza_form: {required_slots: [size, deliver]}
"""


def test_a_rasa_domain_requires_its_forms_slots(tmp_path):
    (path := tmp_path / "domain.yml").write_text(RASA)
    assert read_schema(path).to_dict() == {
        "pizza": {
            "size": {
                "type": "categorical",
                "questions": ["Which size?"],
                "values": ["small", "large"],
                "required": True,
            },
            "deliver": {"type": "boolean", "required": True},
            "toppings": {"type": "open", "many": True},
            "stars": {"type": "number"},
        }
    }
    path.write_text(RASA + "  review_form: {required_slots: [stars]}")
    assert list(read_schema(path)) == ["pizza-size", "pizza-deliver", "review-stars", "domain-toppings"]
    assert list(read_schema(path, "review")) == ["review-stars"]
    assert len(read_schema(path, "shop").restricted(["shop"])) == 4


def test_sgd_services_keep_their_intents_arguments():
    slots = [
        {"name": name, "is_categorical": name == "deck", "possible_values": ["top"]}
        for name in ("port", "deck", "fare")
    ]
    intents = [{"required_slots": ["port"], "optional_slots": {"deck": "top"}}]
    assert read_schema([{"service_name": "Ferry_1", "slots": slots, "intents": intents}]).to_dict() == {
        "Ferry_1": {"port": {"required": True}, "deck": {"type": "categorical", "values": ["top"]}}
    }


def test_own_domains_may_have_the_names_that_other_layouts_use():
    own = {"properties": {"rooms": {"type": "number"}}, "slots": {"name": {"type": "open"}}, "function": {"name": {}}}
    assert read_schema(own).to_dict() == own


class Species(Enum):
    """Not what the slot means."""

    CAT = "cat"
    DOG = "dog"


class Owner(BaseModel):
    phone: str = Field(json_schema_extra={"format": "phone"})


class Visit(BaseModel):
    model_config = ConfigDict(strict=True)

    kind: Literal["visit"]
    pet_name: str = Field(alias="petName", min_length=2)
    species: Species = Field(description="kind of animal")
    ill_since: PastDate
    start: datetime
    latest: time = Field(time(18), ge=time(8), le=time(18))
    length: timedelta = Field(timedelta(hours=1), le=timedelta(hours=2))
    weight: float | None = None
    deposit: Decimal = Field(Decimal(0), ge=0)
    budget: Money | None = None
    room: Literal[1, 2] = 1
    insured: Literal["yes", "no"] = "no"
    signs: list[str] = []
    owner: Owner | None


SAID = {
    "pet_name": "Miso",
    "species": "Cats",
    "ill_since": "Monday",
    "start_date": "tomorrow",
    "start_time": "9am",
    "latest": "4",
    "length": "half an hour",
    "weight": "4.5",
    "deposit": "19.99",
    "budget": "80 quid",
    "room": "two",
    "insured": "yep",
    "signs": "cough; limp",
}


def typed(said):
    schema, now = read_schema(Visit), datetime(2026, 6, 10)
    return {f"visit-{name}": checked_value(schema[f"visit-{name}"], text, now).typed for name, text in said.items()}


def test_a_state_becomes_an_instance_of_its_class():
    required = [name for name, slot in read_schema(Visit).items() if slot.required]
    assert required == [f"visit-{name}" for name in list(SAID)[:5]]
    assert dict(to_model(Visit, typed(SAID) | {"taxi-room": 9})) == {
        "kind": "visit",
        "pet_name": "Miso",
        "species": Species.CAT,
        "ill_since": date(2026, 6, 8),
        "start": datetime(2026, 6, 11, 9),
        "latest": time(16),
        "length": timedelta(minutes=30),
        "weight": 4.5,
        "deposit": Decimal("19.99"),
        "budget": Money(80, "GBP"),
        "room": 2,
        "insured": "yes",
        "signs": ["cough", "limp"],
        "owner": None,
    }
    assert to_model(Visit, typed(SAID | {"owner_phone": "555 0123"})).owner == Owner(phone="5550123")


def test_an_unfinished_state_names_its_faults():
    with pytest.raises(FewturnError, match=r"pet_name is refused \(String should.*; species has no sure value"):
        to_model(Visit, typed({"pet_name": "M"}))
    with pytest.raises(FewturnError, match="needs both start_date and start_time"):
        to_model(Visit, typed(SAID | {"start_time": "7:30"}))


def test_a_class_that_is_no_schema_is_refused():
    with pytest.raises(FewturnError, match="Popen is no schema"):
        read_schema(subprocess.Popen)


def test_reading_a_schema_loads_nothing_heavy():
    code = "import sys, fewturn.formats.schema_file; sys.exit(bool({'datasets', 'torch'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
