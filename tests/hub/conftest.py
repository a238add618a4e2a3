import pytest
from builders import dialogue
from loopback_hub import hub

from fewturn import Schema
from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import to_dataset

__all__ = ["hub"]

SCHEMA = Schema.from_dict({"spa": {"guest": {"type": "open", "description": "who comes"}, "day": {"type": "day"}}})


@pytest.fixture
def bookings():
    """Makes a data set with one dialogue for each guest."""

    def make(*guests, **facts):
        dialogues = [
            dialogue(
                f"d{number}",
                ("", f"A massage for {guest}, please.", {"spa-guest": guest}),
                ("Which day?", "On Monday.", {"spa-guest": guest, "spa-day": "monday"}),
            )
            for number, guest in enumerate(guests)
        ]
        return to_dataset(dialogues, Metadata(**{"schema": SCHEMA, **facts}))

    return make
