"""What went wrong in each dialogue."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fewturn.dialogues.model import Dialogue

Cleaned = Mapping[str, frozenset[str]]
"""A state as the scorer compares it."""

KINDS = {
    "missed": "The gold state has a value and the prediction has none.",
    "outdated": "The prediction holds an earlier gold value, which has since changed or been withdrawn.",
    "wrong slot": "The predicted value belongs to another slot, which lacks it.",
    "extra": "The prediction has a value and the gold state has none.",
    "wrong value": "Both have a value, and they differ.",
}
"""A mistake is of the first kind that fits."""


class Mistake(NamedTuple):
    slot: str
    kind: str
    new: bool
    """False where the turn only carries over the mistake of the turn before."""


@dataclass(frozen=True)
class Outcome:
    """One scored dialogue, with the labels of the scored domains alone."""

    dialogue: Dialogue
    predicted: Dialogue
    mistakes: tuple[tuple[Mistake, ...], ...]
    """For each turn, its wrong slots."""

    @property
    def turns(self) -> int:
        return len(self.mistakes)

    @property
    def hits(self) -> int:
        """The turns whose whole state is right."""
        return self.mistakes.count(())

    @property
    def first_wrong(self) -> int | None:
        """The index of the first turn with a mistake."""
        return next((index for index, found in enumerate(self.mistakes) if found), None)


def classify(
    truths: Sequence[Cleaned], guesses: Sequence[Cleaned], wrong: Sequence[Collection[str]]
) -> Iterator[tuple[Mistake, ...]]:
    """Each turn's mistakes, from the states and the slots that the scorer found wrong."""
    nothing = frozenset[str]()
    so_far: dict[str, set[str]] = {}
    before: dict[str, tuple[frozenset[str], frozenset[str]]] = {}
    for truth, guess, slots in zip(truths, guesses, wrong, strict=True):
        now = {slot: (truth.get(slot, nothing), guess.get(slot, nothing)) for slot in sorted(slots)}
        found = []
        for slot, (accepted, given) in now.items():
            if not given:
                kind = "missed"
            elif given <= so_far.get(slot, nothing):
                kind = "outdated"
            elif any(given <= lacking for lacking, _ in now.values()):
                kind = "wrong slot"
            else:
                kind = "wrong value" if accepted else "extra"
            was_accepted, was_given = before.get(slot, (nothing, nothing))
            carried = given == was_given and (accepted == was_accepted or bool(accepted & was_accepted))
            found.append(Mistake(slot, kind, not carried))
        yield tuple(found)
        for slot, values in truth.items():
            so_far.setdefault(slot, set()).update(values)
        before = now
