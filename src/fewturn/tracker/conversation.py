"""A conversation that is tracked as it goes on."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from fewturn.dialogues.align import SPEAKERS, Span, find
from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.model import DONTCARE, Dialogue, Turn, domains_in
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError, unknown
from fewturn.formats.fields import text_of
from fewturn.tracker.adapter import Engine
from fewturn.tracker.state import TrackedState
from fewturn.tracker.updates import Held, Update, applied, changes, labelled
from fewturn.values import Money, checked_value, join_items, split_items

if TYPE_CHECKING:
    from datasets import Dataset


class _SavedTurn(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    system: str
    user: str
    updates: list[Update]


class _Saved(BaseModel):
    format: Literal[1]
    now: datetime
    turns: list[_SavedTurn]


class Conversation:
    """Get one from `Tracker.start` or `Tracker.resume`. Any number may run on one tracker, in any threads."""

    def __init__(
        self,
        schema: Schema,
        engines: Sequence[Engine],
        now: datetime | None = None,
        past: Sequence[tuple[Turn, Sequence[Update]]] = (),
    ) -> None:
        if not isinstance(now, datetime | None):
            raise FewturnError(f"`now` must be a datetime, not {now!r}.")
        self.now = now or datetime.now()
        """The moment from which "tomorrow" counts."""
        self._schema, self._engines = schema, engines
        self._progress: list[Any] = [None] * len(engines)
        self._turns: list[Turn] = []
        self._updates: list[list[Update]] = []
        self._held: list[Held] = [{}]  # before the first turn, and after each
        self._lock = Lock()
        for turn, updates in past:
            self._append(Turn(turn.system, turn.user), updates)

    def __repr__(self) -> str:
        return f"Conversation({len(self._turns)} turns, {self.state})"

    @property
    def state(self) -> TrackedState:
        with self._lock:
            return self._shown(self._held[-1])

    @property
    def states(self) -> list[TrackedState]:
        """The state after each turn."""
        with self._lock:
            return [self._shown(held) for held in self._held[1:]]

    @property
    def updates(self) -> list[list[Update]]:
        """What each turn does to the state."""
        with self._lock:
            return list(map(changes, self._updates))

    def update(self, user: str, *, system: str | None = "") -> TrackedState:
        """Add what the system said and the user's reply to it. After an error the conversation is as it was."""
        turn = Turn(text_of("" if system is None else system, '"system"'), text_of(user, '"user"'))
        check_lengths([Dialogue("conversation", (), [turn])])
        with self._lock:
            turns = [*self._turns, turn]
            found = [e.advance(p, turns, self.now) for e, p in zip(self._engines, self._progress, strict=True)]
            self._progress = [progress for _, progress in found]
            self._append(turn, [update for updates, _ in found for update in updates])
            return self._shown(self._held[-1])

    def correct(self, values: Mapping[str, Any], turn: int = -1) -> TrackedState:
        """Set slots by hand at `turn`, counted from 0, and return the latest state. None or "" withdraws a value.

        A value is checked and spelled as tracking would. It holds until a later turn changes that slot.
        """
        with self._lock:
            count = len(self._turns)
            if not -count <= turn < count:
                remedy = f"Give a number from 0 to {count - 1}." if count else "Call `update` first."
                raise FewturnError(f"The conversation has no turn {turn} to correct. {remedy}")
            turn %= count
            corrections = [update for slot, value in values.items() for update in self._correction(slot, value, turn)]
            self._updates[turn] = [*(u for u in self._updates[turn] if u.slot not in values), *corrections]
            for index in range(turn, count):
                self._held[index + 1] = applied(self._held[index], self._updates[index])
            return self._shown(self._held[-1])

    def to_json(self) -> str:
        """All that `Tracker.resume` needs to go on. It holds the whole text."""
        with self._lock:
            turns = [
                _SavedTurn(system=turn.system, user=turn.user, updates=updates)
                for turn, updates in zip(self._turns, self._updates, strict=True)
            ]
        return _Saved(format=1, now=self.now, turns=turns).model_dump_json()

    @classmethod
    def from_json(
        cls, saved: str | bytes | Mapping[str, Any], schema: Schema, engines: Sequence[Engine]
    ) -> "Conversation":
        try:
            content = (
                _Saved.model_validate_json(saved) if isinstance(saved, str | bytes) else _Saved.model_validate(saved)
            )
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["loc"] == ("format",) and problem["type"] == "literal_error":
                raise FewturnError(
                    f"The saved conversation has format {problem['input']!r}; this fewturn reads 1. Upgrade fewturn."
                ) from None
            place = ".".join(map(str, problem["loc"])) or "its JSON"
            raise FewturnError(f"The saved conversation is damaged at {place}. Give what `to_json` returned.") from None
        turns = [Turn(turn.system, turn.user) for turn in content.turns]
        check_lengths([Dialogue("conversation", (), turns)])
        for index, turn in enumerate(content.turns):
            for update in turn.updates:
                if update.slot not in schema:
                    raise FewturnError(
                        f"The saved conversation has the slot {update.slot!r}, which this tracker lacks. "
                        "Resume it on a tracker with the same domains."
                    )
                if update.source and not 0 <= update.source.turn <= index:
                    raise FewturnError(
                        f"The saved conversation is damaged at turn {index}. Give what `to_json` returned."
                    )
        return cls(
            schema, engines, content.now, [(t, saved.updates) for t, saved in zip(turns, content.turns, strict=True)]
        )

    def to_dialogue(self, id: str = "conversation") -> Dialogue:
        """The turns so far, labelled with their states as corrected."""
        with self._lock:
            turns = labelled(Dialogue(id, (), self._turns), self._updates).turns
        return Dialogue(id, domains_in(turns), turns)

    def to_dataset(self, id: str = "conversation") -> "Dataset":
        """The same as one row, which `train`, `score` and the file writers take."""
        from fewturn.dialogues.rows import to_dataset

        dialogue = self.to_dialogue(id)
        return to_dataset([dialogue] if dialogue.turns else [])

    def _append(self, turn: Turn, updates: Sequence[Update]) -> None:
        self._turns.append(turn)
        self._updates.append(list(updates))
        self._held.append(applied(self._held[-1], updates))

    def _shown(self, held: Held) -> TrackedState:
        return TrackedState.of(held, self._schema, self._turns, self.now)

    def _correction(self, name: str, value: Any, turn: int) -> list[Update]:
        if name not in self._schema:
            raise unknown("slot", str(name), self._schema)
        slot, text = self._schema[name], _as_text(value, name)
        if not normalize(text) and normalize(text) not in map(normalize, slot.values if text else ()):
            return [Update(name, "withdraw")]
        listed = slot.many and normalize(text) != DONTCARE
        updates = [Update(name, "withdraw")] if listed else []
        held = {item.value: item for item in self._held[turn + 1].get(name, ())}
        for words in split_items(text) if listed else [text]:
            if words in held and slot.type != "time":  # confirmed, and so read as it was
                update = held[words]
            else:
                try:
                    spelled, typed, _ = checked_value(slot, words, self.now)
                except FewturnError as error:
                    raise FewturnError(f"{name}: {error}") from None
                exact = _as_text(typed, name) if isinstance(typed, time) else spelled
                update = Update(name, "set", spelled, source=self._last_mention(spelled, turn), words=exact)
            updates.append(update._replace(action="add" if listed else "set", confidence=1.0))
        return updates

    def _last_mention(self, value: str, turn: int) -> Span | None:
        for index in range(turn, -1, -1):
            for speaker in reversed(SPEAKERS):
                for start, end in find(value, getattr(self._turns[index], speaker))[:1]:
                    return Span(index, speaker, start, end)
        return None


def _as_text(value: Any, name: str) -> str:
    """A value as text, which may be given as `state.typed` has it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, time):
        return value.strftime("%I:%M %p")
    if isinstance(value, timedelta):
        return f"{value.total_seconds() / 60:.12g} minutes"
    if isinstance(value, date | Decimal | Money):
        return str(value)
    if isinstance(value, list | tuple):
        return join_items(_as_text(item, name) for item in value)
    return "" if value is None else text_of(value, f'"{name}"').strip()
