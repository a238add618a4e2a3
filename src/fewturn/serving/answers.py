"""What `POST /track` takes and returns."""

import json
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from fewturn.dialogues.limits import MAX_UTTERANCE
from fewturn.dialogues.model import Turn
from fewturn.errors import FewturnError
from fewturn.tracker.conversation import Conversation
from fewturn.tracker.tracker import Tracker, turns_of
from fewturn.values import Money

MAX_TURNS = 1000
MAX_TOKENS = 2048
"""Of one user's message, since the memory to read it grows with the square of its length."""


class TooLarge(FewturnError):
    pass


class Request(BaseModel):
    """Give `messages`, or else `user` with the `conversation` of the last answer."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"messages": [{"role": "user", "content": "Hello"}]}]}
    )

    messages: list[str] | list[dict[str, Any]] | None = Field(
        None, description="All so far: chat messages, `{system, user}` turns, or utterances with the user first."
    )
    conversation: dict[str, Any] | str | None = Field(None, description="From the last answer. None starts anew.")
    system: str | None = Field(None, description="What the system said since.")
    user: str | None = Field(None, description="The user's reply.")
    now: datetime | None = Field(None, description="From when a new conversation counts relative dates.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.messages is None) == (self.user is None):
            raise ValueError('give either "messages", or "user" with the "conversation" of the last answer')
        if self.messages is not None and (self.conversation is not None or self.system is not None):
            raise ValueError('"messages" is the whole conversation, so leave out "conversation" and "system"')
        if self.conversation is not None and self.now is not None:
            raise ValueError('a saved conversation has its own "now", so leave that out')
        return self


class SourceSpan(BaseModel):
    """Characters `start:end` of one utterance. Turns count from 0."""

    turn: int
    speaker: str
    start: int
    end: int


class Answer(BaseModel):
    state: dict[str, str] = Field(description="From slot to value, as text.")
    typed: dict[str, Any] = Field(description="Dates, times and durations are in ISO 8601.")
    missing: list[str] = Field(description="Required slots that are neither set nor declined.")
    declined: list[str] = Field(description="Slots that the user could not or would not answer.")
    unsure: list[str] = Field(description="Set slots to confirm.")
    confidence: dict[str, float]
    source: dict[str, SourceSpan | None]
    conversation: dict[str, Any] = Field(description="Send it back with the next turn. It holds the whole text.")


def answer(tracker: Tracker, body: bytes) -> bytes:
    """From JSON to JSON."""
    try:
        request = Request.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        place = f' at "{problem["loc"][0]}"' if problem["loc"] else ""
        reason = problem["msg"].removeprefix("Value error, ")
        raise FewturnError(f"The request is wrong{place}: {reason}. /docs describes it.") from None
    conversation = _tracked(tracker, request)
    state = conversation.state
    shown = Answer(
        state=state,
        typed={name: _plain(value) for name, value in state.typed.items()},
        missing=state.missing,
        declined=state.declined,
        unsure=state.unsure,
        confidence=state.confidence,
        source={name: SourceSpan(**span._asdict()) if span else None for name, span in state.source.items()},
        conversation=json.loads(conversation.to_json()),
    )
    return shown.model_dump_json().encode()


def _tracked(tracker: Tracker, request: Request) -> Conversation:
    if request.user is None:
        turns = turns_of(request.messages or [])
        _check_size(tracker, turns)
        return tracker.conversations([turns], request.now or datetime.now())[0]
    saved = request.conversation
    conversation = tracker.start(request.now) if saved is None else tracker.resume(saved)
    _check_size(tracker, [*conversation.to_dialogue().turns, Turn("", request.user)])
    conversation.update(request.user, system=request.system)
    return conversation


def _check_size(tracker: Tracker, turns: Sequence[Turn]) -> None:
    if len(turns) > MAX_TURNS:
        raise TooLarge(f"The conversation has {len(turns):,} turns; the limit is {MAX_TURNS:,}. Start a new one.")
    speller = next(filter(None, (getattr(adapter.base, "speller", None) for adapter in tracker.adapters)), None)
    for number, turn in enumerate(turns, 1):
        if len(turn.user) > MAX_UTTERANCE or (speller and len(speller.pieces(turn.user).ids) > MAX_TOKENS):
            raise TooLarge(
                f"In turn {number} the user says over {MAX_TOKENS:,} tokens or {MAX_UTTERANCE:,} characters. "
                "Split it over several turns."
            )


def _plain(value: Any) -> Any:
    if isinstance(value, Money):
        return {"amount": _plain(value.amount), "currency": value.currency}
    if isinstance(value, list):
        return [*map(_plain, value)]
    return float(value) if isinstance(value, Decimal) else value
