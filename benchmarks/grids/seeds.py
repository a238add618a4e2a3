"""Few-shot runs made with three seeds, and their records averaged into one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from fewturn.benchmark.grid import Record, Records, Run

SEEDS = 3


def with_seeds(runs: Mapping[str, Run]) -> dict[str, Run]:
    """A seed chooses the shots and the course of training."""
    return {
        f"{name}-seed{seed}": run.model_copy(update={"seed": seed})
        for seed in range(SEEDS)
        for name, run in runs.items()
    }


def over_seeds(records: Records, least: int = SEEDS) -> dict[str, Record]:
    """Under the names that `with_seeds` was given. A run with fewer than `least` seeds is left out."""
    alone, groups = {}, defaultdict(list)
    for name, record in records.items():
        if run := name.rpartition("-seed")[0]:
            groups[run].append(record)
        else:
            alone[name] = record
    return alone | {run: _merged(own) | {"seeds": len(own)} for run, own in groups.items() if len(own) >= least}


def _merged(values: Sequence[Any], key: str = "") -> Any:
    """Figures are averaged. Each dialogue's hits are summed, so that an interval still resamples dialogues."""
    if all(isinstance(value, dict) for value in values):
        return {key: _merged([value.get(key) for value in values], key) for key in values[0]}
    if key == "hits":
        by_dialogue = zip(*([map(int, pair.split("/")) for pair in value.split()] for value in values), strict=True)
        return " ".join("{}/{}".format(*map(sum, zip(*pairs, strict=True))) for pairs in by_dialogue)
    if None in values:
        return None
    return fmean(values) if isinstance(values[0], int | float) else values[0]
