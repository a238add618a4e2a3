"""The tracker's speed and memory on the CPU, beside stock transformers and PEFT. docs/speed.md gives the method.

python benchmarks/speed.py                       # the timed sections; leave the machine idle
python benchmarks/speed.py accuracy agreement    # these need no idle machine
python benchmarks/speed.py tables                # only the page, from the records
"""

import argparse
import json
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import median
from typing import Any
from unittest.mock import patch

import psutil
import speed_stock as stock
import torch
from datasets import Dataset
from speed_tables import Record, tables

import fewturn
from fewturn import Tracker, evaluate, load_dataset, sample_shots, score, train
from fewturn.benchmark.provenance import maker
from fewturn.benchmark.tables import filled
from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import iter_dialogues
from fewturn.evaluation.checks import involving
from fewturn.formats.write import write_file
from fewturn.hardware import pick_dtype
from fewturn.outputs import replace_file
from fewturn.scoring.compare import compare
from fewturn.tracker.generative.fitting import fit
from fewturn.tracker.generative.model import Generation, PromptModel
from fewturn.tracker.generative.queries import Query

FORMAT = 1
HERE = Path(__file__).resolve().parent
DEFAULT = str(pick_dtype(torch.device("cpu"))).removeprefix("torch.")
DTYPES = list(dict.fromkeys([DEFAULT, "float32"]))
SIZES = {
    "dialogues": (12, "test dialogues that are tracked"),
    "stock_batches": (12, "batches of 16 that are timed for each stock baseline"),
    "steps": (24, "training steps"),
    "late_turn": (50, "the turn that is compared with turn 5"),
    "memory_dialogues": (15, "dialogues of the smaller memory runs"),
    "matrix": (2048, "the side of the matrices in the plain product"),
    "validation": (40, "validation dialogues for each domain"),
    "live_dialogues": (10, "dialogues that are tracked both live and in a batch"),
}
Options = argparse.Namespace


@cache
def split(name: str) -> Dataset:
    return load_dataset("multiwoz", split=name)


def some(dataset: Dataset, count: int) -> Dataset:
    """A seeded sample, of which a smaller one is the start."""
    return dataset.select(Random(0).sample(range(len(dataset)), len(dataset))[:count])


def prompts_alone(adapters: list[str], dtype: str = DEFAULT) -> Tracker:
    """Without word cues, which spare queries but which no adapter from a few dialogues has."""
    tracker = Tracker.from_pretrained(adapters, device="cpu", dtype=dtype)
    return Tracker([replace(adapter, cues=None) for adapter in tracker.adapters])


def loaded(adapters: list[str], dtype: str = DEFAULT) -> Tracker:
    """A tracker that has answered once, so that what torch does on first use is not timed."""
    tracker = prompts_alone(adapters, dtype)
    tracker.track(["I need a cheap place to eat.", "Which area?", "North, and a taxi at 17:15."])
    return tracker


