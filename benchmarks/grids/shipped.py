"""The adapters inside the package: one for each MultiWOZ domain, trained on 400 of its training dialogues."""

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.settings import Tested
from fewturn.benchmark.tables import cell, mean, row_with_mean

from .woz import DOMAINS, FLOOR, LABELS, woz

TRAIN = {"base": "fewturn/small", "steps": 60, "learning_rate": 0.15, "augment": "none"}
_HELD_OUT = [Tested(split="validation"), Tested(split="test")]
"""MultiWOZ repeats a few of their dialogues in its train split."""
_ROWS = {
    "Joint goal accuracy": ("scores", "jga"),
    FLOOR: ("scores", "empty_jga"),
    "JGA on non-empty turns": ("scores", "nonempty_jga"),
    "Slot F1": ("scores", "slot_f1"),
}
_RELABELLED = {"JGA on the 2.4 labels": ("labels", "2.4", "jga"), f"{FLOOR}, 2.4": ("labels", "2.4", "empty_jga")}


def grid(split: str) -> Grid:
    """On fixed subsets of the validation split, or on the whole test split with the 2.4 labels too."""
    final = split == "test"
    alone, together = (Tested(split=split, dialogues=None if final else n) for n in (200, 500))
    labels, rows = (LABELS, _ROWS | _RELABELLED) if final else ({}, _ROWS)
    adapters = {
        domain: woz(domain, shots=400, train=TRAIN, test=alone, labels=labels, avoid=_HELD_OUT) for domain in DOMAINS
    }
    runs = adapters | {"together": woz(None, adapters=adapters, test=together, labels=labels)}

    def tables(records: Records) -> dict[str, Table]:
        figures = [
            [label, *row_with_mean(records, DOMAINS, *keys, decimals=1), cell(mean(records, ["together"], *keys), 1)]
            for label, keys in rows.items()
        ]
        seconds = row_with_mean(records, DOMAINS, "training", "cpu_seconds", decimals=0)
        heading = ["", *DOMAINS, "Mean", "Together, 30 slots"]
        return {f"shipped, {split}": [heading, *figures, ["Training, CPU seconds", *seconds, ""]]}

    return Grid(
        f"The five shipped adapters, alone and together, on MultiWOZ's {split} split", runs, tables, "results.md"
    )


GRID, TEST_GRID = grid("validation"), grid("test")
