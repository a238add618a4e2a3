"""The augmenters compared, at equal steps."""

from typing import Any

from fewturn.benchmark.grid import Grid, Records, Table

from .seeds import over_seeds, with_seeds
from .study import ONE_PASS, PAGE, STUDIED, compared, study

_ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "none": ("None", {"augment": "none"}),
    "values": ("`values`, the default", {}),
    "nshot": ("`nshot`", {"augment": "nshot"}),
    "velocidapter": ("`velocidapter`", {"augment": "velocidapter"}),
    "coco": ("`coco` †", {"augment": "coco"}),
}
RUNS = with_seeds(
    {f"{name}-{domain}": study(domain, 5, ONE_PASS | train) for name, (_, train) in _ROWS.items() for domain in STUDIED}
)


def _tables(records: Records) -> dict[str, Table]:
    return {"augmenters": compared(over_seeds(records), {name: label for name, (label, _) in _ROWS.items()})}


GRID = Grid("The augmenters compared, from five dialogues", RUNS, _tables, PAGE)
