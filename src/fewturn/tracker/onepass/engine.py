"""Tracking with the adapters of one base: all their slots share one reading of the dialogue."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fewturn.dialogues.model import Turn
from fewturn.dialogues.schema import Schema
from fewturn.tracker.onepass import outcomes
from fewturn.tracker.onepass.decoding import LEAST_DOUBT, Question, Scores, decode, softmax
from fewturn.tracker.onepass.layout import READOUT, SCHEMA, Tokens, TurnEncoder, attention, encode_schema, joined
from fewturn.tracker.onepass.prompts import PromptRows, Prompts
from fewturn.tracker.onepass.tokenizing import Speller
from fewturn.tracker.updates import Update

_TOKENS_AT_ONCE = 384
_STILL_SEEN = 0.85


class Runtime(Protocol):
    """Runs `network.Network` on one sequence. Its memory is its own business, and is never changed in place."""

    speller: Speller
    layers: int
    width: int
    temperature: float
    cores: int | None
    """How many dialogues to read at once, each a turn at a time. None packs many turns into a call, as suits a GPU."""

    def run(
        self,
        tokens: Tokens,
        attention: NDArray[np.int32],
        readouts: NDArray[np.intp],
        prompts: Scores,
        prompt_rows: NDArray[np.int64],
        memory: Any,
    ) -> tuple[Scores, Scores, Any]: ...

    def recall(self, memory: Any, kept: NDArray[np.intp]) -> Any:
        """The memory of some of its tokens."""


class _Memory(NamedTuple):
    keys: Tokens
    states: Any


class _Progress(NamedTuple):
    """How far a live conversation has been read."""

    encoder: TurnEncoder
    memory: _Memory


class OnePassEngine:
    def __init__(self, runtime: Runtime, schema: Schema, typed: Collection[str], prompts: Sequence[Prompts]) -> None:
        """`typed` are the slots whose type binds their values."""
        self._runtime, self._slots = runtime, encode_schema(schema, runtime.speller)
        self._questions = [(name, slot, name in typed) for name, slot in schema.items()]
        self._rows = PromptRows(schema, [name for some in prompts for name in some.names], runtime.layers)
        self._prompts = np.concatenate([np.zeros((1, runtime.width), np.float32), *(some.vectors for some in prompts)])

    @cached_property
    def _schema_memory(self) -> _Memory:
        descriptions = self._slots.descriptions
        memory = _Memory(descriptions[:0], None)
        by_slot = np.split(descriptions, np.flatnonzero(descriptions["place"] == 0)[1:])
        for tokens in _packed(by_slot, _TOKENS_AT_ONCE):
            memory = self._run(tokens, memory, [], None)[1]
        return memory

    def bytes_held(self, progress: _Progress) -> int:
        """Roughly: a key and a value in float32 for each layer and token, but for the schema's, which are shared."""
        tokens = len(progress.memory.keys) - len(self._slots.descriptions)
        return tokens * self._runtime.layers * self._runtime.width * 8

    def advance(self, progress: Any, turns: Sequence[Turn], now: datetime | None) -> tuple[list[Update], _Progress]:
        """The last turn's updates. `progress` is what the call for the turn before returned, or None."""
        encoder, memory = progress or (TurnEncoder(self._slots, self._runtime.speller), self._schema_memory)
        encoder = copy(encoder)
        found: list[list[Update]] = []
        for turn in turns[encoder.turn :]:  # one at a time, so that a resumed conversation rounds as an unbroken one
            found, memory = self._run(encoder.encode(turn), memory, [turns], now)
        return found[-1], _Progress(encoder, memory)

    def track(self, dialogues: Sequence[Sequence[Turn]], now: datetime | None = None) -> list[list[list[Update]]]:
        """The updates of each turn of each dialogue."""
        memory, cores = self._schema_memory, self._runtime.cores
        if cores is None:
            return self._track(dialogues, now, memory, _TOKENS_AT_ONCE)
        if cores == 1 or len(dialogues) == 1:
            return [self._track([turns], now, memory, 0)[0] for turns in dialogues]
        longest_first = sorted(range(len(dialogues)), key=lambda n: -len(dialogues[n]))  # so that no core ends idle
        with ThreadPoolExecutor(cores) as pool:
            found = pool.map(lambda n: self._track([dialogues[n]], now, memory, 0)[0], longest_first)
            return [updates for _, updates in sorted(zip(longest_first, found, strict=True))]

    def _track(
        self, dialogues: Sequence[Sequence[Turn]], now: datetime | None, memory: _Memory, at_once: int
    ) -> list[list[list[Update]]]:
        found: list[list[Update]] = []
        for tokens in _packed(self._encoded(dialogues), at_once):
            more, memory = self._run(tokens, memory, dialogues, now)
            found += more
        stream = iter(found)
        return [[next(stream) for _ in turns] for turns in dialogues]

    def _encoded(self, dialogues: Sequence[Sequence[Turn]]) -> Iterator[Tokens]:
        for number, turns in enumerate(dialogues):
            yield from map(TurnEncoder(self._slots, self._runtime.speller, number).encode, turns)

    def _run(
        self, tokens: Tokens, memory: _Memory, dialogues: Sequence[Sequence[Turn]], now: datetime | None
    ) -> tuple[list[list[Update]], _Memory]:
        memory = self._in_sight(memory, tokens[0])
        keys, readouts = joined([memory.keys, tokens]), np.flatnonzero(tokens["role"] == READOUT)
        logits, inside, states = self._runtime.run(
            tokens, attention(tokens, keys), readouts, self._prompts, self._rows.of(tokens), memory.states
        )
        chances = softmax(logits / self._runtime.temperature)
        found: list[list[Update]] = [[] for _ in range(len(readouts) // len(self._questions))]
        for row in np.flatnonzero(chances[:, outcomes.NO_CHANGE] < 1 - LEAST_DOUBT):
            turn, slot = divmod(int(row), len(self._questions))
            question = Question(*self._questions[slot], keys, dialogues[tokens["dialogue"][readouts[row]]], now)
            found[turn] += decode(question, chances[row], inside[row])
        return found, _Memory(keys, states)

    def _in_sight(self, memory: _Memory, token: np.void) -> _Memory:
        """Forgets the dialogues and turns that neither `token` nor any after it can see, once they are worth a copy."""
        keys = memory.keys
        kept = (keys["role"] == SCHEMA) | ((keys["dialogue"] == token["dialogue"]) & (keys["turn"] >= token["since"]))
        if np.count_nonzero(kept) >= _STILL_SEEN * len(kept):
            return memory
        return _Memory(keys[kept], self._runtime.recall(memory.states, np.flatnonzero(kept)))


def _packed(pieces: Iterable[Tokens], size: int) -> Iterator[Tokens]:
    """Runs of whole pieces, which pay no heed to where a dialogue ends, so that nothing is padded."""
    parts: list[Tokens] = []
    for tokens in pieces:
        if parts and sum(map(len, parts)) + len(tokens) > size:
            yield joined(parts)
            parts = []
        parts.append(tokens)
    if parts:
        yield joined(parts)
