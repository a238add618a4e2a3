"""A Rasa custom action that fills slots from `fewturn serve --schema domain.yml`. It needs no fewturn itself."""

import asyncio
import json
import os
from typing import Any
from urllib.request import Request, urlopen

from rasa_sdk import Action, Tracker
from rasa_sdk.events import SlotSet

ROLES = {"user": "user", "bot": "assistant"}


def ask(path: str, body: Any = None) -> dict[str, Any]:
    request = Request(
        os.environ.get("FEWTURN_URL", "http://localhost:8000") + path,
        body and json.dumps(body).encode(),
        {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('FEWTURN_TOKEN', '')}"},
    )
    with urlopen(request, timeout=10) as response:
        return json.load(response)


class TrackState(Action):
    def name(self) -> str:
        return "action_track_state"

    async def run(self, dispatcher: Any, tracker: Tracker, domain: dict[str, Any]) -> list[dict[str, Any]]:
        messages: list[dict[str, str]] = []
        for event in tracker.events:
            if event["event"] in ("session_started", "restart"):
                messages = []
            elif event["event"] in ROLES and event.get("text"):
                messages.append({"role": ROLES[event["event"]], "content": event["text"]})
        if not any(message["role"] == "user" for message in messages):
            return []
        answer = await asyncio.to_thread(ask, "/track", {"messages": messages})
        schema = await asyncio.to_thread(ask, "/schema")
        # Each of the server's slots, so that a value which the user withdrew is cleared.
        values = {name: answer["typed"].get(f"{topic}-{name}") for topic, slots in schema.items() for name in slots}
        return [SlotSet(name, value) for name, value in values.items() if value != tracker.get_slot(name)]