def timed(action: Callable[..., object], *args: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    action(*args, **keywords)
    return time.perf_counter() - started


def turns_of(dataset: Dataset) -> list[Turn]:
    return [turn for dialogue in iter_dialogues(dataset) for turn in dialogue.turns]


def tracking(options: Options) -> Record:
    rows, answer = some(split("test"), options.dialogues), PromptModel.answer
    asked: list[stock.Asked] = []

    def noted(model: PromptModel, queries: list[Query], *rest: Any, **keywords: Any) -> list[Generation]:
        answers = answer(model, queries, *rest, **keywords)
        asked.extend(stock.Asked(model, query, found.text) for query, found in zip(queries, answers, strict=True))
        return answers

    sides = {}
    for dtype in DTYPES:
        tracker = loaded(options.adapter, dtype)
        asked.clear()
        with patch.object(PromptModel, "answer", noted):
            seconds = timed(tracker.track_dataset, rows)
        sides[dtype] = {
            "fewturn": {"seconds": seconds, "queries": len(asked)},
            "history": stock.whole_history(tracker, list(iter_dialogues(rows)), dtype, options.stock_batches),
            "inputs": stock.own_inputs(asked, dtype, options.stock_batches),
            "operations": stock.operations(asked),
            "product": stock.matrix_product(dtype, options.matrix),
        }
    return {"turns": len(turns_of(rows)), "slots": len(tracker.schema), "sides": sides}


def training(options: Options) -> Record:
    shots, sides = sample_shots(split("train"), "restaurant"), {}
    base = Tracker.from_pretrained(options.adapter[0]).backbone.name
    for dtype in DTYPES:
        with patch("fewturn.tracker.training.fit", return_value=0) as loop:
            train(shots, steps=options.steps + 1, base=base, device="cpu", dtype=dtype)
        model, (first, *batches), rate = loop.call_args.args
        examples = [example for batch in batches for example in batch]
        shuffled = Random(0).sample(examples, len(examples))
        mixed = [shuffled[start : start + len(first)] for start in range(0, len(shuffled), len(first))]
        fit(model, [first], rate)
        sides[dtype] = {
            "fewturn": timed(fit, model, batches, rate),
            "plain": stock.training(model, first, mixed, dtype, dropout=True),
            "tuned": stock.training(model, first, batches, dtype, dropout=False),
        }
    return {"examples": len(examples), "sides": sides}


def live(options: Options) -> Record:
    """The same nine exchanges centred on turn 5 of one conversation, and on the late turn of another."""
    tracker = loaded(options.adapter)
    turns = turns_of(some(split("test"), options.late_turn))[: options.late_turn + 4]
    long, short, other = tracker.start(), tracker.start(), tracker.start()
    fresh = [timed(long.update, turn.user, system=turn.system) for turn in turns[:-9]]
    fresh += [timed(other.update, turn.user, system=turn.system) for turn in turns[-9:]]
    pairs = [[timed(side.update, turn.user, system=turn.system) for side in (short, long)] for turn in turns[-9:]]
    early, late = (median(times) for times in zip(*pairs, strict=True))
    return {"turns": len(fresh), "median": median(fresh), "slowest": max(fresh), "early": early, "late": late}


def _peak(action: Callable[[], Any]) -> tuple[Any, float, int]:
    """The result, the seconds, and the most resident bytes that were seen meanwhile."""
    process, started, peak = psutil.Process(), time.perf_counter(), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(action)
        while wait([running], 0.02).not_done or not peak:
            peak = max(peak, process.memory_info().rss)
    return running.result(), time.perf_counter() - started, peak


def _memory_of(adapters: list[str], file: Path) -> Record:
    tracker, rows = prompts_alone(adapters), load_dataset(file)
    tracked, seconds, peak = _peak(lambda: tracker.track_dataset(rows))
    _, _, scoring = _peak(lambda: score(rows, tracked))
    sizes = {"domains": len(tracker.domains), "dialogues": len(rows), "turns": len(turns_of(rows))}
    return sizes | {"seconds": seconds, "tracking_bytes": peak, "scoring_bytes": scoring}


def memory(options: Options) -> Record:
    """Each run has a process of its own."""
    runs, first, count = [], options.adapter[:1], options.memory_dialogues
    with tempfile.TemporaryDirectory() as scratch:
        for adapters, dialogues in ((first, count), (options.adapter, count), (first, 10 * count)):
            write_file(some(split("test"), dialogues), file := Path(scratch, "rows.jsonl"))
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                runs.append(pool.submit(_memory_of, adapters, file).result())
    return {"runs": runs}


def startup(_: Options) -> Record:
    commands = {"python -c pass": ["-c", "pass"], "import fewturn": ["-c", "import fewturn"]}
    commands["fewturn --help"] = ["-m", "fewturn", "--help"]

    def seconds(words: list[str]) -> float:
        return timed(subprocess.run, [sys.executable, *words], check=True, capture_output=True)

    return {"seconds": {name: median(seconds(words) for _ in range(5)) for name, words in commands.items()}}


def accuracy(options: Options) -> Record:
    trackers, domains = [loaded(options.adapter, dtype) for dtype in DTYPES], {}
    for domain in trackers[0].domains:
        rows = some(involving(split("validation"), [domain]), options.validation)
        scores = [evaluate(tracker, rows, domain=domain) for tracker in trackers]
        default, plain = scores[0], scores[-1]
        domains[domain] = {"turns": plain.turns, "floor": plain.empty_jga, "plain": plain.jga, "default": default.jga}
        domains[domain]["interval"] = compare(plain, default).difference_interval
    return {"domains": domains}


def agreement(options: Options) -> Record:
    rows, sides = some(split("validation"), options.live_dialogues), {}
    for dtype in DTYPES:
        tracker, turns, dialogues = loaded(options.adapter, dtype), 0, 0
        for tracked in iter_dialogues(tracker.track_dataset(rows)):
            conversation = tracker.start()
            for turn in tracked.turns:
                conversation.update(turn.user, system=turn.system)
            same = [a == b for a, b in zip(conversation.to_dialogue().turns, tracked.turns, strict=True)]
            turns, dialogues = turns + sum(same), dialogues + all(same)
        sides[dtype] = {"turns": turns, "dialogues": dialogues}
    return {"turns": len(turns_of(rows)), "dialogues": len(rows), "sides": sides}


TIMED = {section.__name__: section for section in (tracking, training, live, memory, startup)}
SECTIONS = TIMED | {"accuracy": accuracy, "agreement": agreement}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", default=list(TIMED), help=f"of {', '.join(SECTIONS)}, tables")
    parser.add_argument("--adapter", action="append", help="a name or folder; by default the five shipped ones")
    parser.add_argument("--results", type=Path, default=HERE / "results" / "speed", help="the folder of records")
    parser.add_argument("--page", type=Path, default=HERE.parent / "docs" / "speed.md")
    for name, (default, meaning) in SIZES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default, help=f"{meaning} ({default})")
    options = parser.parse_args()
    sizes = {name: getattr(options, name) for name in SIZES}
    if unknown := set(options.sections) - {*SECTIONS, "tables"}:
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}, tables")
    if min(sizes.values()) < 1 or options.late_turn < 5:
        parser.error("every size must be 1 or more, and --late-turn 5 or more")
    options.adapter = options.adapter or [
        f"fewturn/{name}" for name in ("restaurant", "hotel", "attraction", "train", "taxi")
    ]
    head = {"format": FORMAT, **maker(), "dtype": DEFAULT, "adapters": [Path(a).name for a in options.adapter]}
    head |= {"cpu": torch.cpu.get_capabilities().get("cpu_name") or platform.machine(), "sizes": sizes}
    head["versions"] = {name: version(name) for name in ("torch", "transformers", "peft")}
    for name in (name for name in options.sections if name in SECTIONS):
        started = time.monotonic()
        record = head | SECTIONS[name](options)
        rounded = json.loads(json.dumps(record), parse_float=lambda number: float(f"{float(number):.5g}"))
        with replace_file(options.results / f"{name}.json") as draft:
            draft.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")
        print(f"Measured {name} in {time.monotonic() - started:.0f} seconds", file=sys.stderr)
    files = (options.results / f"{name}.json" for name in SECTIONS)
    text = filled(options.page, tables({f.stem: json.loads(f.read_bytes()) for f in files if f.exists()}))
    with replace_file(options.page) as draft:
        draft.write_text(text, encoding="utf-8")
    print(f"Wrote the tables of {options.page}")


if __name__ == "__main__":
    try:
        main()
    except fewturn.FewturnError as error:
        sys.exit(f"Error: {error}")
