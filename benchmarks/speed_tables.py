"""The tables of docs/speed.md, from the records of speed.py."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from fewturn.benchmark.tables import NOT_RUN

Record = dict[str, Any]
Rows = Iterator[list[str]]

_RATIOS = ["fewturn's default is faster by", "In the same precision"]


def _race(work: int, seconds: Mapping[str, Mapping[str, float]], labels: Mapping[str, str], default: str) -> Rows:
    """`seconds` are by precision and then by side."""
    for side, label in labels.items():
        for dtype, times in seconds.items():
            ratios = [f"{times[side] / seconds[ours]['fewturn']:.1f} times" for ours in (default, dtype)]
            yield [label, dtype, f"{work / times[side]:.2f}", *(["", ""] if side == "fewturn" else ratios)]


def _tracking(record: Record) -> Rows:
    labels = {"fewturn": "fewturn", "history": "Stock, whole history", "inputs": "Stock, fewturn's inputs"}
    seconds = {dtype: {side: sides[side]["seconds"] for side in labels} for dtype, sides in record["sides"].items()}
    return _race(record["turns"], seconds, labels, record["dtype"])


def _training(record: Record) -> Rows:
    labels = {"fewturn": "fewturn", "plain": "Stock loop", "tuned": "Stock loop, sorted and without dropout"}
    return _race(record["examples"], record["sides"], labels, record["dtype"])


def _flops(record: Record) -> Rows:
    for dtype, side in record["sides"].items():
        rates = [side["operations"][part] / side["fewturn"]["seconds"] for part in ("all", "encoder")]
        yield [dtype, f"{side['product'] / 1e9:.0f}", *(f"{r / 1e9:.0f} ({r / side['product']:.0%})" for r in rates)]


def _live(record: Record) -> Rows:
    labels = {"median": f"Median of {record['turns']} turns", "slowest": "The slowest of them"}
    labels |= {"early": "Around turn 5", "late": f"The same words around turn {record['sizes']['late_turn']}"}
    return ([label, f"{record[key]:.2f}"] for key, label in labels.items())


def _memory(record: Record) -> Rows:
    first = record["runs"][0]
    for run in record["runs"]:
        sizes = [f"{run[key]:,}" for key in ("domains", "dialogues", "turns")]
        peaks = [f"{run[k] / 1e6:,.0f} ({run[k] / first[k] - 1:+.1%})" for k in ("tracking_bytes", "scoring_bytes")]
        yield [*sizes, f"{run['seconds']:.1f} ({run['seconds'] / first['seconds']:.1f} times)", *peaks]


def _startup(record: Record) -> Rows:
    return ([f"`{name}`", f"{seconds:.2f}"] for name, seconds in record["seconds"].items())


def _accuracy(record: Record) -> Rows:
    keys, domains = ("floor", "plain", "default"), record["domains"]
    for name, run in domains.items():
        gap = "{:+.2f} ({:+.1f} to {:+.1f})".format(run["default"] - run["plain"], *run["interval"])
        yield [name, f"{run['turns']:,}", *(f"{run[key]:.2f}" for key in keys), gap]
    floor, plain, default = (fmean(run[key] for run in domains.values()) for key in keys)
    yield ["Mean", "", f"{floor:.2f}", f"{plain:.2f}", f"{default:.2f}", f"{default - plain:+.2f}"]


def _agreement(record: Record) -> Rows:
    for dtype, same in record["sides"].items():
        yield [dtype, *(f"{same[key]:,} of {record[key]:,}" for key in ("turns", "dialogues"))]


_TABLES = {
    "tracking": ("tracking", _tracking, ["Side", "Precision", "Turns a second", *_RATIOS]),
    "flops": ("tracking", _flops, ["Precision", "Matrix product, GFLOP/s", "Tracking", "Its encoder alone"]),
    "training": ("training", _training, ["Side", "Precision", "Examples a second", *_RATIOS]),
    "live": ("live", _live, ["Turn", "Seconds"]),
    "memory": ("memory", _memory, ["Domains", "Dialogues", "Turns", "Seconds", "Tracking, MB", "Scoring, MB"]),
    "startup": ("startup", _startup, ["Command", "Seconds"]),
    "accuracy": ("accuracy", _accuracy, ["Domain", "Turns", "Predicting nothing", "float32", "Default", "Difference"]),
    "agreement": ("agreement", _agreement, ["Precision", "Turns with the same state", "Dialogues with no difference"]),
}


def tables(records: Mapping[str, Record]) -> dict[str, list[list[str]]]:
    made = {
        name: [heading, *(rows(records[section]) if section in records else [[NOT_RUN] * len(heading)])]
        for name, (section, rows, heading) in _TABLES.items()
    }
    heading = ["Section", "Processor", "Threads", "Default precision", "Adapters", "Commit"]
    runs = [
        [name, r["cpu"], str(r["threads"]), r["dtype"], ", ".join(r["adapters"]), r["commit"] or r["fewturn"]]
        for name, r in records.items()
    ]
    return made | {"runs": [heading, *(runs or [[NOT_RUN] * len(heading)])]}
