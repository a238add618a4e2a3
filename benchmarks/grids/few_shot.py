"""The few-shot table of Ma et al., on the whole MultiWOZ 2.1 test set with the generative method."""

from statistics import fmean, stdev
from typing import TYPE_CHECKING

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.tables import NOT_RUN, cell, mean, row_with_mean

from .woz import DOMAINS, FLOOR, GENERATIVE, LABELS, ONE_PERCENT, names, woz

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIZES = {"5": "5", "10": "10", "20": "20", "1pct": "1%"}
ORDER = ("5", "1pct", "10", "20")
SEEDS = {0: "5", 1: "seed1", 2: "seed2"}
"""The prefix of the five-dialogue runs with each seed."""
PUBLISHED = {
    "attraction": (33.56, 39.41, 45.75, 47.28),
    "hotel": (15.63, 18.18, 22.50, 33.01),
    "restaurant": (19.76, 25.72, 27.65, 34.40),
    "taxi": (51.11, 59.63, 60.89, 60.33),
    "train": (18.95, 30.95, 50.34, 52.05),
}
PUBLISHED_MEANS = [fmean(column) for column in zip(*PUBLISHED.values(), strict=True)]


def _run(size: str, domain: str, seed: int = 0) -> TrackerRun:
    shots, labels = (ONE_PERCENT[domain], LABELS) if size == "1pct" else (int(size), {})
    return woz(domain, shots=shots, seed=seed, train=GENERATIVE, labels=labels)


RUNS = {f"{size}-{domain}": _run(size, domain) for size in ORDER for domain in DOMAINS} | {
    f"{SEEDS[seed]}-{domain}": _run("5", domain, seed) for seed in (1, 2) for domain in DOMAINS
}


def _floors(records: Records) -> list[str]:
    """Every run of a domain has the same floor, so any finished one gives it."""
    any_run = [next((name for name in records if RUNS[name].domain == domain), "") for domain in DOMAINS]
    return row_with_mean(records, any_run, "scores", "empty_jga")


def _main(records: Records) -> Table:
    columns = [row_with_mean(records, names(size), "scores", "jga") for size in SIZES]
    published = {**PUBLISHED, "Mean": PUBLISHED_MEANS}
    rows = [["", FLOOR, *SIZES.values()]]
    for (label, theirs), floor, *ours in zip(published.items(), _floors(records), *columns, strict=True):
        rows.append([label, floor, *(f"{a} (*{b:.2f}*)" for a, b in zip(ours, theirs, strict=True))])
    return rows


def _spread(records: Records) -> Table:
    def summary(domains: tuple[str, ...]) -> str:
        found = [mean(records, [f"{p}-{domain}" for domain in domains], "scores", "jga") for p in SEEDS.values()]
        figures = [figure for figure in found if figure is not None]
        return f"{fmean(figures):.2f} ± {stdev(figures):.2f}" if len(figures) == len(SEEDS) else NOT_RUN

    return [
        ["", *DOMAINS, "Mean"],
        [FLOOR, *_floors(records)],
        *([f"Seed {seed}", *row_with_mean(records, names(prefix), "scores", "jga")] for seed, prefix in SEEDS.items()),
        ["Mean ± standard deviation", *(summary((domain,)) for domain in DOMAINS), summary(DOMAINS)],
    ]


def _labels(records: Records) -> Table:
    rows = [["", *DOMAINS, "Mean"]]
    for version, keys in {"2.1": ("scores",), "2.4": ("labels", "2.4")}.items():
        rows.append([f"{version} labels", *row_with_mean(records, names("1pct"), *keys, "jga")])
        rows.append([f"{FLOOR}, {version}", *row_with_mean(records, names("1pct"), *keys, "empty_jga")])
    return rows


def _others(records: Records) -> Table:
    figures = {
        "JGA on non-empty turns": ("scores", "nonempty_jga"),
        "Slot F1": ("scores", "slot_f1"),
        "Training steps": ("training", "steps"),
        "Training, CPU seconds": ("training", "cpu_seconds"),
    }
    return [
        ["Mean of five domains", *SIZES.values()],
        *(
            [label, *(cell(mean(records, names(size), *keys), 2 if keys[0] == "scores" else 0) for size in SIZES)]
            for label, keys in figures.items()
        ),
    ]


def _tables(records: Records) -> dict[str, Table]:
    return {
        "few-shot": _main(records),
        "other measures": _others(records),
        "spread": _spread(records),
        "2.4 labels": _labels(records),
    }


def _plot(records: Records, figure: "Figure") -> None:
    axes, places = figure.subplots(), range(len(SIZES))
    ours = {place: y for place, size in enumerate(SIZES) if (y := mean(records, names(size), "scores", "jga"))}
    axes.plot(list(ours), list(ours.values()), marker="o", label="fewturn, on 2.1")
    for point in ours.items():
        axes.annotate(f"{point[1]:.1f}", point, (0, 7), textcoords="offset points", ha="center")
    axes.plot(places, PUBLISHED_MEANS, marker="s", color="grey", label="Ma et al., on 2.0")
    if (floor := _floors(records)[-1]) != NOT_RUN:
        axes.axhline(float(floor), color="grey", linestyle=":", label=FLOOR)
    axes.set(xlabel="Training dialogues", ylabel="Joint goal accuracy", title="MultiWOZ test set, mean of five domains")
    axes.set_xticks(places, list(SIZES.values()))
    axes.margins(y=0.12)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")


GRID = Grid(
    "The generative method from 5 dialogues to 1% of MultiWOZ, beside the published table",
    RUNS,
    _tables,
    "recipe.md",
    {"few-shot.svg": _plot},
)
