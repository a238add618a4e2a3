"""A failing dialogue as the report shows it: every error at its turn, with the words behind both values marked."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from fewturn.dialogues.align import SPEAKERS, Span, Speaker, find
from fewturn.dialogues.highlights import Line, highlight
from fewturn.dialogues.model import Turn, Values
from fewturn.dialogues.normalize import is_implicit, split_items
from fewturn.scoring.outcomes import Mistake, Outcome

# What a dialogue shows at most.
TURNS = 60
MISTAKES = 10
CHARACTERS = 400


class Error(NamedTuple):
    mistake: Mistake
    gold: Values
    predicted: Values


class Exchange(NamedTuple):
    number: int
    lines: list[Line]
    kinds: tuple[str, ...]
    errors: list[Error]
    more: int
    """The errors that there is no room for."""


class FailedDialogue(NamedTuple):
    outcome: Outcome
    runs: list[tuple[bool, list[Exchange]]]
    """Runs of turns, each after whether it bears on an error. The others are folded away."""
    cut: bool
    """Whether there are errors after the last turn shown."""


def failure(outcome: Outcome) -> FailedDialogue:
    new = {at: found for at, mistakes in enumerate(outcome.mistakes) if (found := [m for m in mistakes if m.new])}
    start = max(min(new) + 1 - TURNS // 2, 0)
    end = max(at for at in new if at < start + TURNS) + 1
    gold, predicted = outcome.dialogue.turns[start:end], outcome.predicted.turns[start:end]
    turns = [Turn(_clipped(turn.system), _clipped(turn.user)) for turn in gold]
    errors = [
        [Error(m, _held(truth, m.slot), _held(guess, m.slot)) for m in new.get(at, [])[:MISTAKES]]
        for at, (truth, guess) in enumerate(zip(gold, predicted, strict=True), start)
    ]
    marks = [mark for at, own in enumerate(errors) for error in own for mark in _marks(turns[: at + 1], error)]
    telling = {span.turn for span, _ in marks} | {at - back for at, own in enumerate(errors) if own for back in (0, 1)}
    exchanges = [
        Exchange(start + at + 1, lines, gold[at].kinds, errors[at], len(new.get(start + at, ())) - len(errors[at]))
        for at, lines in enumerate(highlight(turns, _disjoint(marks)))
    ]
    runs = groupby(exchanges, lambda exchange: exchange.number - start - 1 in telling)
    return FailedDialogue(outcome, [(shown, list(run)) for shown, run in runs], max(new) >= end)


def _marks(turns: list[Turn], error: Error) -> Iterator[tuple[Span, str]]:
    """The latest turn's mentions of each value, or of each item in which two lists differ."""
    gold, predicted = ({item for value in side for item in split_items(value)} for side in error[1:])
    for label, values in (("gold", gold - predicted), ("predicted", predicted - gold)):
        for value in sorted(value for value in values if not is_implicit(value)):
            by_turn = (_mentions(value, turns[at], at) for at in reversed(range(len(turns))))
            yield from ((span, label) for span in next(filter(None, by_turn), []))


def _mentions(value: str, turn: Turn, at: int) -> list[Span]:
    said = zip(SPEAKERS, (turn.system, turn.user), strict=True)
    return [Span(at, speaker, *hit) for speaker, text in said for hit in find(value, text)[-2:]]


def _disjoint(marks: list[tuple[Span, str]]) -> Iterator[tuple[Span, str]]:
    """Overlapping marks cut at each other's edges. Words under both get both labels."""
    utterances: dict[tuple[int, Speaker], list[tuple[Span, str]]] = defaultdict(list)
    for span, label in marks:
        utterances[span.turn, span.speaker].append((span, label))
    for (turn, speaker), own in utterances.items():
        for start, end in pairwise(sorted({edge for span, _ in own for edge in (span.start, span.end)})):
            if labels := sorted({label for span, label in own if span.start <= start and end <= span.end}):
                yield Span(turn, speaker, start, end), " ".join(labels)


def _held(turn: Turn, slot: str) -> Values:
    state = turn.state or {}
    return tuple(_clipped(value) for key in state if key.casefold() == slot.casefold() for value in state[key])[:3]


def _clipped(text: str) -> str:
    return text if len(text) <= CHARACTERS else f"{text[: CHARACTERS // 2]} […] {text[-CHARACTERS // 2 :]}"
