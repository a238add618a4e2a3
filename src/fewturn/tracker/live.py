"""A conversation that is tracked as it goes on."""

from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from typing import NamedTuple, TypeVar

from datasets import Dataset

from fewturn.dialogues.align import Span, align
from fewturn.dialogues.model import DONTCARE, Dialogue, Turn, domains_in
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError, unknown
from fewturn.formats.fields import text_of
from fewturn.tracker.generative.adapter import Change, Changes
from fewturn.tracker.generative.queries import MAX_UTTERANCE, Point


class _Sourced(NamedTuple):
    value: str
    confidence: float
    source: Span | None


_Entry = TypeVar("_Entry", Change, _Sourced)


def applied(state: dict[str, _Entry], changes: dict[str, _Entry]) -> dict[str, _Entry]:
    """The state after a turn's changes, for live and batch tracking alike."""
    return {slot: entry for slot, entry in (state | changes).items() if entry.value}


class TrackedState(dict[str, str]):
    """From slot to value. It is a copy, so changing it leaves the conversation as it is."""

    confidence: dict[str, float]
    """For each slot, the model's probability that the turn which set it gave it a value. 1 after a correction."""
    source: dict[str, Span | None]
    """Where each value was said. None for one that is not quoted, such as yes, no and dontcare."""


class Conversation:
    """Get one from `Tracker.start`. Any number of them may run on one tracker, in any threads."""

    def __init__(self, schema: Schema, changes: Callable[[Sequence[Point]], list[Changes]], reach: int) -> None:
        """`reach` is the most turns that one query shows."""
        self._schema, self._find_changes, self._reach = schema, changes, reach
        self._turns: list[Turn] = []
        self._changes: list[dict[str, _Sourced]] = []
        self._states: list[dict[str, _Sourced]] = [{}]  # before the first turn, and after each
        self._lock = Lock()

    def __repr__(self) -> str:
        return f"Conversation({len(self._turns)} turns, {self.state})"

    @property
    def state(self) -> TrackedState:
        with self._lock:
            return _shown(self._states[-1])

    @property
    def states(self) -> list[TrackedState]:
        """The state after each turn."""
        with self._lock:
            return [_shown(state) for state in self._states[1:]]

    def update(self, user: str, *, system: str | None = "") -> TrackedState:
        """Add what the system said and the user's reply to it. After an error the conversation is as it was."""
        turn = Turn(_utterance("" if system is None else system, "system"), _utterance(user, "user"))
        with self._lock:
            recent = [*self._turns[-self._reach :], turn]
            [found] = self._find_changes([(recent, len(recent) - 1)])
            changes = self._sourced(found, recent, len(self._turns))
            state = applied(self._states[-1], changes)
            self._turns.append(turn)
            self._changes.append(changes)
            self._states.append(state)
            return _shown(state)

    def correct(self, values: Mapping[str, str | None], turn: int = -1) -> TrackedState:
        """Set slots by hand at `turn`, counted from 0, and return the latest state. None or "" withdraws a value.

        A correction holds until a later turn changes that slot.
        """
        corrections = {slot: Change(self._checked(slot, value), 1.0) for slot, value in values.items()}
        with self._lock:
            count = len(self._turns)
            if not -count <= turn < count:
                remedy = f"Give a number from 0 to {count - 1}." if count else "Call `update` first."
                raise FewturnError(f"The conversation has no turn {turn} to correct. {remedy}")
            turn %= count
            self._changes[turn] |= self._sourced(corrections, self._turns[: turn + 1], turn)
            for index in range(turn, count):
                self._states[index + 1] = applied(self._states[index], self._changes[index])
            return _shown(self._states[-1])

    def to_dialogue(self, id: str = "conversation") -> Dialogue:
        """The turns so far, labelled with their states as corrected."""
        with self._lock:
            turns = [
                Turn(turn.system, turn.user, {slot: (entry.value,) for slot, entry in state.items()})
                for turn, state in zip(self._turns, self._states[1:], strict=True)
            ]
        return Dialogue(id, domains_in(turns), turns)

    def to_dataset(self, id: str = "conversation") -> Dataset:
        """The same as one row, which `train`, `score` and the file writers take."""
        dialogue = self.to_dialogue(id)
        return to_dataset([dialogue] if dialogue.turns else [])

    def _sourced(self, changes: Changes, turns: Sequence[Turn], index: int) -> dict[str, _Sourced]:
        """`changes` with the words behind them. `turns` end with the one that made them, which has this `index`."""
        last = Turn(turns[-1].system, turns[-1].user, {slot: (c.value,) for slot, c in changes.items() if c.value})
        sources = {
            fact.slot: fact.source._replace(turn=fact.source.turn + index + 1 - len(turns))
            for fact in align(Dialogue("", (), [*turns[:-1], last]), self._schema)
            if fact.source
        }
        return {slot: _Sourced(c.value, c.confidence, sources.get(slot)) for slot, c in changes.items()}

    def _checked(self, slot: str, value: str | None) -> str:
        if slot not in self._schema:
            raise unknown("slot", str(slot), self._schema)
        text = "" if value is None else _utterance(value, slot).strip()
        key = normalize(text)
        spellings = {normalize(choice): choice for choice in self._schema[slot].values}
        return spellings.get(key) or (key if key in ("", DONTCARE) else text)


def _utterance(given: object, name: str) -> str:
    text = text_of(given, f'"{name}"')
    if len(text) > MAX_UTTERANCE:
        raise FewturnError(f'"{name}" has {len(text):,} characters; the limit is {MAX_UTTERANCE:,}. Shorten it.')
    return text


def _shown(entries: Mapping[str, _Sourced]) -> TrackedState:
    state = TrackedState({slot: entry.value for slot, entry in entries.items()})
    state.confidence = {slot: entry.confidence for slot, entry in entries.items()}
    state.source = {slot: entry.source for slot, entry in entries.items()}
    return state
