import pytest
from builders import dialogue
from stand_ins import plain_coco

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema

TIMES = {"leave": {"type": "time", "before": ["arrive"]}, "arrive": {"type": "time"}}
SCHEMA = Schema.from_dict(
    {
        "train": {**TIMES, "to": {"type": "open"}, "day": {"type": "day"}, "people": {"type": "number"}},
        "taxi": TIMES,
        "inn": {
            "name": {"type": "open"},
            "area": {"type": "categorical", "values": ["north", "south", "east"]},
            "internet": {"type": "categorical", "values": ["yes", "no"], "description": "has internet or wifi"},
            "people": {"type": "number"},
            "nights": {"type": "number"},
        },
    }
)


@pytest.fixture
def schema():
    return SCHEMA


@pytest.fixture
def plain():
    with plain_coco():
        yield


@pytest.fixture(scope="session")
def trips():
    """Each says a place and a day together, and later a number of people."""
    rows = []
    for town, day, people in (("Ely", "monday", "2"), ("York", "friday", "3"), ("Bath", "sunday", "4")):
        first = {"train-to": town, "train-day": day}
        turns = [
            ("", f"A train to {town} on {day}.", first),
            ("How many tickets?", f"For {people} people.", first | {"train-people": people}),
            ("Booked.", "Thanks.", first | {"train-people": people}),
        ]
        rows.append(dialogue(town, *turns))
    return to_dataset(rows, Metadata(SCHEMA.restricted(["train"]), name="trips", license="mit"))
