"""The examples of the deployment page, against a real server on loopback."""

import asyncio
import json
import runpy
import socket
import sys
import threading
from datetime import date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn

from fewturn import Tracker
from fewturn.serving.app import create_app

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def server(garage, monkeypatch):
    tracker = Tracker.from_schema(garage.schema)
    server = uvicorn.Server(uvicorn.Config(create_app(tracker, token="s3cret"), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("FEWTURN_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("FEWTURN_TOKEN", "s3cret")
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        yield
        server.should_exit = True
        thread.join()


def test_the_rasa_action_sets_this_sessions_slots_and_clears_the_rest(server, talk, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasa_sdk", SimpleNamespace(Action=object, Tracker=object))
    monkeypatch.setitem(sys.modules, "rasa_sdk.events", SimpleNamespace(SlotSet=lambda name, value: (name, value)))
    action = runpy.run_path(EXAMPLES / "rasa_action.py")["TrackState"]()
    earlier = [{"event": "user", "text": "My name is Ines Varga."}, {"event": "session_started"}, {"event": "action"}]
    said = [{"event": ("user", "bot")[number % 2], "text": text} for number, text in enumerate(talk[:3])]

    def run(events):
        slots = {"time": "14:30:00", "name": "Ines Varga", "account": "other"}
        return asyncio.run(action.run(None, SimpleNamespace(events=events, get_slot=slots.get), {}))

    assert run(earlier) == []
    assert run(earlier + said) == [("day", str(date.today() + timedelta(1))), ("name", None)]


def test_the_tool_is_called_once_its_arguments_are_known():
    example = runpy.run_path(EXAMPLES / "tool_call.py")
    tracker, now = Tracker.from_schema(example["BookTable"]), datetime(2027, 3, 3, 9)
    chat = [{"role": "user", "content": "I would like to book a table for tomorrow."}]
    chat.append(note := example["next_message"](tracker, chat, now))
    assert note == {
        "role": "system",
        "content": "Before booking, ask for the time of the booking and the number of people.",
    }
    chat += [{"role": "assistant", "content": "At what time?"}, {"role": "user", "content": "At 8 pm."}]
    chat += [{"role": "assistant", "content": "For how many people?"}, {"role": "user", "content": "2 people."}]
    [call] = example["next_message"](tracker, chat, now)["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"day": "2027-03-04", "time": "20:00:00", "people": 2}


def test_the_claims_bot_asks_until_it_has_a_valid_claim():
    example = runpy.run_path(EXAMPLES / "claims_bot.py")
    answers = {
        "What happened": "I reversed into a wall yesterday and broke the rear bumper.",
        "Right?": "yes",
        "name": "Ines Varga",
        "policy": "It's KT-204817.",
        "date": "yesterday",
        "parts": "the rear bumper",
        "injured": "No, nobody was hurt.",
    }
    asked = []

    def ask(question):
        assert len(asked) < 15, asked
        asked.append(question)
        return next(answer for cue, answer in answers.items() if cue in question)

    assert example["take_claim"](ask).model_dump() == {
        "name": "Ines Varga",
        "policy": "KT-204817",
        "day": date.today() - timedelta(1),
        "damage": ["rear bumper"],
        "injured": False,
    }
