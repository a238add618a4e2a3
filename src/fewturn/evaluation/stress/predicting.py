"""A system's states for a counterfactual set: from a tracker, from a function, or from a file of predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from datasets import Dataset

from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.errors import FewturnError
from fewturn.evaluation.stress.sets import StressSet
from fewturn.formats.states import parse_state
from fewturn.terminal import progress
from fewturn.tracker.tracker import Tracker

Function = Callable[[list[dict[str, str]]], Mapping[str, Any]]
"""From the `{system, user}` turns so far to the state after them. `Tracker.track` is one."""


class Predicted(NamedTuple):
    real: list[Dialogue]
    altered: dict[str, State]
    """The state after each altered turn, by its row's id."""


def _key(row: Dialogue) -> tuple[str, int, str]:
    """Settings often share an altered turn, which is then asked once."""
    return row.sources[0], len(row.turns), row.turns[-1].user


def by_tracker(tracker: Tracker, cases: StressSet) -> Predicted:
    """Each altered row is tracked whole, since a turn's answer may rest on all that came before it."""
    real = list(iter_dialogues(tracker.track_dataset(to_dataset(cases.real.values()))))
    rows = {_key(row): row for row in cases.rows}
    tracked = tracker.track_dialogues(rows.values(), turns=sum(len(row.turns) for row in rows.values()))
    states = {key: dialogue.turns[-1].state or {} for key, dialogue in zip(rows, tracked, strict=True)}
    return Predicted(real, {row.id: states[_key(row)] for row in cases.rows})


def by_function(function: Function, cases: StressSet) -> Predicted:
    rows = {_key(row): row for row in cases.rows}
    with progress("Tracking", sum(len(d.turns) for d in cases.real.values()) + len(rows), "turn") as advance:

        def ask(name: str, turns: Sequence[Turn]) -> State:
            answer = function([{"system": turn.system, "user": turn.user} for turn in turns])
            state = parse_state(answer, f"The function's answer for {name!r}, turn {len(turns)}")
            if state is None:
                raise FewturnError(
                    f"The function gave None for {name!r}, turn {len(turns)}. Return {{}} for no values."
                )
            advance(1)
            return state

        real = [
            replace(d, turns=[replace(turn, state=ask(d.id, d.turns[:n])) for n, turn in enumerate(d.turns, 1)])
            for d in cases.real.values()
        ]
        states = {key: ask(row.id, row.turns) for key, row in rows.items()}
    return Predicted(real, {row.id: states[_key(row)] for row in cases.rows})


def by_file(predictions: Dataset, cases: StressSet) -> Predicted:
    """Of an altered row, only the last turn needs a state. The scorer checks the real dialogues."""
    given = {dialogue.id: dialogue for dialogue in iter_dialogues(predictions)}
    altered = {}
    for row in cases.rows:
        turns = given.pop(row.id).turns if row.id in given else []
        if len(turns) != len(row.turns) or turns[-1].state is None:
            raise FewturnError(
                f"The predictions have no state for turn {len(row.turns)} of {row.id!r}. "
                "Predict every row of the set that `fewturn stress -o` wrote, and keep its ids and turns."
            )
        altered[row.id] = turns[-1].state
    return Predicted(list(given.values()), altered)
