"""The findings of `fewturn check` on one file or split."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from fewturn.dialogues.digests import masked_digest
from fewturn.dialogues.model import Dialogue
from fewturn.formats.shelf import Shelf

Level = Literal["error", "warning"]
"""An error stops a command or spoils a score. A warning is worth a look."""

_COUNTED = ("dialogues", "questions", "turns", "unlabelled turns", "synthetic dialogues", "drafts")


class Problem(NamedTuple):
    level: Level
    kind: str
    message: str


@dataclass
class Coverage:
    dialogues: int = 0
    values: int = 0
    """Distinct ones."""
    never_said: int = 0
    together: dict[str, float] = field(default_factory=dict)
    """Of the turns that set the slot, the percentage that also set each other slot; the commonest first."""
    seen_in_training: float | None = None
    """Of the values that turns give the slot, the percentage that the training data has for it too."""


@dataclass
class Report:
    name: str
    listed: int | None = None
    """How many `problems` of a kind are kept."""
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_COUNTED, 0))
    domains: dict[str, int] = field(default_factory=dict)
    slots: dict[str, Coverage] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    totals: Counter[tuple[Level, str]] = field(default_factory=Counter)
    """How many problems there are of each level and kind."""
    placed: Callable[[], Iterable[tuple[str, Dialogue]]] = tuple
    """Gives the dialogues again, with their places."""
    values: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """How many turns give each slot each value."""
    training: str | None = None
    """The data that `seen_in_training` refers to."""

    @property
    def errors(self) -> int:
        return sum(count for (level, _), count in self.totals.items() if level == "error")

    def add(self, level: Level, kind: str, message: str) -> None:
        self.totals[level, kind] += 1
        if self.listed is None or self.totals[level, kind] <= self.listed:
            self.problems.append(Problem(level, kind, message))

    def count_seen(self, training: "Report") -> None:
        """Note how many of these values `training` has. A score on those says little about new ones."""
        known = {slot.casefold(): counts for slot, counts in training.values.items()}
        self.training = training.name
        for slot, counts in self.values.items():
            seen = sum(count for value, count in counts.items() if value in known.get(slot.casefold(), ()))
            self.slots[slot].seen_in_training = 100 * seen / counts.total()

    def find_overlap(self, earlier: "Report", level: Level) -> None:
        """Add the dialogues that have the words of one in `earlier`, or that share a real source with one."""
        reported = None
        for digest, place in self.lineages:
            if place != reported and (shared := earlier.lineages.first(digest)):
                self.add(level, "overlap", f"{place} overlaps {shared[1]}. Keep it on one side only.")
                reported = place

    @cached_property
    def lineages(self) -> Shelf[tuple[str, str]]:
        """Under each digest of a dialogue, the one to look for elsewhere, and its place.

        A dialogue's own masked digest is only compared with sources, since other dialogues may share it.
        """
        shelf: Shelf[tuple[str, str]] = Shelf()
        for place, dialogue in self.placed():
            exact, masked = dialogue.digest(), masked_digest(dialogue)
            pairs = [(exact, exact), (f"own {masked}", masked)]
            pairs += [(source, mark + source) for source in dialogue.source_digests for mark in ("", "own ")]
            for held, wanted in pairs:
                shelf.add(held, (wanted, f"{place}, dialogue {dialogue.id!r}"))
        return shelf
