"""Two trackers on the same dialogues."""

from dataclasses import dataclass
from itertools import starmap, zip_longest
from operator import ne
from typing import Any

from fewturn.errors import FewturnError
from fewturn.scoring.bootstrap import paired_bootstrap
from fewturn.scoring.scores import Scores
from fewturn.terminal import counted, printable


@dataclass(frozen=True)
class Comparison:
    """`difference` is the second's joint goal accuracy minus the first's, in points."""

    first: Scores
    second: Scores
    names: tuple[str, str]
    difference: float
    difference_interval: tuple[float, float]
    """A 95% paired bootstrap interval over dialogues."""
    p_value: float
    better: int
    """The dialogues in which the second has more turns right."""
    worse: int

    @property
    def verdict(self) -> str:
        if self.p_value >= 0.05:
            return "These dialogues do not show that either is better, at the 5% level."
        return f"{self.names[self.difference > 0]} is better, at the 5% level."

    @property
    def tally(self) -> str:
        return (
            f"{self.names[1]} has more turns right in {counted(self.better, 'dialogues')} and fewer in {self.worse:,}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        sides = {"first": self.first.to_dict(), "second": self.second.to_dict()}
        return vars(self) | sides | {"names": list(self.names), "difference_interval": list(self.difference_interval)}

    def __str__(self) -> str:
        width = max(map(len, (*self.names, "Difference")))
        rows = [
            f"{name:{width}}  {side.jga:7.2f}  {_span(side.jga_interval, ''):>16}  {side.empty_jga:18.2f}"
            for name, side in zip(self.names, (self.first, self.second), strict=True)
        ]
        lines = [
            f"{'':{width}}  {'JGA':>7}  {'95% interval':>16}  Predicting nothing",
            *rows,
            f"{'Difference':{width}}  {self.difference:+7.2f}  {_span(self.difference_interval, '+'):>16}",
            "",
            f"Paired bootstrap: p = {self.p_value:.3f}. {self.verdict}",
            self.tally,
            "",
            self.first.size,
            self.first.signature,
        ]
        return printable("\n".join(lines))


def compare(first: Scores, second: Scores, names: tuple[str, str] = ("first", "second")) -> Comparison:
    """Test whether two results on the same dialogues differ, by a paired bootstrap."""
    ours, theirs = (((o.dialogue.id, o.dialogue.turns) for o in side.outcomes) for side in (first, second))
    if any(starmap(ne, zip_longest(ours, theirs))) or first.profile != second.profile:
        raise FewturnError(
            f"These scores cannot be paired: {first.signature} and {second.signature}. "
            "Score both on the same gold data, domains and profile."
        )
    before, after = ([outcome.hits for outcome in side.outcomes] for side in (first, second))
    gains = [b - a for a, b in zip(before, after, strict=True)]
    test = paired_bootstrap(before, after, [outcome.turns for outcome in first.outcomes])
    return Comparison(first, second, names, *test, sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains))


def _span(interval: tuple[float, float], sign: str) -> str:
    return " to ".join(f"{end:{sign}.1f}" for end in interval)
