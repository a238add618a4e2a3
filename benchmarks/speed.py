"""The tracker's speed on a CPU, beside two common trackers. docs/speed.md gives the method, and gets the tables.

python benchmarks/speed.py             # all that is timed; leave the machine idle
python benchmarks/speed.py accuracy    # what int8 costs; it needs no idle machine
python benchmarks/speed.py tables      # only the page, from the records
python benchmarks/speed.py --quick     # a trial on a few turns, which prints the tables and writes nothing
"""

import argparse
import platform
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from random import Random
from statistics import median
from typing import Any, NamedTuple

import speed_deployed as deployed
import speed_peers as peers
import torch
from datasets import Dataset
from speed_peers import timed
from speed_tables import Record, publish

import fewturn
from fewturn import Tracker, load_dataset, sample_shots, score, train
from fewturn.benchmark.provenance import Stopwatch, maker
from fewturn.dialogues.about import about
from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.scoring.compare import compare
from fewturn.tracker.loading import load_base
from fewturn.tracker.onepass.layout import TurnEncoder, encode_schema
from fewturn.tracker.onepass.session import onnxruntime

FORMAT = 2
DOMAINS = ("restaurant", "hotel", "attraction", "train", "taxi")


class Sizes(NamedTuple):
    dialogues: int = 14
    starts: int = 3
    served_seconds: tuple[float, float] = (60, 10)
    """For the first base, and for the others."""
    checked_dialogues: int = 20
    training_steps: int | None = None
    scored_dialogues: int | None = None


QUICK = Sizes(1, 1, (2, 2), 2, 1, 5)


@cache
def multiwoz(split: str) -> Dataset:
    """In a seeded order, so that a smaller sample is the start of a larger one."""
    rows = load_dataset("multiwoz", split=split)
    return rows.select(Random(0).sample(range(len(rows)), len(rows)))


def tracker_for(base: Any, domains: Sequence[str]) -> Tracker:
    """An adapter for each domain. Prompts of zeros take as long as trained ones."""
    schema = about(multiwoz("validation")).schema
    return Tracker([Tracker.from_schema(schema, domain, base=base).adapters[0] for domain in domains])


def batch(tracker: Tracker, rows: Dataset) -> float:
    """After a few other dialogues, so that loading is not timed."""
    tracker.conversations([[Turn("", "Hello."), Turn("Yes?", "A taxi, please.")]] * 4)
    return timed(tracker.track_dataset, rows)


def live(tracker: Tracker, turns: Sequence[Turn]) -> list[float]:
    """Medians of the same nine exchanges, centred on turn 5 of one conversation and on turn 50 of another."""
    short, long = tracker.start(), tracker.start()
    for turn in turns[:45]:
        long.update(turn.user, system=turn.system)
    pairs = [[timed(side.update, turn.user, system=turn.system) for side in (short, long)] for turn in turns[45:54]]
    return [median(seconds) for seconds in zip(*pairs, strict=True)]


def operations(tracker: Tracker, rows: Dataset) -> int:
    """In the products with the encoder's weights, for the words and readouts. Attention is not counted."""
    base = tracker.base
    encoder = TurnEncoder(encode_schema(tracker.schema, base.speller), base.speller)
    tokens = sum(len(encoder.encode(turn)) for dialogue in iter_dialogues(rows) for turn in dialogue.turns)
    linears = (module for module in base.network.encoder.modules() if isinstance(module, torch.nn.Linear))
    return 2 * tokens * sum(linear.weight.numel() for linear in linears)


