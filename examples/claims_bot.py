"""A claims intake bot, from a Pydantic class to a validated instance: `python examples/claims_bot.py`."""

from collections.abc import Callable
from datetime import date

from pydantic import BaseModel, Field

from fewturn import Tracker
from fewturn.values import to_model


class Claim(BaseModel):
    name: str = Field(description="name of the caller")
    policy: str = Field(description="policy number", pattern=r"^[A-Z]{2}-?\d{4,8}$")
    day: date = Field(description="date of the accident")
    damage: list[str] = Field(description="damaged parts of the car")
    injured: bool = Field(description="whether anyone was injured")


def take_claim(ask: Callable[[str], str] = input) -> Claim | None:
    """None if the caller cannot give all that a claim needs."""
    tracker = Tracker.from_schema(Claim)
    conversation = tracker.start()
    question = "What happened?"
    while True:
        state = conversation.update(system=question, user=ask(f"{question} "))
        for slot in state.unsure:
            topic = tracker.schema[slot].description
            sure = slot in state.typed and ask(f"For the {topic} I have {state[slot]}. Right? ").lower().startswith("y")
            state = conversation.correct({slot: state[slot] if sure else None})
        if not state.missing:
            return None if state.declined else to_model(Claim, state.typed)
        topic = tracker.schema[state.missing[0]].description or ""
        question = f"Please tell me {topic if topic.startswith('whether') else f'the {topic}'}."


if __name__ == "__main__":
    print(take_claim() or "A colleague will ring you about the rest.")
