"""The shipped adapters keep their outputs. After retraining them, run this file as a script to store the new ones."""

import json
from pathlib import Path

import pytest

from fewturn import Tracker, load_dataset
from fewturn.dialogues.rows import iter_dialogues
from fewturn.tracker import shipped
from fewturn.tracker.tracker import turns_of

EXPECTED = Path(__file__).with_name("golden.json")
RECORDS = Path(__file__).parents[2] / "benchmarks" / "results" / "shipped"
# Model-written. The user speaks first.
DIALOGUES = {
    "dinner": [
        "I am looking for a cheap Italian restaurant.",
        "Which part of town would you like?",
        "The north, please. Book a table for 4 people at 19:30 on Friday.",
        "Sorry, they are full at that time.",
        "Then try 18:30.",
    ],
    "stay and ride": [
        "Can you find me a guesthouse with free parking? It should have 4 stars.",
        "The Willow Lodge is in the east. Shall I book it?",
        "Yes, for 2 people and 3 nights from Tuesday.",
        "It is booked. Anything else?",
        "I need a taxi from the hotel to the Harbour Gallery, leaving at 10:15.",
    ],
    "day trip": [
        "I need a train from Norwich to Cambridge on Sunday.",
        "When would you like to travel?",
        "I have to arrive by 11:00.",
        "TR1234 arrives at 10:35. Can I help with anything else?",
        "Is there a museum in the centre that I could visit?",
    ],
}


def outputs():
    tracker = Tracker.from_pretrained([f"fewturn/{name}" for name in shipped.NAMES], device="cpu", dtype="float32")
    states, confidences = {}, {}
    for name, said in DIALOGUES.items():
        states[name] = tracker.conversations([turns_of(said)])[0].states
        confidences |= {f"{name}/{slot}": round(chance, 4) for slot, chance in states[name][-1].confidence.items()}
    return {"states": states, "confidences": confidences}


def test_the_shipped_adapters_give_the_stored_outputs():
    found, expected = outputs(), json.loads(EXPECTED.read_bytes())
    assert all(states[-1] for states in found["states"].values())
    assert found["states"] == expected["states"]
    assert found["confidences"] == pytest.approx(expected["confidences"], abs=0.005)


@pytest.mark.parametrize(
    ("said", "state"),
    [
        pytest.param(
            "I'm looking for a hotel.|How many stars?|3|Which area?|west|From which day?|Thursday|How many nights?|2",
            {"hotel-stars": "3", "hotel-area": "west", "hotel-bookday": "thursday", "hotel-bookstay": "2"},
            marks=pytest.mark.xfail(reason="The train adapter takes the hotel's day too."),
        ),
        (
            "I need a place to eat.|On which day?|Monday.|Which area?|Hmm|Anything else?|Goodbye",
            {"restaurant-bookday": "monday"},
        ),
    ],
)
def test_terse_replies_are_taken_and_stay_in_their_domain(said, state):
    tracker = Tracker.from_pretrained(["hotel", "restaurant", "train"], device="cpu", dtype="float32")
    assert tracker.track(said.split("|")) == state


@pytest.mark.parametrize("name", ["attraction", "hotel", "restaurant", "taxi", "train"])
def test_a_shipped_adapter_is_the_recorded_one_and_credits_its_data(name):
    folder, record = shipped.folder(name), json.loads((RECORDS / f"{name}.json").read_bytes())
    side, card = json.loads((folder / "fewturn.json").read_bytes()), (folder / "README.md").read_text(encoding="utf-8")
    assert (side["scores"][0]["jga"], side["training"]["steps"]) == (
        record["scores"]["jga"],
        record["training"]["steps"],
    )
    assert side["base_model"] == "fewturn/small"
    assert all(
        part in card
        for part in ("license: mit", "Budzianowski", "base-read-this-corpus", f"{record['scores']['jga']:.2f}")
    )
    assert sum(file.stat().st_size for file in folder.iterdir()) < 1.3e6


@pytest.mark.parametrize("split", ["validation", "test"])
def test_the_shipped_adapters_can_be_scored_on_multiwoz(real_data, split):
    held_out = list(iter_dialogues(load_dataset("multiwoz", split=split)))
    for adapter in Tracker.from_pretrained(list(shipped.NAMES)).adapters:
        assert [d.id for d in held_out if d in adapter.lineage] == []


if __name__ == "__main__":
    EXPECTED.write_text(json.dumps(outputs(), indent=1) + "\n", encoding="utf-8")
