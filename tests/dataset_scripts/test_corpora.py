import json
import zipfile

import pytest

from fewturn import load_dataset
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues
from fewturn.loading.script import load_script


@pytest.fixture
def changes_of(tmp_path):
    """Loads a zip of the pinned files that end in the given names, and gives the first dialogue's changes."""

    def load(name, files):
        script = load_script(name)
        with zipfile.ZipFile(tmp_path / f"{script.stem}.zip", "w") as archive:
            for ending, content in files.items():
                path = next(pin.path for pin in script.pinned("all") if pin.path.endswith(ending))
                archive.writestr(f"clone/{path}", content if isinstance(content, str) else json.dumps(content))
        [dialogue] = iter_dialogues(load_dataset(name, data_dir=tmp_path, split="train"))
        return [{slot.partition("-")[2]: values for slot, values in turn.items()} for turn in dialogue.changes()]

    return load


def star_chat(*events):
    """Strings are the user's and the wizard's turns by turns, and a dict is a query."""
    speakers = iter(["User", "Wizard"] * len(events))
    made = [
        {"Action": "query", "Constraints": [{name: f'"{value}"'} for name, value in event.items()]}
        if isinstance(event, dict)
        else {"Action": "utter", "Agent": next(speakers), "Text": event}
        for event in events
    ]
    return {"DialogueID": 1, "Scenario": {"WizardCapabilities": [{"Task": "party_plan"}]}, "Events": made}


OPENING = ("Oona here, is West Bay free at 6pm?", "How many?", "six")
QUERY = {"Name": "West Bay Venue", "HostName": "oona", "StartTimeHour": "6 pm", "NumberGuests": 6}
PLACED = [{"venue": ("West Bay Venue",), "host": ("Oona",), "start": ("18:00", "6pm")}, {"guests": ("6", "six")}]


@pytest.mark.parametrize(
    ("rest", "more"),
    [
        (("Which day?", "Sunday", QUERY | {"Day": "Sunday"}), [{"day": ("sunday", "Sunday")}]),
        (("Which day?", "the usual", QUERY | {"Day": "Sunday"}), []),
        (("Booked.", "No wait, 9 guests"), []),
    ],
)
def test_star_sets_a_value_where_it_is_said_and_stops_at_a_doubt(changes_of, rest, more):
    assert changes_of("star", {".json": star_chat(*OPENING, QUERY, *rest)}) == PLACED + more


def test_multidogo_drops_turns_with_missing_tags(changes_of):
    rows = ["ines roca\tname name", "it is 4471\tO O O", "my name is ines\tO O O O", "ssn 9920\tO ssn"]
    sheet = "conversationId\tutterance\tslot-labels\tintent\n" + "".join(f"c\t{row}\tcontentonly\n" for row in rows)
    assert changes_of("multidogo", {"finance/train.tsv": sheet}) == [{"name": ("ines roca",)}, {"ssn": ("9920",)}]


def test_polyai_trims_units_and_prepositions(changes_of):
    spans = {"people": {"endIndex": 8}, "time": {"startIndex": 9, "endIndex": 17}}
    row = {
        "userInput": {"text": "4 adults at noon."},
        "labels": [{"slot": k, "valueSpan": v} for k, v in spans.items()],
    }
    assert changes_of("polyai", {"train_0.json": [row]}) == [{"people": ("4",), "time": ("noon",)}]


def test_seal_tools_keeps_only_calls_that_quote_their_values(changes_of):
    parameters = {"river": {"type": "str", "description": "Name of the water (e.g., Nile, Po)"}}
    tools = "\n".join(json.dumps({"api_name": n, "parameters": parameters, "required": []}) for n in ("depth", "flow"))
    calls = [{"api": api, "parameters": {"river": river}} for api, river in (("depth", "tay"), ("flow", "river"))]
    row = {"id": "q", "query": "How deep is the Tay, and how fast is a specific river?", "calling": calls}
    assert changes_of("seal-tools", {"tool.jsonl": tools, "dev.jsonl": row}) == [{"river": ("Tay",)}]


@pytest.mark.parametrize("name", ["hwu64", "multidogo", "polyai", "seal-tools", "snips", "star"])
def test_every_real_label_is_declared_and_said(real_data, name):
    rows = load_dataset(name, split="train")
    schema = about(rows).schema
    assert len(rows) > 600 and len(set(rows["id"][:])) == len(rows)
    for dialogue in iter_dialogues(rows):
        for turn, changes in zip(dialogue.turns, dialogue.changes(), strict=True):
            for slot, values in changes.items():
                assert schema[slot].type in ("categorical", "boolean") or values[-1] in turn.user


def test_sgd_x_rewords_each_slot_five_times(real_data):
    schema = about(load_dataset("sgd-x", split="train")).schema
    assert {len(slot.questions) for slot in schema.values()} == {5}
    assert all("account" in text.lower() for text in schema["Banks_1-account_type"].questions[:3])
