"""The adapters inside the package: one for each MultiWOZ domain, trained on all of its training dialogues."""

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.runs import Source, TrackerRun
from fewturn.benchmark.tables import cell, mean, row_with_mean, with_interval

from .woz import DOMAINS, FLOOR, LABELS, woz


def _in_two_stages(domain: str) -> TrackerRun:
    prompts = Source(domains=[domain], train={"prompts": {"cues": False}})
    return woz(domain, source=prompts, train={"steps": 300, "learning_rate": 0.15}, labels=LABELS)


ADAPTERS = {domain: _in_two_stages(domain) for domain in DOMAINS}
RUNS = ADAPTERS | {"together": woz(None, adapters=ADAPTERS, labels=LABELS)}
_ROWS = {
    "Joint goal accuracy": ("scores", "jga"),
    FLOOR: ("scores", "empty_jga"),
    "JGA on non-empty turns": ("scores", "nonempty_jga"),
    "Slot F1": ("scores", "slot_f1"),
    "JGA on the 2.4 labels": ("labels", "2.4", "jga"),
    f"{FLOOR}, 2.4": ("labels", "2.4", "empty_jga"),
}
_COSTS = {
    "Training dialogues": ("training", "dialogues"),
    "First stage, steps": ("source", "steps"),
    "First stage, CPU seconds": ("source", "cpu_seconds"),
    "Second stage, CPU seconds": ("training", "cpu_seconds"),
    "Stored numbers": ("training", "numbers"),
}


def _tables(records: Records) -> dict[str, Table]:
    others = list(_ROWS)[1:]
    return {
        "shipped": [
            ["", *DOMAINS, "Mean"],
            *([label, *row_with_mean(records, DOMAINS, *keys)] for label, keys in _ROWS.items()),
            *([label, *row_with_mean(records, DOMAINS, *keys, decimals=0)] for label, keys in _COSTS.items()),
        ],
        "together": [
            ["Joint goal accuracy (95% interval)", *others],
            [with_interval(records.get("together")), *(cell(mean(records, ["together"], *_ROWS[k])) for k in others)],
        ],
    }


GRID = Grid("The five shipped adapters, each on its domain and all together", RUNS, _tables, "results.md")
