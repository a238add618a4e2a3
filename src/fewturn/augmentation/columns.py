"""Dialogues straight into Arrow columns. Going through a nested dict for each costs as much as making them."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa

from fewturn.dialogues.model import Dialogue, Values
from fewturn.dialogues.rows import DIALOGUE_FEATURES


def dialogue_table(dialogues: Iterable[Dialogue]) -> pa.Table:
    """The table of `rows.to_row` for labelled dialogues. Each can be freed as soon as it has been read."""
    heads: dict[str, list[object]] = {name: [] for name in DIALOGUE_FEATURES if name != "turns"}
    systems: list[str] = []
    users: list[str] = []
    slots: list[str] = []
    values: list[Values] = []
    kinds: list[tuple[str, ...]] = []
    declined: list[tuple[str, ...]] = []
    turn_ends, state_ends = [0], [0]
    for dialogue in dialogues:
        for name, column in heads.items():
            column.append(getattr(dialogue, name))
        for turn in dialogue.turns:
            systems.append(turn.system)
            users.append(turn.user)
            kinds.append(turn.kinds)
            declined.append(turn.declined)
            if turn.state:
                slots += turn.state
                values += turn.state.values()
            state_ends.append(len(slots))
        turn_ends.append(len(users))
    states = _lists(state_ends, pa.StructArray.from_arrays([_texts(slots), _text_lists(values)], ["slot", "values"]))
    turns = pa.StructArray.from_arrays(
        [_texts(systems), _texts(users), states, _text_lists(kinds), _text_lists(declined)],
        ["system", "user", "state", "kinds", "declined"],
    )
    return pa.table(heads | {"turns": _lists(turn_ends, turns)}, schema=DIALOGUE_FEATURES.arrow_schema)


def _texts(texts: list[str]) -> pa.Array:
    return pa.array(texts, pa.string())


def _text_lists(lists: list[tuple[str, ...]]) -> pa.Array:
    return _lists(np.cumsum([0, *map(len, lists)]), _texts(list(chain.from_iterable(lists))))


def _lists(ends: Iterable[int], items: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array(ends, pa.int32()), items)
