"""The reader on MRCWOZ, by what it is trained on."""

import os
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.tables import NOT_RUN, cell, mean
from fewturn.errors import FewturnError

if TYPE_CHECKING:
    from datasets import Dataset
    from matplotlib.figure import Figure

    from fewturn.reader import Reader

DOMAINS = ("restaurant", "hotel", "taxi")
ROWS = {
    "untuned": "No tuning",
    "seeds": "Seed dialogues only",
    "automatic": "Automatic Velocidapter, from the seeds alone",
    "pack": "Velocidapter, fewturn's written pack",
    "authors": "Velocidapter, the authors' pack †",
    "real": "Real training data, less its overlap with test",
}
SYNTHETIC = ("automatic", "pack", "authors")
PAPER = {"restaurant": 84.40, "hotel": 85.22, "taxi": 83.42}
BASES = {"roberta": "deepset/roberta-base-squad2", "distilbert": "distilbert/distilbert-base-cased-distilled-squad"}
STEPS = 150
SIZES = (10, 30, 100, 1000)
SECOND_ROWS = ("untuned", "seeds", "automatic")


class ReaderRun(Run):
    data: Literal["untuned", "seeds", "automatic", "pack", "authors", "real"]
    domain: str
    base: str
    synthetic_rows: int = 0
    steps: int = 0

    @property
    def authors_pack(self) -> Path:
        return Path(os.environ.get("FEWTURN_DATA_DIR", ""), "velocidapter", self.domain.title())

    def obstacle(self) -> str | None:
        if self.data == "authors" and not self.authors_pack.is_dir():
            return f"it needs the authors' pack in the folder velocidapter/{self.domain.title()} of FEWTURN_DATA_DIR."
        return None

    def measure(self, finished: Records) -> Record:
        from fewturn import augment, load_dataset, reader

        splits = load_dataset("fewturn/mrcwoz", self.domain)
        if self.data == "untuned":
            model = reader.Reader.from_pretrained(self.base)
        elif self.data == "real":
            model = reader.train(splits["train"], self.base, steps=self.steps, exclude=splits["test"])
        else:
            rows = splits["seed"]
            if self.data in SYNTHETIC:
                packs = {"pack": f"fewturn/{self.domain}", "authors": self.authors_pack}
                options: dict[str, Any] = {"pack": packs[self.data]} if self.data in packs else {}
                rows = augment(rows, "velocidapter", self.synthetic_rows, **options)
            model = reader.train(rows, self.base, steps=self.steps)
        precision = str(model.model.get_input_embeddings().weight.dtype).removeprefix("torch.")
        return {"precision": precision, "training": model.record.training} | _scored(model, splits["test"])

    def summary(self, record: Record) -> str:
        return "F1 {f1:.2f}, exact match {exact_match:.2f}".format_map(record["scores"])


def _scored(model: "Reader", test: "Dataset") -> Record:
    """What `reader evaluate` gives with and without hints, from one pass of the model."""
    from fewturn.dialogues.about import about
    from fewturn.reader import score
    from fewturn.reader.questions import overlapping

    rows, schema = test.to_list(), about(test).schema
    if overlapping(rows, test, model.lineage):
        raise FewturnError("The training data overlaps the test split. Use the official MRCWOZ files.")
    found = list(model.candidates(rows))
    return {
        key: score(test, {row["id"]: spans.best(row["slot"], schema, False, hints) for row, spans in found}).to_dict()
        for key, hints in (("scores", True), ("scores_without_hints", False))
    }


def _name(data: str, domain: str = "taxi", base: str = "roberta", size: int = SIZES[-1]) -> str:
    return f"{base}-{domain}-{data}{'' if size == SIZES[-1] else f'-{size}'}"


RUNS = {
    _name(data, domain, base, size): ReaderRun.model_validate(
        {
            "data": data,
            "domain": domain,
            "base": BASES[base],
            "synthetic_rows": size if data in SYNTHETIC else 0,
            "steps": 0 if data == "untuned" else STEPS,
        }
    )
    for data, domain, base, size in (
        *((data, domain, "roberta", SIZES[-1]) for data in ROWS for domain in DOMAINS),
        *((data, "taxi", "distilbert", SIZES[-1]) for data in SECOND_ROWS),
        *(("automatic", "taxi", "roberta", size) for size in SIZES[:-1]),
    )
}


def _tables(records: Records) -> dict[str, Table]:
    def figures(names: list[str], scores: str) -> str:
        both = [mean(records, names, scores, key) for key in ("f1", "exact_match")]
        return NOT_RUN if None in both else " / ".join(map(cell, both))

    def by_domain(data: str, scores: str) -> list[str]:
        names = [_name(data, domain) for domain in DOMAINS]
        return [ROWS[data], *(figures([name], scores) for name in names), figures(names, scores)]

    def minutes(data: str) -> str:
        seconds = mean(records, [_name(data, domain) for domain in DOMAINS], "cpu_seconds")
        return cell(seconds and round(seconds * len(DOMAINS)) / 60, 1)

    heading = ["Training data", *map(str.title, DOMAINS), "Mean"]
    paper = [f"*{f1:.2f}*" for f1 in (*PAPER.values(), fmean(PAPER.values()))]
    models = [(base, scores) for base in BASES for scores in ("scores", "scores_without_hints")]
    return {
        "main": [[*heading, "CPU minutes"], *([*by_domain(data, "scores"), minutes(data)] for data in ROWS)],
        "no hints": [
            heading,
            *(by_domain(data, "scores_without_hints") for data in ROWS),
            ["*The paper's F1: BERT, SQuAD, then the authors' pack* †", *paper],
        ],
        "second": [
            ["Training data", "RoBERTa", "RoBERTa, no hints", "DistilBERT", "DistilBERT, no hints"],
            *(
                [ROWS[data], *(figures([_name(data, base=base)], scores) for base, scores in models)]
                for data in SECOND_ROWS
            ),
        ],
    }


def _plot(records: Records, figure: "Figure") -> None:
    axes = figure.subplots()
    curve = {size: f1 for size in SIZES if (f1 := mean(records, [_name("automatic", size=size)], "scores", "f1"))}
    axes.plot(list(curve), list(curve.values()), marker="o", label="Automatic Velocidapter")
    for point in curve.items():
        axes.annotate(f"{point[1]:.1f}", point, (0, 7), textcoords="offset points", ha="center")
    for data, label, style in (
        ("real", "Real data", "-."),
        ("seeds", "Seeds only", "--"),
        ("untuned", "No tuning", ":"),
    ):
        if level := mean(records, [_name(data)], "scores", "f1"):
            axes.axhline(level, color="grey", linestyle=style, label=label)
    axes.set(xscale="log", xlabel="Synthetic questions", ylabel="Test F1", title="MRCWOZ taxi")
    axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
    axes.margins(y=0.12)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")


GRID = Grid("The reader on MRCWOZ, by what it is trained on", RUNS, _tables, "reader.md", {"reader-size.svg": _plot})