def one_base(name: str, rows: Dataset, sizes: Sizes, served_seconds: float, scratch: Path) -> Record:
    base, dialogues = (
        load_base(name, "cpu", "float32"),
        [dialogue.turns for dialogue in iter_dialogues(multiwoz("validation"))],
    )
    turns, plain = [turn for own in dialogues for turn in own], {}
    for count in (1, 5):
        plain[count] = tracker_for(base, DOMAINS[:count])
        plain[count].export(scratch / str(count))
    record: Record = {"fingerprint": base.fingerprint, "operations": operations(plain[5], rows)}
    exported = {count: Tracker.from_pretrained(scratch / str(count)) for count in plain}
    for dtype, trackers in (("float32", plain), ("int8", exported)):
        record[dtype] = {"live": [live(tracker, turns) for tracker in trackers.values()]}
        record[dtype]["seconds"] = batch(trackers[5], rows)
    record["start"] = deployed.start(scratch / "5", sizes.starts)
    record["served"] = deployed.served(scratch / "1", dialogues, served_seconds, sizes.checked_dialogues)
    shots = sample_shots(multiwoz("validation"), DOMAINS[0])
    record["training"] = timed(train, shots, base=base, steps=sizes.training_steps, resume=False)
    return record


def timings(bases: Sequence[str], sizes: Sizes) -> Record:
    rows = multiwoz("validation").select(range(sizes.dialogues))
    dialogues = list(iter_dialogues(rows))
    record: Record = {"turns": sum(len(dialogue.turns) for dialogue in dialogues), "bases": {}}
    record["matrix"] = {dtype: peers.matrix_rate(dtype) for dtype in ("float32", "int8")}
    record["peers"] = {"t5": peers.t5(dialogues), **peers.bert(dialogues)}
    for number, name in enumerate(bases):
        print(f"Timing {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            record["bases"][name] = one_base(name, rows, sizes, sizes.served_seconds[bool(number)], Path(scratch))
    return record


def accuracy(bases: Sequence[str], sizes: Sizes) -> Record:
    """Each validation domain of the everyday corpus, from its schema alone, in float32 and as an export."""
    rows = load_dataset("fewturn/everyday", split="validation")
    schema, dialogues, found = about(rows).schema, list(iter_dialogues(rows))[: sizes.scored_dialogues], {}
    by_domain = {
        domain: [replace(d.restricted([domain]), id=f"{domain}/{d.id}") for d in dialogues if d.involves(domain)]
        for domain in schema.domains
    }
    gold = to_dataset(dialogue for own in by_domain.values() for dialogue in own)
    for name in bases:
        base, sides = load_base(name, "cpu", "float32"), []
        with tempfile.TemporaryDirectory() as scratch:
            Tracker.from_schema(schema, schema.domains[0], base=base).export(scratch)
            for runtime in (base, load_base(scratch)):
                trackers = ((Tracker.from_schema(schema, d, base=runtime), own) for d, own in by_domain.items() if own)
                sides.append([dialogue for tracker, own in trackers for dialogue in tracker.track_dialogues(own)])
        plain, quantized = (score(gold, to_dataset(side)) for side in sides)
        states = [[turn.state for dialogue in side for turn in dialogue.turns] for side in sides]
        found[name] = {"fingerprint": base.fingerprint, "turns": plain.turns, "float32": plain.jga}
        found[name] |= {"int8": quantized.jga, "interval": compare(plain, quantized).difference_interval}
        found[name]["same"] = sum(ours == theirs for ours, theirs in zip(*states, strict=True)) / len(states[0])
    return {"bases": found}


SECTIONS = {"timings": timings, "accuracy": accuracy}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("section", nargs="?", default="timings", choices=[*SECTIONS, "tables"])
    parser.add_argument("--base", action="append", help="by default fewturn/small and fewturn/base")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    records = {}
    if options.section in SECTIONS:
        onnxruntime()  # before its quantiser imports it with its usage reports on
        sizes, clock = QUICK if options.quick else Sizes(), Stopwatch()
        record = {"format": FORMAT, **maker(), "sizes": sizes._asdict()}
        record["cpu"] = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        record["versions"] = {name: version(name) for name in ("onnxruntime", "torch", "transformers")}
        record |= SECTIONS[options.section](options.base or ["fewturn/small", "fewturn/base"], sizes)
        records[options.section] = record
        print(f"Measured in {clock.read()['seconds']:.0f} seconds", file=sys.stderr)
    publish(records, write=not options.quick)


if __name__ == "__main__":
    try:
        main()
    except fewturn.FewturnError as error:
        sys.exit(f"Error: {error}")
