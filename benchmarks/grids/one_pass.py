"""The one-pass tracker on domains that its base has not learnt: everyday talk, MultiWOZ and SGD."""

from collections.abc import Sequence
from typing import Literal

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.settings import Tested
from fewturn.benchmark.tables import NOT_RUN, cell, mean, row_with_mean

from .everyday import EverydayRun, pooled
from .recipe import SERVICES, sgd
from .woz import DOMAINS, FLOOR, GENERATIVE, names, woz

EVERYDAY_BASES = ("small", "base")
CORPUS_BASES = ("small-no-multiwoz", "base")
SHOTS = (0, 5)
_EVERYDAY = {f"{base}-everyday-{n}": (base, n) for base in EVERYDAY_BASES for n in SHOTS}
_GENERATIVE = "generative-everyday-5"


def grid(split: Literal["validation", "test"]) -> Grid:
    """SGD's test split lacks these services, so only the validation grid has them."""
    tested = Tested(split=split, dialogues=100 if split == "validation" else None)
    runs: dict[str, Run] = {
        name: EverydayRun(base=f"fewturn/{base}", shots=n, split=split) for name, (base, n) in _EVERYDAY.items()
    }
    for base in CORPUS_BASES:
        train = {"base": f"fewturn/{base}"}
        runs |= {f"{base}-woz-{n}-{d}": woz(d, shots=n, train=train, test=tested) for n in SHOTS for d in DOMAINS}
        if split == "validation":
            runs |= {f"{base}-sgd-{service}": sgd(service, train, declared=False) for service in SERVICES}
    runs[_GENERATIVE] = EverydayRun(base=GENERATIVE["base"], shots=5, split=split, every=5)

    def tables(records: Records) -> dict[str, Table]:
        made = {
            "everyday": _everyday(records),
            "kinds": _kinds(records),
            "methods": _methods(records),
            "multiwoz": _corpus(records, DOMAINS, {(b, n): names(f"{b}-woz-{n}") for b in CORPUS_BASES for n in SHOTS}),
        }
        if split == "validation":
            services = {(base, 10): [f"{base}-sgd-{name}" for name in SERVICES] for base in CORPUS_BASES}
            made["sgd"] = _corpus(records, [f"`{name}`" for name in SERVICES], services)
        return {f"{name}, {split}": table for name, table in made.items()}

    return Grid(f"The one-pass tracker on new domains, on {split} data", runs, tables, "results.md")


def _label(base: str, shots: int) -> str:
    return f"`{base}`, {f'{shots} dialogues' if shots else 'schema alone'}"


def _figures(scores: Record | None) -> list[str]:
    if not scores:
        return [NOT_RUN] * 5
    shares = ("" if scores[key] is None else cell(scores[key], 1) for key in ("jga", "empty_jga", "sure", "sure_wrong"))
    return [*shares, cell(scores["cpu_seconds"], 0)]


_HEADING = ["", "JGA", FLOOR, "Sure values, %", "Wrong among those, %", "Training, CPU seconds"]


def _everyday(records: Records) -> Table:
    rows = ([_label(*run), *_figures(records.get(name, {}).get("scores"))] for name, run in _EVERYDAY.items())
    return [_HEADING, *rows]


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


def _corpus(records: Records, columns: Sequence[str], runs: dict[tuple[str, int], list[str]]) -> Table:
    from fewturn.scoring.scores import FAMILIAR

    any_run = [next((name for name in own if name in records), "") for own in zip(*runs.values(), strict=True)]
    rows = [["", *columns, "Mean"], [FLOOR, *row_with_mean(records, any_run, "scores", "empty_jga", decimals=1)]]
    for run, own in runs.items():
        familiar = any(FAMILIAR in records[name]["scores"]["signature"] for name in own if name in records)
        label = _label(*run) + " (the base has read this corpus)" * familiar
        rows.append([label, *row_with_mean(records, own, "scores", "jga", decimals=1)])
    return rows


GRID, TEST_GRID = grid("validation"), grid("test")
