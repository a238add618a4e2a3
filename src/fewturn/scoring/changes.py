"""Judging a turn by what it changes, so that an earlier error does not count again."""

import logging
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise

from fewturn.dialogues.normalize import split_items
from fewturn.scoring.outcomes import Cleaned, Outcome
from fewturn.scoring.scores import KindScores

log = logging.getLogger(__name__)

PLAIN = "plain"
"""The kind of an untagged turn."""

_NOTHING = frozenset[str]()


def right_changes(truths: Sequence[Cleaned], guesses: Sequence[Cleaned], lists: Collection[str]) -> Iterator[bool]:
    """For each turn, whether the prediction changes what the labels change. `lists` are the declared `many` slots."""
    for gold, predicted in zip(pairwise([{}, *truths]), pairwise([{}, *guesses]), strict=True):
        states = (*gold, *predicted)
        slots = {slot for state in states for slot in state}
        yield all(_alike([state.get(slot, _NOTHING) for state in states], slot in lists) for slot in slots)


def _alike(values: Sequence[frozenset[str]], many: bool) -> bool:
    """`values` are one slot's, before and after a turn: first the labelled, then the predicted."""
    was, now, held, holds = values
    if all(given <= accepted and bool(given) == bool(accepted) for given, accepted in ((held, was), (holds, now))):
        return True
    many = many or any(";" in value for value in was | now | held | holds)
    return _change(held, holds, many) <= _change(was, now, many)


def _change(before: frozenset[str], after: frozenset[str], many: bool) -> set[Hashable]:
    """Each accepted spelling of the change: None for no change, the new value, or a list's added and removed items."""
    if before == after or before & after:
        return {None}
    if not many or not after:
        return {*after} or {""}
    olds, news = ([frozenset(split_items(value)) for value in values or [""]] for values in (before, after))
    return {(new - old, old - new) for old in olds for new in news}


def by_kind(judged: Iterable[tuple[Outcome, Iterable[bool]]]) -> dict[str, KindScores]:
    """The accuracy on each kind of turn, `plain` first, from each dialogue's `right_changes`."""
    turns, hits = Counter[str](), Counter[str]()
    for outcome, verdicts in judged:
        for turn, right in zip(outcome.dialogue.turns, verdicts, strict=True):
            kinds = set(turn.kinds or [PLAIN])
            turns.update(kinds)
            hits.update(kinds if right else ())
    ordered = sorted(turns, key=lambda kind: (kind != PLAIN, kind))
    return {kind: KindScores(turns[kind], 100 * hits[kind] / turns[kind]) for kind in ordered}


def carried_over(truths: Sequence[Cleaned], guesses: Sequence[Cleaned]) -> Iterator[bool]:
    """For each predicted slot that the labels keep unchanged at the next turn, whether the prediction keeps it too."""
    for (was, now), (held, holds) in zip(pairwise(truths), pairwise(guesses), strict=True):
        yield from (slot in holds for slot in held if was.get(slot, _NOTHING) & now.get(slot, _NOTHING))


def warn_of_changes(carried: Counter[bool]) -> None:
    if carried[False] > 4 * carried[True]:
        log.warning(
            "The predictions look like each turn's changes, and not whole states: %d of %d values are gone by the next "
            "turn, where the labels keep them. The scores are then too low. Give each turn every value held so far.",
            carried[False],
            carried.total(),
        )
