import pytest

from fewturn import Tracker
from fewturn.tracker.loading import load_base

GARAGE = {
    "garage": {
        "day": {"type": "date", "description": "day of the visit", "required": True},
        "time": {"type": "time", "description": "time of the visit", "required": True},
        "budget": {"type": "money", "description": "most that the customer will pay"},
        "name": {"description": "name of the customer", "required": True},
    }
}


@pytest.fixture(scope="session")
def small():
    return load_base("fewturn/small")


@pytest.fixture(scope="session")
def garage(small):
    return Tracker.from_schema(GARAGE, base=small)


@pytest.fixture(scope="session")
def export(garage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "garage"
    garage.export(folder)
    return folder


@pytest.fixture(scope="session")
def exported(export):
    return Tracker.from_pretrained(export)


@pytest.fixture
def talk():
    return [
        "I would like to book a visit for tomorrow.",
        "What time suits you?",
        "At 2:30 pm, please.",
        "And your name?",
        "Ines Varga",
    ]
