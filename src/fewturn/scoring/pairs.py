"""Matching each gold dialogue with its prediction."""

from collections.abc import Sequence

from datasets import Dataset

from fewturn.dialogues.model import Dialogue, find_domain, require_labels
from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError


def pair_up(gold: Dataset, predicted: Dataset, domains: Sequence[str]) -> list[tuple[Dialogue, Dialogue]]:
    """The gold dialogues that involve any of `domains` (all, if it is empty) with their predictions, sorted by id."""
    truths, guesses = _by_id(gold, "gold data"), _by_id(predicted, "predictions")
    if not truths:
        raise FewturnError("The gold data holds no dialogues, so there is nothing to score.")
    known = {name for truth in truths.values() for name in truth.domains}
    if not known:
        require_labels(truths.values(), "scoring")
    for domain in domains:
        find_domain(domain, known)
    wanted = sorted(name for name, truth in truths.items() if not domains or any(map(truth.involves, domains)))
    if extra := [name for name in guesses if name not in truths]:
        raise FewturnError(
            f"The gold data lacks {len(extra):,} of the predicted dialogues ({_some(extra)}). "
            "Score predictions against the data and split that they were made from."
        )
    if missing := [name for name in wanted if name not in guesses]:
        raise FewturnError(
            f"Predictions are missing for {len(missing):,} of {len(wanted):,} dialogues ({_some(missing)}). "
            f"Predict every dialogue{'' if domains else ', or score one domain with --domain'}."
        )
    pairs = [(truths[name], guesses[name]) for name in wanted]
    for truth, guess in pairs:
        require_labels([truth], "scoring")
        _check_turns(truth, guess)
    return [(truth.restricted(domains), guess.restricted(domains)) for truth, guess in pairs] if domains else pairs


def _check_turns(truth: Dialogue, guess: Dialogue) -> None:
    if not truth.turns:
        raise FewturnError(f"Dialogue {truth.id!r} has no turns. Remove it from the gold data.")
    if len(truth.turns) != len(guess.turns):
        raise FewturnError(
            f"Dialogue {truth.id!r} has {len(truth.turns)} turns in the gold data and {len(guess.turns)} in the "
            "predictions. Predict one state for every turn."
        )
    for number, turn in enumerate(guess.turns, 1):
        if turn.state is None:
            raise FewturnError(
                f"Dialogue {guess.id!r}, turn {number} has no state in the predictions. "
                'Add "state" to every turn; {} predicts that nothing is set.'
            )


def _by_id(dataset: Dataset, side: str) -> dict[str, Dialogue]:
    found: dict[str, Dialogue] = {}
    for dialogue in iter_dialogues(dataset):
        if dialogue.id in found:
            raise FewturnError(f"The id {dialogue.id!r} stands twice in the {side}. Give each dialogue its own id.")
        found[dialogue.id] = dialogue
    return found


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:3])) + (", ..." if len(names) > 3 else "")
