"""CoCo's shipped models: how often a goal is said, how rightly, and how fast."""

import csv
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING
from unittest.mock import patch

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.provenance import Stopwatch
from fewturn.benchmark.tables import NOT_RUN, cell, mean
from fewturn.errors import FewturnError

if TYPE_CHECKING:
    from datasets import Dataset

    from fewturn.augmenters.coco.goals import Goal
    from fewturn.augmenters.coco.rewriting import Rewriter
    from fewturn.augmenters.coco.sites import Site

COMBINATIONS = ("frequent", "neutral", "rare")
VALUES = ("in-domain", "unseen")
SERVICES = ("Events_1", "Hotels_4", "Banks_2")
LABELS = "benchmarks/coco_labels.tsv"


class OnData(Run):
    data: str
    split: str
    domain: str | None = None

    def rows(self) -> "Dataset":
        from fewturn import load_dataset
        from fewturn.dialogues.shots import select_domain

        rows = load_dataset(f"fewturn/{self.data}", split=self.split)
        return select_domain(rows, self.domain) if self.domain else rows

    def rewriter(self, values: str) -> tuple["Rewriter", list["Site"]]:
        """With the split's sites in a seeded order."""
        from fewturn.augmenters.coco.folder import SHIPPED
        from fewturn.augmenters.coco.models import Models
        from fewturn.augmenters.coco.rewriting import Rewriter
        from fewturn.augmenters.coco.sites import sites_of
        from fewturn.dialogues.about import about
        from fewturn.dialogues.inference import infer_schema
        from fewturn.dialogues.rows import iter_dialogues

        rows = self.rows()
        dialogues = list(iter_dialogues(rows))
        rewriter = Rewriter(infer_schema(dialogues, about(rows).schema), dialogues, values, "test", Models(SHIPPED))
        sites = [site for dialogue in dialogues for site in sites_of(dialogue, rewriter.schema)]
        return rewriter, Random(0).sample(sites, len(sites))


def _goals(rewriter: "Rewriter", sites: list["Site"], kinds: tuple[str, ...]) -> list[tuple["Site", "Goal"]]:
    drawn = ((site, rewriter.goal(site, kinds[n % len(kinds)], f"{n}")) for n, site in enumerate(sites))
    return [(site, goal) for site, goal in drawn if goal]


class YieldRun(OnData):
    values: str
    combinations: tuple[str, ...]
    goals: int

    def measure(self, finished: Records) -> Record:
        rewriter, sites = self.rewriter(self.values)
        goals = [goal for _, goal in _goals(rewriter, sites[: 2 * self.goals], self.combinations)][: self.goals]
        passed = 100 * sum(map(bool, rewriter.say(goals))) / len(goals)
        return {"goals": len(goals), "passed": passed, "models": rewriter.models.versions}

    def summary(self, record: Record) -> str:
        return "{passed:.1f}% of {goals} goals".format_map(record)


class ClassifierRun(OnData):
    dialogues: int

    def measure(self, finished: Records) -> Record:
        from fewturn.augmenters.coco.examples import real_examples
        from fewturn.augmenters.coco.prompts import case_for

        rewriter, sites = self.rewriter("in-domain")
        dialogues = list({site.dialogue.id: site.dialogue for site in sites}.values())[: self.dialogues]
        examples = list(real_examples(dialogues, rewriter.schema))
        detections = rewriter.models.detect(
            [case_for(example.system, example.user, example.schema) for example in examples]
        )
        found = {(turn, one.slot) for turn, own in enumerate(detections) for one in own}
        true = {(turn, slot) for turn, example in enumerate(examples) for slot in (*example.values, *example.mentions)}
        said = {(turn, slot) for turn, example in enumerate(examples) for slot, own in example.mentions.items() if own}
        return {
            "turns": len(examples),
            "precision": 100 * len(found & true) / len(found) if found else None,
            "recall": 100 * len(found & true) / len(true),
            "recall_of_said": 100 * len(found & said) / len(said),
            "models": rewriter.models.versions,
        }

    def summary(self, record: Record) -> str:
        return "recall {recall:.1f} over {turns} turns".format_map(record)


