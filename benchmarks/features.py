"""Every other feature, from the command line and from Python, on a small and a large input. It fills docs/speed.md.

python benchmarks/features.py               # leave the machine idle; Linux only
python benchmarks/features.py --only track  # the features with that word in their name; it prints and writes nothing
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from large_files import dialogues, usage
from speed_tables import Record, publish

import fewturn
from fewturn.benchmark.provenance import maker
from fewturn.formats.write import write_dialogues

FORMAT = 1
SMALL = 5
BASE = "fewturn/small"
READER = "distilbert/distilbert-base-cased-distilled-squad"
SCHEMA = {"table": {"name": {}, "day": {"type": "day"}, "people": {"type": "number"}, "time": {"type": "time"}}}
TRACKER = f"--schema schema.json --base {BASE}"


class Feature(NamedTuple):
    command: str
    """DATA stands for the input, and COUNT for its number of dialogues."""
    large: int = 0
    """The dialogues of the large input, for a feature that is timed on one."""
    call: Callable[[Path, int], object] | None = None
    """The same in Python, from that file and number."""


@cache
def tracker() -> Any:
    return fewturn.Tracker.from_schema(SCHEMA, base=BASE)


def augmenter(method: str) -> Feature:
    return Feature(
        f"augment {SMALL}.jsonl -o out.jsonl --method {method} -n COUNT",
        2_000,
        lambda path, count: fewturn.augment(load(path.with_stem(str(SMALL))), method=method, n=count),
    )


def load(path: Path) -> Any:
    return fewturn.load_dataset(path, schema=SCHEMA)


FEATURES = {
    "--help": Feature("--help"),
    "convert": Feature("convert DATA -o out.csv", 10_000, lambda path, _: load(path)),
    "check": Feature("check DATA", 10_000),
    "show": Feature("show DATA", 10_000),
    "score": Feature("score DATA DATA", 10_000, lambda path, _: fewturn.score(rows := load(path), rows)),
    "score --report": Feature("score DATA DATA --report out.html", 2_000),
    "build": Feature("build DATA -o built --license mit", 10_000),
    "pack": Feature("pack DATA -o pack-COUNT.yaml", 500),
    **{f"augment --method {method}": augmenter(method) for method in ("values", "nshot", "velocidapter")},
    "augment --method coco": Feature("augment DATA -o out.jsonl --method coco -n COUNT"),
    "track": Feature(f"track DATA -o out.jsonl {TRACKER}", 500, lambda path, _: tracker().track_dataset(load(path))),
    "track, default base": Feature("track DATA -o out.jsonl --schema schema.json"),
    "evaluate": Feature(f"evaluate DATA {TRACKER}", 100, lambda path, _: fewturn.evaluate(tracker(), load(path))),
    "stress": Feature("stress DATA -o out.jsonl -n COUNT"),
    "train": Feature(f"train DATA -o adapter --steps 2 --no-resume --base {BASE}", 200),
    "export": Feature(f"export -o export {TRACKER}"),
    "reader train": Feature(f"reader train DATA -o reader --steps 2 --no-resume --base {READER}"),
    "reader answer": Feature("reader answer DATA -o out.json --model reader"),
}


def in_python(call: Callable[[Path, int], object], path: Path, count: int) -> float:
    started = time.perf_counter()
    call(path, count)
    return time.perf_counter() - started


def measured(feature: Feature, folder: Path) -> Record:
    record: Record = {}
    for size, count in (("small", SMALL), ("large", feature.large))[: 1 + bool(feature.large)]:
        if not (path := folder / f"{count}.jsonl").exists():
            write_dialogues(dialogues(count, 4), path)
        run = usage(feature.command.replace("DATA", path.name).replace("COUNT", str(count)), folder)
        record[size] = {"dialogues": count, **run._asdict()}
        if feature.call:  # the call on the small input pays for imports and loading
            record[size]["python"] = in_python(feature.call, path, count)
    return record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", metavar="WORD")
    only, found = parser.parse_args().only, {}
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "schema.json").write_text(json.dumps(SCHEMA), encoding="utf-8")
        for name, feature in FEATURES.items():
            if not only or any(word in name for word in only):
                if name.startswith("track"):  # a first start fills the cache of graphs
                    measured(feature._replace(large=0, call=None), Path(scratch))
                found[name] = measured(feature, Path(scratch))
                print(name, json.dumps(found[name]), file=sys.stderr, flush=True)
    if not only:
        publish({"features": {"format": FORMAT, **maker(), "features": found}})


if __name__ == "__main__":
    main()
