"""A dialogue-trained base as the classifier: what it finds in a turn, after the turns before it."""

import json
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

import fewturn
from fewturn.dialogues.model import Turn
from fewturn.dialogues.schema import Schema

from .filters import Detection
from .prompts import Case

if TYPE_CHECKING:
    from fewturn.tracker.adapter import Base, Engine
    from fewturn.tracker.updates import Update

LEAST_CHANCE = 0.15
"""A change that the tracker rejects still counts as found from this chance on. Chosen on validation domains."""


def detect(base: "Base", cases: Sequence[Case]) -> list[list[Detection]]:
    """Cases are read in sorted order, so that those of one dialogue share the reading of its turns."""
    found: dict[Case, list[Detection]] = {}
    read: list[tuple[tuple[str, str, str], Any]] = []
    for case in sorted(cases, key=_path):
        path, engine = _path(case), _engine(cast(Hashable, base), case.schema)
        turns = [Turn(system, user) for _, system, user in path]
        shared = next((at for at, (step, _) in enumerate(read) if at == len(path) - 1 or step != path[at]), len(read))
        del read[shared:]
        for at in range(shared, len(path)):
            updates, progress = engine.advance(read[-1][1] if read else None, turns[: at + 1], None)
            read.append((path[at], progress))
        found[case] = [_detection(u, at) for u in updates if u.action != "doubt" or u.confidence >= LEAST_CHANCE]
    return [found[case] for case in cases]


def _path(case: Case) -> list[tuple[str, str, str]]:
    return [(case.schema, system, user) for system, user in (*case.history, (case.system, case.user))]


def _detection(update: "Update", turn: int) -> Detection:
    source = update.source
    place = source[2:] if source and (source.turn, source.speaker) == (turn, "user") else (0, 0)
    return Detection(update.slot, "" if update.action == "remove" else update.value, *place, update.confidence)


@lru_cache(maxsize=32)
def _engine(base: "Base", schema: str) -> "Engine":
    [adapter] = fewturn.Tracker.from_schema(Schema.from_dict(json.loads(schema)), base=base).adapters
    return adapter.engine([adapter])
