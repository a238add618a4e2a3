"""What the studies share: runs on fixed validation subsets of MultiWOZ, and their table."""

from collections.abc import Mapping, Sequence
from typing import Any

from fewturn.benchmark.grid import Records, Table
from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.settings import Tested
from fewturn.benchmark.tables import cell, mean, pooled_gain, row_with_mean

from .woz import FLOOR, woz

ONE_PASS: dict[str, Any] = {"base": "fewturn/small-no-multiwoz"}
STUDIED = ("restaurant", "attraction", "train")
PAGE = "studies.md"

_MEASURES = {"seen_f1": "F1, seen", "unseen_f1": "F1, unseen"}


def study(domain: str, shots: int, train: Mapping[str, Any], **settings: Any) -> TrackerRun:
    return woz(domain, shots=shots, train=train, test=Tested(split="validation", dialogues=100), **settings)


def compared(records: Records, rows: Mapping[str, str], domains: Sequence[str] = STUDIED) -> Table:
    """A row for each label, from the runs PREFIX-DOMAIN. Gains are over the first row.

    A row with no finished run is left out, and so is a table with none.
    """
    runs = {label: [f"{prefix}-{domain}" for domain in domains] for prefix, label in rows.items()}
    first = next(iter(runs.values()))
    if not (runs := {label: names for label, names in runs.items() if records.keys() & names}):
        return []
    figures = slice(None if len(domains) > 1 else 1)
    table = [
        ["", *[*domains, "Mean"][figures], "Gain (paired 95% interval)", *_MEASURES.values()],
        [FLOOR, *row_with_mean(records, first, "scores", "empty_jga", decimals=1)[figures], "", *[""] * len(_MEASURES)],
    ]
    for label, names in runs.items():
        gain = "" if names == first else pooled_gain(records, names, first)
        others = (_measure(records, names, key) for key in _MEASURES)
        table.append([label, *row_with_mean(records, names, "scores", "jga", decimals=1)[figures], gain, *others])
    return table


def _measure(records: Records, names: Sequence[str], key: str) -> str:
    """Empty where it does not apply, as F1 on seen values to a run with no shots."""
    figure = mean(records, names, "scores", key)
    return "" if figure is None else cell(figure, 1)