class SampleRun(OnData):
    """Counts the labels, once it has seen that they are of what the models now write."""

    labels: str
    outputs: int

    def obstacle(self) -> str | None:
        return None if Path(self.labels).is_file() else f"it needs {self.labels} of fewturn's repository."

    def sample(self) -> list[tuple["Site", "Goal", str]]:
        rewriter, sites = self.rewriter("mixed")
        drawn = _goals(rewriter, sites[-2 * self.outputs :], COMBINATIONS)
        texts = rewriter.say([goal for _, goal in drawn])
        return [(site, goal, text) for (site, goal), text in zip(drawn, texts, strict=True) if text][: self.outputs]

    def measure(self, finished: Records) -> Record:
        with Path(self.labels).open(encoding="utf-8-sig", newline="") as file:
            exact = {row["utterance"]: row["exact"] == "yes" for row in csv.DictReader(file, delimiter="\t")}
        texts = [text for *_, text in self.sample()]
        if unread := [text for text in texts if text not in exact]:
            raise FewturnError(
                f"{len(unread)} outputs have no label in {self.labels}, such as {unread[0]!r}. Add them."
            )
        return {"outputs": len(texts), "exact": 100 * sum(exact[text] for text in texts) / len(texts)}

    def summary(self, record: Record) -> str:
        return "{exact:.0f}% say exactly their goal (model-labelled)".format_map(record)


class SpeedRun(OnData):
    shots: int
    n: int

    def measure(self, finished: Records) -> Record:
        from fewturn import augment, sample_shots
        from fewturn.augmenters.coco.folder import SHIPPED

        shots, record = sample_shots(self.rows(), self.domain, self.shots), {}
        with _empty_cache():
            augment(shots, "coco", 8, seed=1, models=SHIPPED)  # loads the models
            for name in ("new", "cached"):
                watch = Stopwatch()
                paths = list(augment(shots, "coco", self.n, models=SHIPPED)["method_path"])
                record[name] = len(paths) / watch.read()["cpu_seconds"]
        return record | {"generated": 100 * paths.count("generated") / len(paths)}

    def summary(self, record: Record) -> str:
        return "{new:.1f} turns a CPU second".format_map(record)


@contextmanager
def _empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, FEWTURN_CACHE=folder):
        yield


RUNS: dict[str, Run] = {
    **{
        f"yield-{values}-{kind}": YieldRun(
            data="multiwoz", split="test", values=values, combinations=(kind,), goals=200
        )
        for values, kind in product(VALUES, COMBINATIONS)
    },
    **{
        f"yield-{values}-{service}": YieldRun(
            data="sgd", split="validation", domain=service, values=values, combinations=COMBINATIONS, goals=100
        )
        for values, service in product(VALUES, SERVICES)
    },
    "classifier": ClassifierRun(data="multiwoz", split="validation", dialogues=300),
    **{
        f"classifier-{service}": ClassifierRun(data="sgd", split="validation", domain=service, dialogues=40)
        for service in SERVICES
    },
    "sample": SampleRun(data="multiwoz", split="validation", labels=LABELS, outputs=100),
    "speed": SpeedRun(data="multiwoz", split="train", domain="restaurant", shots=38, n=300),
}


def _tables(records: Records) -> dict[str, Table]:
    def figure(name: str, key: str, decimals: int = 1) -> str:
        found = mean(records, [name], key)
        return "none found" if found is None and name in records else cell(found, decimals)

    goals = {
        **{kind: f"MultiWOZ test, {kind}" for kind in COMBINATIONS},
        **{name: f"SGD `{name}`" for name in SERVICES},
    }
    checked = {"classifier": "MultiWOZ validation", **{f"classifier-{name}": f"SGD `{name}`" for name in SERVICES}}
    measures = ("precision", "recall", "recall_of_said")
    sample = "{exact:.0f}% of {outputs}".format_map(records["sample"]) if "sample" in records else NOT_RUN
    return {
        "yield": [
            ["Goals", "In-domain values", "Unseen values"],
            *(
                [label, *(figure(f"yield-{values}-{key}", "passed") for values in VALUES)]
                for key, label in goals.items()
            ),
        ],
        "classifier": [
            ["Turns of", "Turns", "Precision", "Recall", "Recall of values that the user says"],
            *(
                [label, figure(name, "turns", 0), *(figure(name, key) for key in measures)]
                for name, label in checked.items()
            ),
        ],
        "sample": [["Judged by", "Outputs that say exactly their goal"], ["A model, reading each one", sample]],
        "speed": [
            ["Cache", "Turns a CPU second"],
            ["Empty", figure("speed", "new")],
            ["Holding the same goals", figure("speed", "cached", 0)],
        ],
    }


GRID = Grid("CoCo's generator and filters: yield, exactness and speed", RUNS, _tables, "coco.md")
