"""One self-contained page on how a tracker did and where it failed."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from fewturn.dialogues.align import SPEAKERS, Span, find
from fewturn.dialogues.highlights import Line, highlight
from fewturn.dialogues.model import Turn, Values
from fewturn.dialogues.normalize import is_implicit
from fewturn.outputs import Inputs, replace_file
from fewturn.pages.render import render
from fewturn.scoring.compare import Comparison
from fewturn.scoring.outcomes import KINDS, Mistake, Outcome
from fewturn.scoring.scores import Scores, SlotScores

log = logging.getLogger(__name__)

# What a page shows at most. Its figures count everything.
DIALOGUES = 1000
SLOTS = 300
MISTAKES = 6
TURNS = 3
CHARACTERS = 400


@dataclass
class _Slot:
    name: str
    scores: SlotScores
    kinds: Counter[str] = field(default_factory=Counter)
    failing: list[Outcome] = field(default_factory=list)
    """The dialogues that first go wrong in this slot, or in several of which this is the first by name."""
    cases: list["_Case"] = field(default_factory=list)


class _Row(NamedTuple):
    mistake: Mistake
    gold: Values
    predicted: Values


class _Case(NamedTuple):
    outcome: Outcome
    number: int
    """Of the first wrong turn, from 1."""
    turns: list[list[Line]]
    rows: list[_Row]
    more: int


def write_report(result: Scores | Comparison, path: str | Path, *, name: str = "", inputs: Inputs = ()) -> None:
    """Write the HTML report, whole or not at all and over none of `inputs`. `name` says what was scored."""
    comparison = result if isinstance(result, Comparison) else None
    named = [(name or "Tracker", result)] if isinstance(result, Scores) else _both(result)
    sides = [_side(label, scores, DIALOGUES // len(named)) for label, scores in named]
    page = render("report.html", sides=sides, comparison=comparison, kinds=KINDS)
    with replace_file(path, inputs) as draft:
        draft.write_text(page, encoding="utf-8")
    log.info("Wrote the report to %s", path)


def _both(comparison: Comparison) -> list[tuple[str, Scores]]:
    return list(zip(comparison.names, (comparison.first, comparison.second), strict=True))


def _side(name: str, scores: Scores, room: int) -> dict[str, Any]:
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    failing: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in scores.outcomes:
        for mistake in chain.from_iterable(outcome.mistakes):
            kinds[mistake.slot][mistake.kind] += mistake.new
        if (index := outcome.first_wrong) is not None:
            failing[outcome.mistakes[index][0].slot].append(outcome)
    slots = [_Slot(slot, figures, kinds[slot], failing[slot]) for slot, figures in scores.by_slot.items()]
    slots = sorted(slots, key=lambda slot: -slot.kinds.total())[:SLOTS]
    # The slots take turns, so that a rare one keeps its examples when there is no room for all.
    in_turn = chain.from_iterable(zip_longest(*([(slot, outcome) for outcome in slot.failing] for slot in slots)))
    for slot, outcome in islice(filter(None, in_turn), room):
        slot.cases.append(_case(outcome))
    return {
        "name": name,
        "scores": scores,
        "slots": slots,
        "kinds": sum(kinds.values(), Counter[str]()),
        "most": max((count for slot in slots for count in slot.kinds.values()), default=0),
        "failing": sum(map(len, failing.values())),
        "shown": sum(len(slot.cases) for slot in slots),
    }


def _case(outcome: Outcome) -> _Case:
    index = outcome.first_wrong or 0
    gold, predicted, mistakes = outcome.dialogue.turns[index], outcome.predicted.turns[index], outcome.mistakes[index]
    rows = [_Row(mistake, _held(gold, mistake.slot), _held(predicted, mistake.slot)) for mistake in mistakes[:MISTAKES]]
    turns = [Turn(_clipped(t.system), _clipped(t.user)) for t in outcome.dialogue.turns[: index + 1][-TURNS:]]
    values = [(value, "gold") for row in rows for value in row.gold]
    values += [(value, "predicted") for row in rows for value in row.predicted]
    marks = (
        (Span(place, speaker, *hit), label)
        for place, turn in enumerate(turns)
        for speaker, text in zip(SPEAKERS, (turn.system, turn.user), strict=True)
        for value, label in values
        if not is_implicit(value)
        for hit in find(value, text)[-2:]
    )
    return _Case(outcome, index + 1, highlight(turns, marks), rows, len(mistakes) - len(rows))


def _held(turn: Turn, slot: str) -> Values:
    state = turn.state or {}
    return tuple(_clipped(value) for key in state if key.casefold() == slot.casefold() for value in state[key])[:3]


def _clipped(text: str) -> str:
    return text if len(text) <= CHARACTERS else f"{text[: CHARACTERS // 2]} […] {text[-CHARACTERS // 2 :]}"
