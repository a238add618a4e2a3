"""The result of a stress test."""

from dataclasses import asdict, dataclass
from typing import Any

from fewturn.evaluation.stress.sets import PARAPHRASE
from fewturn.scoring.scores import Scores
from fewturn.terminal import printable

ORIGINAL = "original"
_WEAKEST = 5


@dataclass(frozen=True)
class Failure:
    """An altered turn that is tracked wrongly where the original is tracked rightly."""

    setting: str
    id: str
    system: str
    original: str
    user: str
    expected: dict[str, str]
    """The wrong slots alone. An absent value is empty."""
    predicted: dict[str, str]

    def __str__(self) -> str:
        wrong = (
            f"  {slot}: {self.predicted[slot] or '(none)'}, not {v or '(none)'}" for slot, v in self.expected.items()
        )
        said = [f"  System: {self.system}"] * bool(self.system) + [
            f"  Was:    {self.original}",
            f"  Now:    {self.user}",
        ]
        return "\n".join(" ".join(line.splitlines()) for line in (self.id, *said, *wrong))


@dataclass(frozen=True)
class Setting:
    """Percentages from 0 to 100. Turns that are not altered count with their original result."""

    scores: Scores
    change: float
    """In joint goal accuracy, from the original turns."""
    change_interval: tuple[float, float]
    """A paired 95% bootstrap interval over dialogues."""
    altered: float
    """The share of all turns."""
    generated: float
    """The share of the altered turns that the generator wrote. The others have substituted values."""
    new_values: dict[str, float]
    """By slot, the share of the values set by altered turns that are right after their turn."""

    def to_dict(self) -> dict[str, Any]:
        scores = self.scores.to_dict()
        kept = {key: scores[key] for key in ("jga", "jga_interval", "empty_jga", "turns", "dialogues", "signature")}
        return kept | {key: value for key, value in vars(self).items() if key != "scores"}


@dataclass(frozen=True)
class StressResult:
    settings: dict[str, Setting]
    """`original`, `paraphrase`, `substitution`, `frequent`, `neutral` and `rare`."""
    failures: list[Failure]
    """All of them, taking the settings and the slots in turn."""

    @property
    def weakest(self) -> list[str]:
        """The slots, by the mean share of their new values that are right in the settings that alter values."""
        shares: dict[str, list[float]] = {}
        for name, setting in self.settings.items():
            for slot, share in setting.new_values.items() if name not in (ORIGINAL, PARAPHRASE) else ():
                shares.setdefault(slot, []).append(share)
        return sorted(shares, key=lambda slot: sum(shares[slot]) / len(shares[slot]))

    def to_dict(self, examples: int | None = None) -> dict[str, Any]:
        return {
            "settings": {name: setting.to_dict() for name, setting in self.settings.items()},
            "weakest_slots": self.weakest,
            "failure_count": len(self.failures),
            "failures": [asdict(failure) for failure in self.failures[:examples]],
        }

    def report(self, examples: int = 5) -> str:
        rows = [["Turns", "JGA", "Change (95% interval)", "Predicting nothing", "Altered", "Of those, generated"]]
        for name, s in self.settings.items():
            change = "{:+.2f} ({:+.1f} to {:+.1f})".format(s.change, *s.change_interval) if name != ORIGINAL else ""
            shares = (f"{share:.1f}%" if name != ORIGINAL else "" for share in (s.altered, s.generated))
            rows.append([name, f"{s.scores.jga:.2f}", change, f"{s.scores.empty_jga:.2f}", *shares])
        slots = [["Weakest slots: new values right", *self.settings]]
        for slot in self.weakest[:_WEAKEST]:
            found = (setting.new_values.get(slot) for setting in self.settings.values())
            slots.append([slot, *("-" if share is None else f"{share:.1f}" for share in found)])
        original = self.settings[ORIGINAL].scores
        shown = self.failures[:examples]
        failures = [f"{len(shown)} of {len(self.failures):,} turns that are right until they are altered:"] * bool(
            shown
        )
        ending = f"{original.dialogues:,} dialogues, {original.turns:,} turns\n{original.signature}"
        return printable("\n\n".join([_table(rows), _table(slots), *failures, *map(str, shown), ending]))

    def __str__(self) -> str:
        return self.report()


def _table(rows: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
