"""Tracking with generative adapters. No answer depends on the state, so a turn needs only the text before it."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from fewturn.dialogues.align import align
from fewturn.dialogues.model import DONTCARE, Dialogue, Turn
from fewturn.dialogues.schema import Schema
from fewturn.tracker.generative.adapter import Changes, GenerativeAdapter
from fewturn.tracker.generative.queries import RECALL_WINDOW, Point
from fewturn.tracker.updates import Update
from fewturn.values import split_items


class GenerativeEngine:
    def __init__(self, adapters: Sequence[GenerativeAdapter]) -> None:
        self._adapters = adapters
        # The first call clears any padding that the tokenizer was saved with, which two threads must not do at once.
        adapters[0].base.tokens("")

    def track(self, dialogues: Sequence[Sequence[Turn]], now: datetime | None) -> list[list[list[Update]]]:
        found = iter(self._updates([(turns, index) for turns in dialogues for index in range(len(turns))]))
        return [[next(found) for _ in turns] for turns in dialogues]

    def advance(self, progress: None, turns: Sequence[Turn], now: datetime | None) -> tuple[list[Update], None]:
        return self._updates([(turns, len(turns) - 1)])[0], None

    def _updates(self, points: Sequence[Point]) -> list[list[Update]]:
        found: list[list[Update]] = [[] for _ in points]
        for adapter in self._adapters if points else ():
            for updates, point, changes in zip(found, points, adapter.changes(points), strict=True):
                updates += _sourced(changes, point, adapter.schema) if changes else ()
        return found


def _sourced(changes: Changes, point: Point, schema: Schema) -> Iterator[Update]:
    """The changes with the words behind them."""
    turns, index = point
    first = max(0, index - RECALL_WINDOW // 2)
    shown = [Turn(turn.system, turn.user) for turn in turns[first : index + 1]]
    shown[-1].state = {slot: (change.value,) for slot, change in changes.items() if change.value}
    recent = Dialogue("", (), shown)
    spans = {found.slot: found.source for found in align(recent, schema) if found.source}
    for slot, (value, confidence) in changes.items():
        span = spans.get(slot)
        source = span and span._replace(turn=span.turn + first)
        if not value:
            yield Update(slot, "withdraw", "", confidence)
        elif schema[slot].many and value != DONTCARE:
            yield from (Update(slot, "add", item, confidence, source) for item in split_items(value))
        else:
            typed = span and schema[slot].type not in ("open", "categorical")
            yield Update(slot, "set", value, confidence, source, span.text(recent) if span and typed else "")
