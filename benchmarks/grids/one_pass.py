"""The one-pass tracker on domains that its base has not learnt: everyday talk, MultiWOZ and SGD."""

from collections.abc import Sequence
from itertools import accumulate, product
from typing import TYPE_CHECKING, Literal

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.settings import Tested
from fewturn.benchmark.tables import NOT_RUN, cell, mean, row_with_mean

from .everyday import EverydayRun, pooled
from .recipe import SERVICES, sgd
from .seeds import over_seeds, with_seeds
from .woz import DOMAINS, FLOOR, GENERATIVE, ONE_PERCENT, names, woz

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Split = Literal["validation", "test"]
CORPUS_BASES = ("small-no-multiwoz", "base")
_EVERYDAY = {f"{base}-everyday-{n}": (base, n) for base in ("small", "base") for n in (0, 5)}
_GENERATIVE = "generative-everyday-5"
_SIZES = {
    "0": dict.fromkeys(DOMAINS, 0),
    "5": dict.fromkeys(DOMAINS, 5),
    "1pct": ONE_PERCENT,
    "10pct": {domain: 10 * shots for domain, shots in ONE_PERCENT.items()},
}


def grid(split: Split) -> Grid:
    """SGD's test split lacks these services, so only the validation grid has them."""
    final = split == "test"
    tested = Tested(split=split, dialogues=None if final else 100)
    runs: dict[str, Run] = {
        name: EverydayRun(base=f"fewturn/{base}", shots=n, split=split) for name, (base, n) in _EVERYDAY.items()
    }
    rows = [(CORPUS_BASES[0], size) for size in _SIZES] if final else [(base, "5") for base in CORPUS_BASES]
    for (base, size), d in product(rows, DOMAINS):
        runs[f"{base}-woz-{size}-{d}"] = woz(d, shots=_SIZES[size][d], train={"base": f"fewturn/{base}"}, test=tested)
    if not final:
        runs |= {f"base-sgd-{service}": sgd(service, {"base": "fewturn/base"}, declared=False) for service in SERVICES}
    once = {name: run for name, run in runs.items() if "0" in name.split("-")}
    runs = once | with_seeds({name: run for name, run in runs.items() if name not in once})
    if final:
        runs[_GENERATIVE] = EverydayRun(base=GENERATIVE["base"], shots=5, split=split, every=5)

    def tables(records: Records) -> dict[str, Table]:
        records = over_seeds(records, least=1)
        made = {
            "everyday": _everyday(records),
            "multiwoz": _corpus(records, DOMAINS, {(base, n): names(f"{base}-woz-{n}") for base, n in rows}),
        }
        if final:
            made |= {"kinds": _kinds(records), "methods": _methods(records)}
        else:
            services = {("base", "10"): [f"base-sgd-{name}" for name in SERVICES]}
            made["sgd"] = _corpus(records, [f"`{name}`" for name in SERVICES], services)
        return {f"{name}, {split}": table for name, table in made.items()}

    plots = {} if final else {"pretraining.svg": _plot}
    return Grid(f"The one-pass tracker on new domains, on {split} data", runs, tables, "results.md", plots)


def _label(base: str, size: object) -> str:
    shots = str(size).replace("pct", "% of the data") if "pct" in str(size) else f"{size} dialogues"
    return f"`{base}`, {'schema alone' if str(size) == '0' else shots}"


def _figures(scores: Record | None) -> list[str]:
    if not scores:
        return [NOT_RUN] * 5
    shares = ("" if scores[key] is None else cell(scores[key], 1) for key in ("jga", "empty_jga", "sure", "sure_wrong"))
    return [*shares, cell(scores["cpu_seconds"], 0)]


_HEADING = ["", "JGA", FLOOR, "Sure values, %", "Wrong among those, %", "Training, CPU seconds"]


