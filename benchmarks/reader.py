"""The reader's MRCWOZ tables and plot. Each finished run leaves a record, so the command resumes where it stopped.

python benchmarks/reader.py --authors FOLDER   # FOLDER holds the Velocidapter authors' Hotel, Restaurant and Taxi packs
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import fmean

import datasets
import torch
from records import read_record, rounded, write_record, write_tables

from fewturn import augment, load_dataset, reader
from fewturn.dialogues.about import about
from fewturn.reader.backbone import DEFAULT_BASE
from fewturn.reader.questions import lineage

HERE = Path(__file__).parent
DOMAINS = ("restaurant", "hotel", "taxi")
ROWS = {
    "untuned": "No tuning",
    "seeds": "Seed dialogues only",
    "automatic": "Automatic Velocidapter, from the seeds alone",
    "pack": "Velocidapter, fewturn's written pack",
    "authors": "Velocidapter, the authors' pack †",
    "real": "Real training data, less its overlap with test",
}
PAPER = {"restaurant": 84.40, "hotel": 85.22, "taxi": 83.42}
STEPS = 150
SYNTHETIC_ROWS = 1000
SIZES, SIZE_DOMAIN = (10, 30, 100, SYNTHETIC_ROWS), "taxi"
SECOND_BASE, SECOND_DOMAIN = "distilbert/distilbert-base-cased-distilled-squad", "taxi"
SECOND_ROWS = ("untuned", "seeds", "automatic")


@dataclass(frozen=True)
class Cell:
    data: str
    domain: str
    base: str = DEFAULT_BASE
    synthetic_rows: int = SYNTHETIC_ROWS

    @property
    def name(self) -> str:
        size = "" if self.synthetic_rows == SYNTHETIC_ROWS else f"-{self.synthetic_rows}"
        return f"{self.base.rpartition('/')[2].partition('-')[0]}-{self.domain}-{self.data}{size}"


def cells() -> Iterator[Cell]:
    yield from (Cell(data, domain) for data in ROWS for domain in DOMAINS)
    yield from (Cell(data, SECOND_DOMAIN, SECOND_BASE) for data in SECOND_ROWS)
    yield from (Cell("automatic", SIZE_DOMAIN, synthetic_rows=size) for size in SIZES[:-1])


def run(cell: Cell, authors: Path | None) -> dict:
    started, cpu = time.monotonic(), time.process_time()
    splits = load_dataset("fewturn/mrcwoz", cell.domain)
    settings = asdict(cell) | {"synthetic_rows": 0}
    if cell.data == "untuned":
        model = reader.Reader.from_pretrained(cell.base)
    elif cell.data == "real":
        model = reader.train(splits["train"], cell.base, steps=STEPS, exclude=splits["test"])
    elif cell.data == "seeds":
        model = reader.train(splits["seed"], cell.base, steps=STEPS)
    else:
        packs = {"pack": f"fewturn/{cell.domain}", "authors": authors and authors / cell.domain.title()}
        options = {"pack": packs[cell.data]} if cell.data in packs else {}
        rows = augment(splits["seed"], method="velocidapter", n=cell.synthetic_rows, seed=0, **options)
        settings["synthetic_rows"] = len(rows)
        model = reader.train(rows, cell.base, steps=STEPS)
    scores = scored(model, splits["test"])
    return {
        "settings": settings | model.record.training,
        "threads": torch.get_num_threads(),
        "precision": str(model.model.get_input_embeddings().weight.dtype),
        "seconds": round(time.monotonic() - started),
        "cpu_seconds": round(time.process_time() - cpu),
    } | scores


def scored(model: reader.Reader, test: datasets.Dataset) -> dict:
    """What `reader evaluate` gives with and without hints, from one pass of the model."""
    rows, schema = test.to_list(), about(test).schema
    if any(lineage(row) & set(model.record.digests) for row in rows):
        raise SystemExit("The training data overlaps the test split.")
    found = list(model.candidates(rows))
    results = {
        key: reader.score(test, {row["id"]: spans.best(row["slot"], schema, False, hints) for row, spans in found})
        for key, hints in (("scores", True), ("scores_without_hints", False))
    }
    return rounded({key: scores.to_dict() for key, scores in results.items()})


def tables(records: dict[Cell, dict]) -> dict[str, list[list[str]]]:
    """Each table's lines, the heading first, by its name in the docs. Runs that are missing leave blanks."""

    def figures(*chosen: Cell, scores: str = "scores") -> str:
        if not all(cell in records for cell in chosen):
            return ""
        return " / ".join(f"{fmean(records[c][scores][key] for c in chosen):.2f}" for key in ("f1", "exact_match"))

    def by_domain(data: str, scores: str) -> list[str]:
        row = [Cell(data, domain) for domain in DOMAINS]
        return [ROWS[data], *(figures(cell, scores=scores) for cell in row), figures(*row, scores=scores)]

    def minutes(data: str) -> str:
        return f"{sum(records.get(Cell(data, domain), {}).get('cpu_seconds', 0) for domain in DOMAINS) / 60:.1f}"

    heading = ["Training data", *map(str.title, DOMAINS), "Mean"]
    paper = [f"*{f1:.2f}*" for f1 in (*map(PAPER.get, DOMAINS), fmean(PAPER.values()))]
    models = [(base, scores) for base in (DEFAULT_BASE, SECOND_BASE) for scores in ("scores", "scores_without_hints")]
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
                [ROWS[data], *(figures(Cell(data, SECOND_DOMAIN, base), scores=scores) for base, scores in models)]
                for data in SECOND_ROWS
            ),
        ],
    }


