"""The tracker's recipe on fixed validation subsets. Each run leaves a record, so the command resumes where it stopped.

python benchmarks/recipe.py              # every run, then the tables in docs/recipe.md
python benchmarks/recipe.py "five-*"     # the runs whose names match
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import torch
from datasets import Dataset
from records import read_record, rounded, write_record, write_tables

from fewturn import Tracker, evaluate, load_dataset, sample_shots, train
from fewturn.dialogues.about import About, about, with_about
from fewturn.tracker import adapter, answers, material, training
from fewturn.tracker.model import Answer

HERE = Path(__file__).parent
ONE_PERCENT = {"attraction": 27, "hotel": 33, "restaurant": 38, "taxi": 15, "train": 29}
SERVICES = ("Banks_2", "Events_1")
LARGER = "google/flan-t5-base"
SHORT = 300


@dataclass(frozen=True)
class Run:
    domain: str
    shots: int = 5
    tested: int = 100
    declared: bool = True
    settings: dict[str, Any] = field(default_factory=dict)
    patches: tuple[tuple[Any, str, Any], ...] = ()
    """Parts of the recipe that have no setting are replaced for the run."""


def trial(*patches: tuple[Any, str, Any], **settings: Any) -> Run:
    return Run("restaurant", tested=50, settings={"steps": SHORT} | settings, patches=patches)


TRIALS = {
    "recipe": ("The recipe", trial()),
    "no-drills": ("No drills", trial((material, "drill_share", lambda dialogues: 0))),
    "no-topic": ("No topic query", trial(prompts={"topic_window": 0})),
    "no-kindred": ("Invented words in place of kindred values", trial((training, "kindred_values", lambda *given: {}))),
    "window": ("A window of four utterances", trial(prompts={"window": 4})),
    "wording": ("Prefix and reiteration", trial(prompts={"prefix": True, "reiteration": True})),
}
DECODING = {
    "No snapping: open answers as written": ((answers, "_nearly_said", lambda answer, window: answer),),
    "One mention may fill several slots": ((adapter.Adapter, "_taken", lambda *given: False),),
    "No second query for earlier values": ((adapter, "refers_back", lambda *given: False),),
}
THRESHOLDS = (0.3, 0.8)


def runs() -> Iterator[tuple[str, Run]]:
    yield from ((f"five-{domain}", Run(domain)) for domain in ONE_PERCENT)
    yield from ((f"percent-{domain}", Run(domain, shots)) for domain, shots in ONE_PERCENT.items())
    for service in SERVICES:
        yield f"sgd-{service}-inferred", Run(service, 10, 50, declared=False)
        yield f"sgd-{service}-declared", Run(service, 10, 50)
    yield from ((f"trial-{name}", run) for name, (_, run) in TRIALS.items())
    yield "larger-restaurant", trial(base=LARGER)


def data(run: Run) -> tuple[Dataset, Dataset]:
    if run.domain in ONE_PERCENT:
        woz = load_dataset("fewturn/multiwoz")
        return sample_shots(woz["train"], run.domain, run.shots), sample_shots(
            woz["validation"], run.domain, run.tested
        )
    rows = sample_shots(load_dataset("fewturn/sgd", split="validation"), run.domain, run.shots + run.tested)
    shots = rows.take(run.shots)
    return shots if run.declared else with_about(shots, About()), rows.skip(run.shots)


def patched(patches: tuple[tuple[Any, str, Any], ...]) -> ExitStack:
    stack = ExitStack()
    for owner, name, value in patches:
        stack.enter_context(patch.object(owner, name, value))
    return stack


def decodings(tracker: Tracker, tested: Dataset) -> dict[str, Any]:
    """The scores, and the JGA of other ways to read the same model's answers, which are computed once."""
    model = tracker.adapters[0].model
    ask, known = model.answer, {}

    def answer(queries: list, threshold: float) -> list[Answer]:
        new = [query for query in queries if query not in known]
        known.update(zip(new, ask(new, max(threshold, *THRESHOLDS) if threshold else 0), strict=True))
        found = (known[query] for query in queries)
        return [a if not a.text or 1 - a.confidence < threshold else Answer("", 1 - a.confidence) for a in found]

    options, others = model.layout.options, dict(DECODING)
    for threshold in THRESHOLDS:
        others[f"Threshold {threshold}"] = (
            (model.layout, "options", options.model_copy(update={"threshold": threshold})),
        )
    with patch.object(model, "answer", answer):
        result = {"scores": evaluate(tracker, tested).to_dict(), "decoding": {}}
        for label, patches in others.items():
            with patched(patches):
                result["decoding"][label] = evaluate(tracker, tested).jga
    return result


