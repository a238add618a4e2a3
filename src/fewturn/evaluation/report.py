"""One self-contained page on how a tracker did and where it failed."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from fewturn.evaluation.failures import failure
from fewturn.outputs import Inputs, replace_file
from fewturn.pages.render import render
from fewturn.scoring.compare import Comparison
from fewturn.scoring.outcomes import KINDS
from fewturn.scoring.scores import Scores, SlotScores

log = logging.getLogger(__name__)

# What a page shows at most. Its figures count everything.
DIALOGUES = 1000
SLOTS = 300


@dataclass
class _Slot:
    name: str
    scores: SlotScores
    kinds: Counter[str]
    failing: list[int]
    """The places, among the outcomes, of the dialogues in which it goes wrong."""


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
    failing: dict[str, dict[int, None]] = defaultdict(dict)
    for place, outcome in enumerate(scores.outcomes):
        for mistake in chain.from_iterable(outcome.mistakes):
            kinds[mistake.slot][mistake.kind] += mistake.new
            failing[mistake.slot][place] = None
    slots = [_Slot(slot, figures, kinds[slot], list(failing[slot])) for slot, figures in scores.by_slot.items()]
    slots = sorted(slots, key=lambda slot: -slot.kinds.total())[:SLOTS]
    # The slots take turns, so that a rare one keeps its examples when there is no room for all.
    in_turn = dict.fromkeys(chain.from_iterable(zip_longest(*(slot.failing for slot in slots))))
    chosen = islice((place for place in in_turn if place is not None), room)
    failures = [failure(scores.outcomes[place]) for place in sorted(chosen)]
    index = defaultdict(list)
    for number, shown in enumerate(failures, 1):
        for exchange in chain.from_iterable(run for _, run in shown.runs):
            for error in exchange.errors:
                index[error.mistake.slot].append((number, shown.outcome.dialogue.id, exchange.number, error))
    return {
        "name": name,
        "scores": scores,
        "slots": slots,
        "kinds": sum(kinds.values(), Counter[str]()),
        "most": max((count for slot in slots for count in slot.kinds.values()), default=0),
        "failing": sum(outcome.hits < outcome.turns for outcome in scores.outcomes),
        "failures": failures,
        "index": dict(index),
    }