def plot(records: dict[Cell, dict], path: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    def f1(data: str, size: int = SYNTHETIC_ROWS) -> float:
        record = records.get(Cell(data, SIZE_DOMAIN, synthetic_rows=size))
        return record["scores"]["f1"] if record else float("nan")

    rcParams.update({"svg.hashsalt": "reader", "svg.fonttype": "none"})
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(SIZES, [f1("automatic", size) for size in SIZES], marker="o", label="Automatic Velocidapter")
    for size in SIZES:
        point = (size, f1("automatic", size))
        axes.annotate(f"{point[1]:.1f}", point, (0, 7), textcoords="offset points", ha="center")
    for data, label, style in (
        ("real", "Real data", "-."),
        ("seeds", "Seeds only", "--"),
        ("untuned", "No tuning", ":"),
    ):
        axes.axhline(f1(data), color="grey", linestyle=style, label=label)
    axes.set(xscale="log", xlabel="Synthetic questions", ylabel="Test F1", title=f"MRCWOZ {SIZE_DOMAIN}")
    axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
    axes.margins(y=0.12)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--authors", type=Path, help="Without it, the row of the authors' pack is not run.")
    parser.add_argument("--only", nargs="*", default=["*"], help="Run only cells like these, such as '*-taxi-*'.")
    parser.add_argument(
        "--results", type=Path, default=HERE / "results" / "reader", help="Delete a record to rerun it."
    )
    parser.add_argument("--docs", type=Path, default=HERE.parent / "docs")
    options = parser.parse_args()
    datasets.disable_progress_bars()
    records = {}
    for cell in cells():
        path = options.results / f"{cell.name}.json"
        chosen = any(fnmatch(cell.name, pattern) for pattern in options.only)
        if chosen and not path.exists() and (options.authors or cell.data != "authors"):
            record = run(cell, options.authors)
            write_record(path, record)
            print(f"{cell.name}: F1 {record['scores']['f1']} in {record['seconds']} s", flush=True)
        if saved := read_record(path):
            records[cell] = saved
    write_tables(options.docs / "reader.md", tables(records))
    plot(records, options.docs / "reader-size.svg")


if __name__ == "__main__":
    main()
