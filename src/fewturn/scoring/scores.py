"""The result of scoring predicted states."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fewturn.formats.shelf import Shelf
from fewturn.scoring.outcomes import Outcome
from fewturn.terminal import counted, printable

FAMILIAR = "base-read-this-corpus"
"""In a signature's protocol, where the tracker's base was trained on these domains of this corpus."""
UNCHECKED = "gold-is-draft"
"""In a signature's protocol, where a tracker wrote some of the gold states."""


@dataclass(frozen=True)
class SlotScores:
    """One slot. `active` counts the turns whose gold state holds it."""

    active: int
    accuracy: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class KindScores:
    """The turns of one kind, and the share of them whose predicted changes are the labelled ones."""

    turns: int
    accuracy: float


@dataclass(frozen=True)
class Scores:
    """Percentages from 0 to 100. A figure is None where there is nothing to measure it on."""

    jga: float
    """Joint goal accuracy: the turns whose whole state is right."""
    jga_interval: tuple[float, float]
    """A 95% bootstrap interval over dialogues."""
    empty_jga: float
    """The joint goal accuracy of predicting nothing."""
    nonempty_jga: float | None
    slot_accuracy: float | None
    slot_f1: float | None
    seen_f1: float | None
    unseen_f1: float | None
    dialogues: int
    turns: int
    nonempty_turns: int
    by_slot: dict[str, SlotScores]
    by_kind: dict[str, KindScores] | None
    signature: str
    outcomes: tuple[Outcome, ...] | Shelf[Outcome] = field(repr=False, compare=False)
    """Each dialogue's result, sorted by id. They hold its text, so `to_dict` leaves them out."""

    @property
    def profile(self) -> str:
        return self.signature.rpartition("|profile:")[2].partition("|")[0]

    @property
    def size(self) -> str:
        return f"{counted(self.dialogues, 'dialogues')}, {counted(self.turns, 'turns')}"

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, without the figures that could not be measured."""
        figures = replace(self, outcomes=())
        content = asdict(figures, dict_factory=lambda items: {key: value for key, value in items if value is not None})
        del content["outcomes"]
        return content | {"jga_interval": list(self.jga_interval)}

    def figures(self) -> list[tuple[str, float, str]]:
        """The label, value and note of each overall figure. An indented label goes with the one above it."""
        low, high = self.jga_interval
        interval = f"95% interval {low:.1f} to {high:.1f}" if self.dialogues > 1 else ""
        figures = [
            ("Joint goal accuracy", self.jga, interval),
            ("  of predicting nothing", self.empty_jga, ""),
            ("  on non-empty turns", self.nonempty_jga, counted(self.nonempty_turns, "turns")),
            ("Slot accuracy", self.slot_accuracy, ""),
            ("Active-slot F1", self.slot_f1, ""),
            ("  on seen values", self.seen_f1, ""),
            ("  on unseen values", self.unseen_f1, ""),
        ]
        return [(label, value, note) for label, value, note in figures if value is not None]

    def __str__(self) -> str:
        lines = [f"{label:<24}{value:7.2f}  {note}".rstrip() for label, value, note in self.figures()]
        if FAMILIAR in self.signature:
            lines.append("The base was trained on these domains of this corpus, so this is no few-shot score.")
        if UNCHECKED in self.signature:
            lines.append("The gold data holds a tracker's unchecked drafts, so this is agreement and not accuracy.")
        return printable("\n".join([*lines, "", *self._slot_table(), *self._kind_table(), self.size, self.signature]))

    def _slot_table(self) -> list[str]:
        if not self.by_slot:
            return []
        rows = [["slot", "active", "accuracy", "precision", "recall", "F1"]]
        for name, slot in self.by_slot.items():
            figures = (slot.accuracy, slot.precision, slot.recall, slot.f1)
            rows.append([name, f"{slot.active:,}", *("-" if value is None else f"{value:.1f}" for value in figures)])
        return _table(rows)

    def _kind_table(self) -> list[str]:
        rows = [[kind, f"{own.turns:,}", f"{own.accuracy:.1f}"] for kind, own in (self.by_kind or {}).items()]
        return _table([["kind of turn", "turns", "accuracy"], *rows]) if rows else []


def _table(rows: list[list[str]]) -> list[str]:
    width = max(len(row[0]) for row in rows)
    return [*(row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in rows), ""]
