"""CoCo's shipped models: how well the classifier reads, how often and how rightly a goal is said, and how fast."""

import csv
import os
import tempfile
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING
from unittest.mock import patch

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.provenance import Stopwatch
from fewturn.benchmark.tables import cell, mean

if TYPE_CHECKING:
    from fewturn.augmenters.coco.rewriting import Rewriter
    from fewturn.augmenters.coco.sites import Site
    from fewturn.dialogues.model import Dialogue, Turn

LABELS = "benchmarks/coco_labels.tsv"
_FITTED = 200


class OnData(Run):
    data: str
    split: str
    domains: tuple[str, ...] = ()

    def fitted(self) -> tuple["Rewriter", list["Dialogue"]]:
        """As `augment` has it, on a seeded sample of the dialogues that keep to one domain."""
        from fewturn import load_dataset
        from fewturn.augmenters.coco.folder import SHIPPED
        from fewturn.augmenters.coco.models import Models
        from fewturn.augmenters.coco.rewriting import Rewriter
        from fewturn.dialogues.about import about
        from fewturn.dialogues.inference import infer_schema
        from fewturn.dialogues.rows import iter_dialogues

        rows = load_dataset(f"fewturn/{self.data}", split=self.split)
        own = [
            n for n, names in enumerate(rows["domains"][:]) if len(names) == 1 and names[0] in (self.domains or names)
        ]
        dialogues = list(iter_dialogues(rows.select(Random(0).sample(own, min(_FITTED, len(own))))))
        schema = infer_schema(dialogues, about(rows).schema.restricted({d.domains[0] for d in dialogues}))
        return Rewriter(schema, dialogues, "mixed", "train", Models(SHIPPED)), dialogues


class ClassifierRun(OnData):
    """Every turn, after those before it. A slot is true where the turn's labels set or change it."""

    dialogues: int

    def measure(self, finished: Records) -> Record:
        from fewturn.augmenters.coco.prompts import case_for
        from fewturn.augmenters.coco.sites import turns_of

        rewriter, dialogues = self.fitted()
        schema = rewriter.schema
        sites = [site for dialogue in dialogues[: self.dialogues] for site in turns_of(dialogue, schema)]
        cases = [case_for(s.turn.system, s.turn.user, schema.restricted(s.dialogue.domains), s.history) for s in sites]
        detections = enumerate(rewriter.models.detect(cases))
        found = {(n, one.slot) for n, own in detections for one in own if one.value and one.changes(sites[n].held)}
        true = {(n, slot) for n, site in enumerate(sites) for slot in site.updates}
        said = {(n, slot) for n, slot in true if sites[n].said(slot)}
        return {
            "turns": len(sites),
            "precision": 100 * len(found & true) / max(len(found), 1),
            "recall": 100 * len(found & true) / len(true),
            "recall_of_said": 100 * len(found & said) / len(said),
        }

    def summary(self, record: Record) -> str:
        return "precision {precision:.1f} and recall {recall:.1f} over {turns} turns".format_map(record)


class OutputsRun(OnData):
    """Another base passes some other beams, so the record says how many of the first `outputs` have a label."""

    turns: int
    outputs: int
    labels: str

    def obstacle(self) -> str | None:
        return None if Path(self.labels).is_file() else f"it needs {self.labels} of fewturn's repository."

    def generated(self) -> list[tuple["Site", "Turn"]]:
        rewriter, dialogues = self.fitted()
        sites = Random(1).sample(rewriter.sites(dialogues), self.turns)
        made = rewriter.rewrite([(site, f"{n}") for n, site in enumerate(sites)], "neutral")
        return [(site, new.turn) for site, new in zip(sites, made, strict=True) if new and new.path == "generated"]

    def measure(self, finished: Records) -> Record:
        with Path(self.labels).open(encoding="utf-8-sig", newline="") as file:
            exact = {row["utterance"]: row["exact"] == "yes" for row in csv.DictReader(file, delimiter="\t")}
        texts = [turn.user for _, turn in self.generated()]
        read = [exact[text] for text in texts[: self.outputs] if text in exact]
        return {
            "turns": self.turns,
            "generated": 100 * len(texts) / self.turns,
            "labelled": len(read),
            "exact": 100 * sum(read) / len(read) if read else None,
        }

    def summary(self, record: Record) -> str:
        return "{generated:.1f}% of {turns} turns are generated".format_map(record)


class SpeedRun(Run):
    data: str
    split: str
    domain: str
    shots: int
    n: int

    def measure(self, finished: Records) -> Record:
        from fewturn import augment, load_dataset, sample_shots
        from fewturn.augmenters.coco.folder import SHIPPED

        shots = sample_shots(load_dataset(f"fewturn/{self.data}", split=self.split), self.domain, self.shots)
        record = {}
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, FEWTURN_CACHE=folder):
            augment(shots, "coco", 4, seed=1, models=SHIPPED)  # loads the models
            for name in ("new", "cached"):
                watch = Stopwatch()
                record[name] = len(augment(shots, "coco", self.n, models=SHIPPED)) / watch.read()["cpu_seconds"]
        return record

    def summary(self, record: Record) -> str:
        return "{new:.1f} turns a CPU second".format_map(record)


SETS = {
    "everyday": ("Everyday, test domains", "test", (), 130),
    "sgd": ("SGD, withheld services", "validation", ("Banks_2", "Events_1", "Hotels_4", "RentalCars_1"), 140),
    "multiwoz": ("MultiWOZ, validation", "validation", (), 48),
}
"""Each with its label, split and domains, and the turns to rewrite."""

RUNS: dict[str, Run] = {
    **{
        f"classifier-{data}": ClassifierRun(data=data, split=split, domains=domains, dialogues=50)
        for data, (_, split, domains, _) in SETS.items()
    },
    **{
        f"outputs-{data}": OutputsRun(data=data, split=split, domains=domains, turns=turns, outputs=60, labels=LABELS)
        for data, (_, split, domains, turns) in SETS.items()
    },
    "speed": SpeedRun(data="multiwoz", split="validation", domain="restaurant", shots=38, n=32),
}


def _tables(records: Records) -> dict[str, Table]:
    def table(run: str, columns: dict[str, str]) -> Table:
        def figure(data: str, key: str) -> str:
            return cell(mean(records, [f"{run}-{data}"], key), 0 if key in ("turns", "labelled") else 1)

        return [["", *columns.values()], *([SETS[data][0], *(figure(data, key) for key in columns)] for data in SETS)]

    classifier = {"turns": "Turns", "precision": "Precision", "recall": "Recall"}
    outputs = {"turns": "Turns", "generated": "Generated, %", "labelled": "Outputs read", "exact": "Exact, %"}
    return {
        "classifier": table("classifier", classifier | {"recall_of_said": "Recall of values that the user quotes"}),
        "outputs": table("outputs", outputs),
        "speed": [
            ["Cache", "Turns a CPU second"],
            ["Empty", cell(mean(records, ["speed"], "new"), 1)],
            ["Holding the same goals", cell(mean(records, ["speed"], "cached"), 0)],
        ],
    }


GRID = Grid("CoCo's classifier and generator: accuracy, yield, exactness and speed", RUNS, _tables, "coco.md")