def _everyday(records: Records) -> Table:
    made = {name: run for name, run in _EVERYDAY.items() if name in records}
    rows = ([_label(*run), *_figures(records[name]["scores"]), _seeds(records, [name])] for name, run in made.items())
    return [[*_HEADING, "Seeds"], *rows]


def _seeds(records: Records, names: Sequence[str]) -> str:
    return str(min(records[name].get("seeds", 1) for name in names if name in records))


def _methods(records: Records) -> Table:
    """On the domains that the generative method ran on."""
    domains = list(records.get(_GENERATIVE, {}).get("domains", ()))
    labels = {name: f"One pass, `{base}`" for name, (base, shots) in _EVERYDAY.items() if shots}
    rows = [_HEADING]
    for name, label in (labels | {_GENERATIVE: "Generative, flan-t5-small"}).items():
        own = [records[name]["domains"][domain] for domain in domains] if name in records else []
        rows.append([label, *_figures(pooled(own) if own else None)])
    return rows


def _kinds(records: Records) -> Table:
    rows = [["Kind of turn", "Turns", FLOOR, *(_label(*run) for run in _EVERYDAY.values())]]
    kinds: Record = next((records[name]["scores"]["by_kind"] for name in _EVERYDAY if name in records), {})
    for kind, own in sorted(kinds.items(), key=lambda item: -item[1]["turns"]):
        figures = (cell(mean(records, [name], "scores", "by_kind", kind, "accuracy"), 0) for name in _EVERYDAY)
        rows.append([kind, str(own["turns"]), cell(own["empty_accuracy"], 0), *figures])
    return rows


def _corpus(records: Records, columns: Sequence[str], runs: dict[tuple[str, str], list[str]]) -> Table:
    from fewturn.scoring.scores import FAMILIAR

    any_run = [next((name for name in own if name in records), "") for own in zip(*runs.values(), strict=True)]
    rows = [
        ["", *columns, "Mean", "Seeds"],
        [FLOOR, *row_with_mean(records, any_run, "scores", "empty_jga", decimals=1), ""],
    ]
    for run, own in runs.items():
        familiar = any(FAMILIAR in records[name]["scores"]["signature"] for name in own if name in records)
        label = _label(*run) + " (the base has read this corpus)" * familiar
        if records.keys() & own:
            rows.append([label, *row_with_mean(records, own, "scores", "jga", decimals=1), _seeds(records, own)])
    return rows if any(any_run) else []


def _plot(records: Records, figure: "Figure") -> None:
    """From the bases' own records, in which each stage's first score is of the everyday corpus."""
    from fewturn.tracker import shipped
    from fewturn.tracker.onepass.record import BaseRecord

    by_time, by_size = figure.subplots(1, 2, sharey=True)
    for base in CORPUS_BASES:
        stages = BaseRecord.model_validate_json((shipped.BASES / base / "fewturn.json").read_bytes()).stages
        scores = [float(stage.withheld[0]["jga"]) for stage in stages]
        minutes = list(accumulate(stage.seconds / 60 for stage in stages))
        sizes = [sum(len(one.domains) for one in stage.corpora if one.name.startswith("everyday")) for stage in stages]
        for axes, places in ((by_time, minutes), (by_size, sizes)):
            axes.plot(places, scores, marker="o", label=base if axes is by_time else None)
            for place, jga in zip(places, scores, strict=True):
                axes.annotate(f"{jga:.1f}", (place, jga), (-8, 7), textcoords="offset points", fontsize="small")
    for axes, label in ((by_time, "Minutes of training on one core"), (by_size, "Everyday domains to learn from")):
        axes.axhline(stages[0].withheld[0]["empty_jga"], color="grey", linestyle=":", label=FLOOR * (axes is by_time))
        axes.set(xlabel=label, ylim=(0, 70))
        axes.set_xlim(left=0, right=1.1 * axes.get_xlim()[1])
    by_time.set_ylabel("Joint goal accuracy")
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")


GRID, TEST_GRID = grid("validation"), grid("test")