def measure(name: str, run: Run) -> dict[str, Any]:
    shots, tested = data(run)
    started = time.process_time()
    with patched(run.patches):
        tracker = train(shots, **run.settings)
    cost = time.process_time() - started
    [made] = tracker.adapters
    return {
        "data": about(tested).name,
        "shots": list(shots["id"]),
        "settings": run.settings | {"steps": made.training.steps, "prompts": made.model.layout.options.model_dump()},
        "threads": torch.get_num_threads(),
        "precision": str(tracker.backbone.model.dtype),
        "training_cpu_seconds": round(cost),
    } | rounded(
        decodings(tracker, tested) if name.startswith("five") else {"scores": evaluate(tracker, tested).to_dict()}
    )


def tables(records: dict[str, Any]) -> dict[str, list[list[str]]]:
    def mean(names: list[str], *keys: str) -> str:
        if not all(records[name] for name in names):
            return ""
        values = [records[name] for name in names]
        for key in keys:
            values = [value[key] for value in values]
        return f"{fmean(values):.1f}"

    def by_domain(label: str, prefix: str, *keys: str) -> list[str]:
        names = [f"{prefix}-{domain}" for domain in ONE_PERCENT]
        return [label, *(mean([name], *keys) for name in names), mean(names, *keys)]

    def trial_row(label: str, name: str) -> list[str]:
        figures = (mean([name], "scores", key) for key in ("jga", "empty_jga", "slot_f1"))
        return [label, *figures, str((records[name] or {}).get("training_cpu_seconds", ""))]

    heading, floor = ["", *ONE_PERCENT, "Mean"], by_domain("Predicting nothing", "five", "scores", "empty_jga")
    five = by_domain("5 dialogues", "five", "scores", "jga")
    labels = [*DECODING, *(f"Threshold {threshold}" for threshold in THRESHOLDS)]
    sgd = [["Service", "Predicting nothing", "No schema file", "With SGD's schema"]]
    for service in SERVICES:
        inferred, declared = ([f"sgd-{service}-{kind}"] for kind in ("inferred", "declared"))
        figures = ((inferred, "empty_jga"), (inferred, "jga"), (declared, "jga"))
        sgd.append([f"`{service}`", *(mean(names, "scores", key) for names, key in figures)])
    columns = ["", "JGA", "Predicting nothing", "Slot F1", "Training, CPU seconds"]
    return {
        "multiwoz": [heading, floor, five, by_domain("1% of the data", "percent", "scores", "jga")],
        "sgd": sgd,
        "trials": [columns, *(trial_row(label, f"trial-{name}") for name, (label, _) in TRIALS.items())],
        "decoding": [heading, floor, ["The recipe", *five[1:]], *(by_domain(k, "five", "decoding", k) for k in labels)],
        "larger": [columns, trial_row("flan-t5-small", "trial-recipe"), trial_row("flan-t5-base", "larger-restaurant")],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], help="Names of runs, with * for any text.")
    parser.add_argument("--results", type=Path, default=HERE / "results" / "recipe")
    args = parser.parse_args()
    paths = {name: args.results / f"{name}.json" for name, _ in runs()}
    for pattern in args.patterns:
        for name, run in runs():
            if fnmatch(name, pattern) and not paths[name].exists():
                write_record(paths[name], record := measure(name, run))
                print(
                    f"{name}: JGA {record['scores']['jga']}, predicting nothing {record['scores']['empty_jga']}",
                    flush=True,
                )
    write_tables(HERE.parent / "docs" / "recipe.md", tables({name: read_record(path) for name, path in paths.items()}))


if __name__ == "__main__":
    main()
