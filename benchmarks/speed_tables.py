"""The tables of docs/speed.md, from the records of speed.py and features.py."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fewturn.benchmark.tables import NOT_RUN, filled, markdown
from fewturn.outputs import replace_file

HERE = Path(__file__).resolve().parent
RECORDS, PAGE = HERE / "results" / "speed", HERE.parent / "docs" / "speed.md"

Record = dict[str, Any]
Rows = Iterator[list[str]]

_SIZES = "small", "large"
_PEERS = {"bert": "BERT-base, transformers", "t5": "T5-small, transformers", "bert_onnx": "BERT-base, ONNX Runtime"}


def _sides(record: Record) -> Iterator[tuple[str, str, Record]]:
    return ((name, dtype, base) for name, base in record["bases"].items() for dtype in ("float32", "int8"))


def _megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f} ms"


def _machine(record: Record) -> Rows:
    yield [record["cpu"], str(record["threads"]), record["versions"]["onnxruntime"], str(record["commit"])]


def _tracking(record: Record) -> Rows:
    peers = record["peers"]
    rivals = min(peers[name]["seconds"] for name in ("bert", "t5")), peers["bert_onnx"]["seconds"]
    for name, label in _PEERS.items():
        yield [label, peers[name]["dtype"], f"{record['turns'] / peers[name]['seconds']:.1f}", "", "", ""]
    for name, dtype, base in _sides(record):
        seconds, peak = base[dtype]["seconds"], record["matrix"][dtype]
        share = f"{base['operations'] / seconds / peak:.0%} of {peak / 1e9:,.0f} GOP/s"
        yield [
            f"`{name}`",
            dtype,
            f"{record['turns'] / seconds:.1f}",
            *(f"{r / seconds:.1f} times" for r in rivals),
            share,
        ]


def _live(record: Record) -> Rows:
    for name, dtype, base in _sides(record):
        yield [f"`{name}`", dtype, *(_milliseconds(seconds) for pair in base[dtype]["live"] for seconds in pair)]


def _exported(record: Record) -> Rows:
    for name, base in record["bases"].items():
        start = base["start"]
        sizes = start["memory"], start["model"], start["model"] + start["packages"]
        yield [f"`{name}`", f"{start['seconds']:.2f} s", *map(_megabytes, sizes)]


def _served(record: Record) -> Rows:
    for name, base in record["bases"].items():
        run = base["served"]
        counts = (
            f"{run['seconds']:.0f} s",
            f"{run['turns'] / run['seconds']:.0f}",
            f"{run['lost']} of {run['turns'] + run['lost']:,}",
        )
        yield [
            *(f"`{name}`", *counts, f"{run['same']} of {run['checked']}", _milliseconds(run["slow"])),
            *(_megabytes(run["memory"]), _milliseconds(run["late"]), _milliseconds(run["late_unread"])),
        ]


def _training(record: Record) -> Rows:
    return ([f"`{name}`", f"{base['training']:.0f} s"] for name, base in record["bases"].items())


def _accuracy(record: Record) -> Rows:
    for name, run in record["bases"].items():
        change = "{:+.2f} ({:+.1f} to {:+.1f})".format(run["int8"] - run["float32"], *run["interval"])
        yield [
            f"`{name}`",
            f"{run['turns']:,}",
            f"{run['float32']:.2f}",
            f"{run['int8']:.2f}",
            change,
            f"{run['same']:.1%}",
        ]


def _features(record: Record) -> Rows:
    for name, runs in record["features"].items():
        small, large = (f"{r['seconds']:.1f} s, {_megabytes(r['memory'])}" if r else "" for r in map(runs.get, _SIZES))
        big, (command, _, remark) = runs.get("large", {}), name.partition(", ")
        python = f"{big['python']:.1f} s" if "python" in big else ""
        yield [f"`{command}` {remark}".strip(), small, f"{big['dialogues']:,}" if big else "", large, python]


_TABLES = {
    "machine": ("timings", _machine, "Processor | Cores | ONNX Runtime | Commit"),
    "tracking": (
        "timings",
        _tracking,
        "Tracker | Precision | Turns a second | Against the faster stock peer | Against int8 BERT | Matrix throughput",
    ),
    "live": ("timings", _live, "Base | Precision | One domain, turn 5 | Turn 50 | Five domains, turn 5 | Turn 50"),
    "exported": ("timings", _exported, "Base | Start to first answer | Memory | Folder | Install with the folder"),
    "served": (
        "timings",
        _served,
        "Base | For | Turns a second | Lost | Same as alone | 99% within | Memory | Turn 50 | Turn 50, unread",
    ),
    "training": ("timings", _training, "Base | Five dialogues"),
    "features": ("features", _features, "Command | Five dialogues | Large input | On that | From Python"),
    "accuracy": ("accuracy", _accuracy, "Base | Turns | float32 | int8 | Difference | Same state"),
}


def tables(records: Mapping[str, Record]) -> dict[str, list[list[str]]]:
    made = {}
    for name, (section, rows, heading) in _TABLES.items():
        head = heading.split(" | ")
        made[name] = [head, *(rows(records[section]) if section in records else [[NOT_RUN, *[""] * (len(head) - 1)]])]
    return made


def publish(new: Mapping[str, Record], write: bool = True) -> None:
    """Print the tables, with these records in place of the stored ones of their names, and write both."""
    new = json.loads(json.dumps(new), parse_float=lambda number: float(f"{float(number):.5g}"))
    made = tables({file.stem: json.loads(file.read_bytes()) for file in RECORDS.glob("*.json")} | new)
    texts = {RECORDS / f"{name}.json": json.dumps(record, indent=1) + "\n" for name, record in new.items()}
    texts[PAGE] = filled(PAGE, made)
    print(*map(markdown, made.values()), sep="\n")
    for path, text in texts.items() if write else ():
        with replace_file(path) as draft:
            draft.write_text(text, encoding="utf-8")
