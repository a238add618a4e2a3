"""The result of scoring predicted states."""

from dataclasses import asdict, dataclass
from typing import Any

from fewturn.terminal import printable


@dataclass(frozen=True)
class SlotScores:
    """One slot. `active` counts the turns whose gold state holds it."""

    active: int
    accuracy: float
    precision: float | None
    recall: float | None
    f1: float | None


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
    signature: str

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, without the figures that could not be measured."""
        content = asdict(self, dict_factory=lambda items: {key: value for key, value in items if value is not None})
        return content | {"jga_interval": list(self.jga_interval)}

    def __str__(self) -> str:
        low, high = self.jga_interval
        interval = f"95% interval {low:.1f} to {high:.1f}" if self.dialogues > 1 else ""
        figures = [
            ("Joint goal accuracy", self.jga, interval),
            ("  of predicting nothing", self.empty_jga, ""),
            ("  on non-empty turns", self.nonempty_jga, _count(self.nonempty_turns, "turn")),
            ("Slot accuracy", self.slot_accuracy, ""),
            ("Active-slot F1", self.slot_f1, ""),
            ("  on seen values", self.seen_f1, ""),
            ("  on unseen values", self.unseen_f1, ""),
        ]
        lines = [f"{label:<24}{value:7.2f}  {note}".rstrip() for label, value, note in figures if value is not None]
        size = f"{_count(self.dialogues, 'dialogue')}, {_count(self.turns, 'turn')}"
        return printable("\n".join([*lines, "", *self._table(), size, self.signature]))

    def _table(self) -> list[str]:
        if not self.by_slot:
            return []
        rows = [["slot", "active", "accuracy", "precision", "recall", "F1"]]
        for name, slot in self.by_slot.items():
            figures = (slot.accuracy, slot.precision, slot.recall, slot.f1)
            rows.append([name, f"{slot.active:,}", *("-" if value is None else f"{value:.1f}" for value in figures)])
        width = max(len(row[0]) for row in rows)
        return [*(row[0].ljust(width) + "".join(cell.rjust(11) for cell in row[1:]) for row in rows), ""]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
