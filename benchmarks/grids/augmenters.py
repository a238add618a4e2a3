"""The augmenters compared, each with no drills, and the two best with them."""

from typing import TYPE_CHECKING, Any

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.tables import mean

from .study import PAGE, STUDIED, compared, study
from .woz import FLOOR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COPIES = (1, 4, 16, 60)
"""The last is what five dialogues get by default."""


def _alone(method: str, **settings: Any) -> dict[str, Any]:
    return {"train": {"augment": method, "drills": False}, **settings}


_ALONE = {
    "none": ("None", {"train": {"augment": "none"}}),
    "values": ("`values`", _alone("values")),
    "nshot": ("`nshot`", _alone("nshot")),
    "velocidapter": ("`velocidapter`", _alone("velocidapter")),
    "coco": ("`coco`, trained on hotel and taxi", _alone("coco", fair=True)),
}
_DRILLED: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("`values`, the default", {"train": {}}),
    "drilled-velocidapter": ("`velocidapter`", {"train": {"augment": "velocidapter"}}),
}
_CATALOGUE = {"catalogue": ("`values` from the venue catalogue", _alone("values", catalogue=True))}
TABLES = {
    "augmenters, 5": (5, _ALONE | _CATALOGUE),
    "augmenters, 10": (10, _ALONE),
    "augmenters with drills": (5, _DRILLED),
}
"""The dialogues of each table, and its rows with their labels and settings."""
RATIOS = {
    0: "5-none-restaurant",
    **{copies: f"copies-{copies}" for copies in COPIES[:-1]},
    COPIES[-1]: "5-values-restaurant",
}
RUNS = {
    f"{shots}-{name}-{domain}": study(domain, shots, **settings)
    for shots, methods in TABLES.values()
    for name, (_, settings) in methods.items()
    for domain in STUDIED
} | {RATIOS[copies]: study("restaurant", 5, {"drills": False, "copies": copies}) for copies in COPIES[:-1]}


def _tables(records: Records) -> dict[str, Table]:
    return {
        table: compared(records, {f"{shots}-{name}": label for name, (label, _) in methods.items()})
        for table, (shots, methods) in TABLES.items()
    }


def _plot(records: Records, figure: "Figure") -> None:
    axes = figure.subplots()
    found = {place: records[name]["scores"] for place, name in enumerate(RATIOS.values()) if name in records}
    axes.plot(list(found), [scores["jga"] for scores in found.values()], marker="o", label="values, with no drills")
    for place, scores in found.items():
        axes.vlines(place, *scores["jga_interval"], alpha=0.4)
        axes.annotate(f"{scores['jga']:.1f}", (place, scores["jga"]), (6, 6), textcoords="offset points")
    if (floor := mean(records, [RATIOS[0]], "scores", "empty_jga")) is not None:
        axes.axhline(floor, color="grey", linestyle=":", label=FLOOR)
    axes.set(xlabel="Augmented dialogues for each real one", ylabel="Joint goal accuracy")
    axes.set_title("Restaurant from five dialogues, with 95% intervals")
    axes.set_xticks(range(len(RATIOS)), list(map(str, RATIOS)))
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")


GRID = Grid("The augmenters compared at 5 and 10 dialogues", RUNS, _tables, PAGE, {"augmentation-ratio.svg": _plot})
