import pytest
from builders import dialogue

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema

SCHEMA = Schema.from_dict(
    {
        "cab": {
            "from": {"type": "open", "differs_from": ["to"]},
            "to": {"type": "open", "description": "where the cab goes"},
            "out": {"type": "time", "before": ["due"]},
            "due": {"type": "time"},
            "seats": {"type": "number", "description": "number of seats"},
            "pets": {"type": "categorical", "values": ["yes", "no"]},
        }
    }
)


def _cab(name, *turns):
    """Each turn gives only its changes; None withdraws a slot."""
    state, built = {}, []
    for system, user, changes in turns:
        state = {slot: v for slot, v in (state | {f"cab-{k}": v for k, v in changes.items()}).items() if v}
        built.append((system, user, state))
    return dialogue(name, *built)


@pytest.fixture(scope="session")
def seeds():
    """Five dialogues with a mind change, an accepted offer, a withdrawal, dontcare and one number for two slots."""
    dialogues = [
        _cab(
            "c1",
            ("", "I need a cab to Quillon Hall.", {"to": "Quillon Hall"}),
            ("Where from?", "From Zebra Wharf.", {"from": "zebra wharf"}),
            ("When?", "Leave at 09:10 and arrive by 9:55.", {"out": "09:10", "due": "09:55"}),
            ("Booked from Zebra Wharf to Quillon Hall.", "Thanks.", {}),
        ),
        _cab(
            "c2",
            ("", "Take me to Yarrow Baths, please.", {"to": "Yarrow Baths"}),
            ("And the pickup?", "I'm at Xanadu.", {"from": "Xanadu"}),
            ("Yarrow Baths is closed.", "Then go to Umber Court.", {"to": "Umber Court"}),
            ("How many seats?", "Three seats, and I have a dog.", {"seats": "3", "pets": "yes"}),
            ("Done.", "Bye.", {}),
        ),
        _cab(
            "c3",
            ("", "Hello, I want a ride.", {}),
            ("To Vortex Gym, as usual?", "Is it open?", {}),
            ("It is.", "Yes, go there.", {"to": "Vortex Gym"}),
            ("From where?", "Pick me up at Wombat Cafe.", {"from": "Wombat Cafe"}),
            ("What time?", "Any time.", {"out": "dontcare"}),
        ),
        _cab(
            "c4",
            ("", "A cab at 5 pm for 2 seats.", {"out": "17:00", "seats": "2"}),
            ("Leaving at 17:00?", "Forget the time.", {"out": None}),
            ("Where to?", "To Tapir Lodge, by 18:20.", {"to": "Tapir Lodge", "due": "18:20"}),
        ),
        _cab(
            "c5",
            ("", "Get me to Sable Point.", {"to": "Sable Point"}),
            ("Where are you?", "At Rook Yard.", {"from": "Rook Yard"}),
            ("Anything else?", "No, that's all.", {}),
        ),
    ]
    return to_dataset(dialogues, Metadata(SCHEMA, name="cabs", license="mit"))


@pytest.fixture
def pack_file(tmp_path):
    def write(text, name="pack.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
