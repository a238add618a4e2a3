"""Matching each gold dialogue with its prediction."""

from collections.abc import Iterable, Iterator, Sequence

from fewturn.dialogues.model import Dialogue, find_domain, require_labels
from fewturn.errors import FewturnError
from fewturn.formats.shelf import Spool


def pair_up(truths: Spool, guesses: Spool, domains: Sequence[str]) -> Iterator[tuple[Dialogue, Dialogue]]:
    """The gold dialogues that involve any of `domains` (all, if it is empty) with their predictions, sorted by id."""
    _check_ids(truths, guesses, domains)
    for truth in _wanted(truths, domains):
        if (guess := guesses.first(truth.id)) is None:
            wanted = [dialogue.id for dialogue in _wanted(truths, domains)]
            missing = [name for name in wanted if name not in guesses]
            raise FewturnError(
                f"Predictions are missing for {len(missing):,} of {len(wanted):,} dialogues ({_some(missing)}). "
                f"Predict every dialogue{'' if domains else ', or score one domain with --domain'}."
            )
        require_labels([truth], "scoring", drafts=True)
        _check_turns(truth, guess)
        yield (truth.restricted(domains), guess.restricted(domains)) if domains else (truth, guess)


def _wanted(truths: Spool, domains: Sequence[str]) -> Iterable[Dialogue]:
    return (truth for truth in truths.by_key() if not domains or any(map(truth.involves, domains)))


def _check_ids(truths: Spool, guesses: Spool, domains: Sequence[str]) -> None:
    for side, spool in (("gold data", truths), ("predictions", guesses)):
        if (name := spool.repeated_key()) is not None:
            raise FewturnError(f"The id {name!r} stands twice in the {side}. Give each dialogue its own id.")
    if not truths:
        raise FewturnError("The gold data holds no dialogues, so there is nothing to score.")
    if not truths.domains:
        require_labels(truths, "scoring", drafts=True)
    for domain in domains:
        find_domain(domain, truths.domains)
    if extra := [name for name in guesses.ordered_keys() if name not in truths]:
        raise FewturnError(
            f"The gold data lacks {len(extra):,} of the predicted dialogues ({_some(extra)}). "
            "Score predictions against the data and split that they were made from."
        )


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


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:3])) + (", ..." if len(names) > 3 else "")
