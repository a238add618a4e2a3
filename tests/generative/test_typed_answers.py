import json
from datetime import date, datetime, time, timedelta

import pytest
from builders import dialogue

from fewturn import Tracker, train
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema, Slot
from fewturn.tracker.generative.answers import interpret
from fewturn.tracker.generative.drills import Drills
from fewturn.tracker.generative.examples import slot_examples
from fewturn.tracker.generative.queries import QueryUtterance
from fewturn.tracker.generative.spelling import shown_for, without_day
from fewturn.tracker.generative.topics import Topics
from fewturn.values import read_value

COLOURS = Slot(type="categorical", values=("red", "blue"), synonyms={"blue": ["navy"]}, many=True)


@pytest.mark.parametrize(
    ("slot", "said", "answer", "value"),
    [
        ("time", "Say 8:15 tonight.", "8:15", "20:15"),
        ("time", "Say 8:15.", "20:15", "8:15"),
        ("time", "Around noon.", "noon", "12:00"),
        ("time", "At 6:45 in the evening.", "6", "18:45"),
        ("number", "Forty six chairs.", "4", "46"),
        ("number", "Forty six chairs.", "forty", "46"),
        ("number", "A hundred and ten chairs.", "110", "110"),
        ("day", "Is Weds free?", "Weds", "wednesday"),
        ("day", "Is Weds free?", "wednesday", "wednesday"),
        ("date", "It is next Friday at 8 pm.", "next Friday at 8 pm", "next Friday"),
        ("date", "On May 4th, 2031.", "May", "May 4th, 2031"),
        ("date", "Good afternoon!", "Good afternoon", None),
        ("money", "Up to 40 euros.", "40", "40 euros"),
        ("email", "Use jo@example.org please", "jo@example.org please", "jo@example.org"),
        (Slot(type="open", pattern=r"[A-Z]\d{4}"), "Ida Berg, K7781, thanks", "Ida Berg, K7781", "K7781"),
        (Slot(type="number", max=8), "We are 30.", "30", None),
        (Slot(type="boolean"), "Go on then.", "yes", "yes"),
        (Slot(type="boolean"), "Go on then.", "Go", None),
        (COLOURS, "Navy and red.", "navy; red; green", "blue; red"),
    ],
)
def test_an_answer_is_read_where_it_was_said(slot, said, answer, value):
    slot = Slot(type=slot) if isinstance(slot, str) else slot
    assert interpret(answer, slot, [QueryUtterance("user", said, False)]) == value


def test_typed_slots_are_asked_about_the_usual_spellings():
    said = [QueryUtterance("user", "Two rooms at the Golden Sun for sixteen, from Weds at midday.", False)]
    assert shown_for(Slot(type="day"), said)[0].text == "Two rooms at the Golden Sun for 16, from Wednesday at 12:00."
    assert shown_for(Slot(type="open"), said) == tuple(said)


def test_a_name_gives_up_the_day_that_another_slot_took():
    said = [QueryUtterance("user", "The Regent Fri, or the Golden Sun.", False)]
    assert without_day("Regent Fri", ["friday"], said) == "Regent"
    assert without_day("Regent Fri", [], said) == "Regent Fri"
    assert without_day("Golden Sun", ["sunday"], said) == "Golden Sun"


EVERY_TYPE = {
    "hire": {kind: {"type": kind} for kind in ("boolean", "date", "duration", "money", "phone", "email", "time")}
    | {"tools": {"many": True}, "code": {"pattern": r"[A-Z]\d{3}"}, "job": {"type": "date"}}
}


def test_drills_give_every_type_values_of_its_own():
    schema = infer_schema([], Schema.from_dict(EVERY_TYPE))
    drills = Drills(to_dataset([]), schema=schema)
    states = [made.turns[-1].state for made in drills.draw((Dialogue("any", (), []), n) for n in range(60))]
    values = {(slot, value) for state in states for slot, [value] in state.items() if value != "dontcare"}
    assert {slot for slot, _ in values} == set(schema) - {"hire-code"}
    assert all(read_value(schema[slot], value) for slot, value in values)


def test_a_list_is_taught_by_the_items_that_are_added():
    turns = [("", "A drill.", {"hire-tools": "drill"}), ("More?", "A saw too.", {"hire-tools": "drill; saw"})]
    shot, schema = dialogue("a", *turns), Schema({"hire-tools": Slot(type="open", description="tools", many=True)})
    assert [e.answer for e in slot_examples(shot, schema, Topics("hire", schema, [shot]), (), 2)] == ["drill", "saw"]


def test_an_adapter_with_every_type_is_saved_loaded_and_corrected(tiny, tmp_path):
    train(None, schema=EVERY_TYPE, base=tiny, steps=1).save_pretrained(tmp_path / "out")
    conversation = Tracker.from_pretrained(tmp_path / "out").start(now=datetime(2026, 6, 10))
    conversation.update("It was 10:15, I think.")
    given = {"hire-boolean": True, "hire-time": "10:15", "hire-date": "on Friday", "hire-duration": timedelta(800)}
    typed = conversation.correct(given).typed
    assert [typed[slot] for slot in given] == [True, time(10, 15), date(2026, 6, 12), timedelta(800)]


def test_a_slot_that_was_stored_as_dated_is_a_date(tiny, tmp_path):
    train(None, schema={"hire": {"from": {"type": "open"}}}, base=tiny, steps=0).save_pretrained(tmp_path / "out")
    side = tmp_path / "out" / "fewturn.json"
    side.write_text(json.dumps(json.loads(side.read_text()) | {"dated": ["hire-from"], "named": []}))
    assert Tracker.from_pretrained(tmp_path / "out").schema["hire-from"].type == "date"
