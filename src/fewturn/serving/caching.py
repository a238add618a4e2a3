"""Sparing a request the turns that this process has read before. The answers are the same without it."""

import hashlib
import json
from collections import OrderedDict
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from threading import Lock
from typing import Any, NamedTuple

from fewturn.dialogues.model import Turn
from fewturn.tracker.onepass.engine import OnePassEngine
from fewturn.tracker.tracker import Tracker
from fewturn.tracker.updates import Update

_ENTRY_BYTES = 2**16
"""What an entry is taken to weigh at least, which bounds their number."""


class CachingTracker(Tracker):
    """The same adapters, with at most about `size` bytes of recent readings."""

    def __init__(self, tracker: Tracker, size: int) -> None:
        super().__init__(tracker.adapters)
        share = size // len(self._engines)
        self._engines = [_CachingEngine(e, share) if isinstance(e, OnePassEngine) else e for e in self._engines]


class _Reading(NamedTuple):
    progress: Any
    updates: tuple[list[Update], ...]
    size: int


class _CachingEngine:
    """It reads a turn at a time, so that where a reading was taken up makes no difference to its rounding."""

    def __init__(self, engine: OnePassEngine, size: int) -> None:
        self._engine, self._room, self._lock = engine, size, Lock()
        self._readings: OrderedDict[bytes, _Reading] = OrderedDict()

    def track(self, dialogues: Sequence[Sequence[Turn]], now: datetime | None) -> list[list[list[Update]]]:
        return [self._read(turns, now or datetime.now()) for turns in dialogues]

    def advance(self, progress: Any, turns: Sequence[Turn], now: datetime | None) -> tuple[list[Update], None]:
        return self._read(turns, now or datetime.now())[-1], None

    def _read(self, turns: Sequence[Turn], now: datetime) -> list[list[Update]]:
        keys = list(accumulate(turns, _digest, initial=now.date().isoformat().encode()))  # of each start of the turns
        with self._lock:
            known = next((count for count in reversed(range(len(turns))) if keys[count] in self._readings), 0)
            latest = before = self._readings[keys[known]] if known else _Reading(None, (), 0)
        for count in range(known + 1, len(turns) + 1):
            updates, progress = self._engine.advance(latest.progress, turns[:count], now)
            size = max(_ENTRY_BYTES, self._engine.bytes_held(progress))
            before, latest = latest, _Reading(progress, (*latest.updates, updates), size)
        with self._lock:
            for key in keys[max(0, known - 1) : -2]:
                self._forget(key)
            # The turn before is kept for a retry. It mostly shares the latest one's memory, and leaves before it.
            if len(turns) > 1:
                self._keep(keys[-2], before._replace(size=_ENTRY_BYTES))
            if turns:
                self._keep(keys[-1], latest)
            while self._room < 0:
                self._forget(next(iter(self._readings)))
        return list(latest.updates)

    def _keep(self, key: bytes, reading: _Reading) -> None:
        self._forget(key)
        self._readings[key] = reading
        self._room -= reading.size

    def _forget(self, key: bytes) -> None:
        if reading := self._readings.pop(key, None):
            self._room += reading.size


def _digest(before: bytes, turn: Turn) -> bytes:
    return hashlib.sha256(before + json.dumps([turn.system, turn.user]).encode()).digest()
