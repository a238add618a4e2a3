"""Filling a tool call's arguments for a language model's agent, from its chat: `python examples/tool_call.py`."""

import datetime
from typing import Any

from pydantic import BaseModel, Field

from fewturn import Tracker
from fewturn.values import to_model


class BookTable(BaseModel):
    """The tool. `BookTable.model_json_schema()` gives its parameters."""

    day: datetime.date = Field(description="day of the booking")
    time: datetime.time = Field(description="time of the booking")
    people: int = Field(description="number of people", ge=1, le=12)


def next_message(
    tracker: Tracker, messages: list[dict[str, Any]], now: datetime.datetime | None = None
) -> dict[str, Any]:
    """The call once every argument has one reading, and until then a note that tells the model what to ask."""
    state = tracker.track(messages, now=now)
    if wanted := [slot.description for name, slot in tracker.schema.items() if name not in state.typed]:
        return {"role": "system", "content": f"Before booking, ask for the {' and the '.join(map(str, wanted))}."}
    call = {"name": "book_table", "arguments": to_model(BookTable, state.typed).model_dump_json()}
    return {"role": "assistant", "tool_calls": [{"id": f"call_{len(messages)}", "type": "function", "function": call}]}


if __name__ == "__main__":
    chat = [
        {"role": "user", "content": "I would like to book a table for tomorrow."},
        {"role": "assistant", "content": "What time would you like?"},
        {"role": "user", "content": "At 7:30 pm, please."},
        {"role": "assistant", "content": "For how many people?"},
        {"role": "user", "content": "4 people."},
    ]
    booking = Tracker.from_schema(BookTable)
    print(next_message(booking, chat[:1]), next_message(booking, chat), sep="\n")
