"""The augmenters compared, each with no drills, and the default recipe beside them."""

from typing import TYPE_CHECKING, Any

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.tables import mean

from .study import PAGE, STUDIED, compared, study
from .woz import FLOOR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOTS = (5, 10)
COPIES = (1, 4, 16, 60)
"""The last is what five dialogues get by default."""


def _alone(method: str, **settings: Any) -> dict[str, Any]:
    return {"train": {"augment": method, "drills": False}, **settings}


METHODS = {
    "none": ("None", {"train": {"augment": "none"}}),
    "values": ("`values`", _alone("values")),
    "nshot": ("`nshot`", _alone("nshot")),
    "velocidapter": ("`velocidapter`", _alone("velocidapter")),
    "default": ("`values` and drills, the default", {"train": {}}),
    "catalogue": ("`values` from the venue catalogue", _alone("values", catalogue=True)),
    "coco": ("`coco`, trained on hotel and taxi", _alone("coco", fair=True)),
}
RATIOS = {
    0: "5-none-restaurant",
    **{copies: f"copies-{copies}" for copies in COPIES[:-1]},
    COPIES[-1]: "5-values-restaurant",
}
RUNS = {
    f"{shots}-{name}-{domain}": study(domain, shots, **settings)
    for shots in SHOTS
    for name, (_, settings) in METHODS.items()
    for domain in STUDIED
} | {RATIOS[copies]: study("restaurant", 5, {"drills": False, "copies": copies}) for copies in COPIES[:-1]}


def _tables(records: Records) -> dict[str, Table]:
    return {
        f"augmenters, {shots}": compared(records, {f"{shots}-{name}": label for name, (label, _) in METHODS.items()})
        for shots in SHOTS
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
