"""The generative method on fixed validation subsets. Its adapters for MultiWOZ are those of the few-shot grid."""

from typing import Any

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.settings import Tested
from fewturn.benchmark.tables import cell, mean, overview, row_with_mean

from .woz import DOMAINS, FLOOR, GENERATIVE, ONE_PERCENT, names, woz

SERVICES = ("Banks_2", "Events_1", "Hotels_4")
TRIAL_STEPS = 300
_SUBSET = Tested(split="validation", dialogues=100)


def _trial(settings: dict[str, Any]) -> TrackerRun:
    tested = Tested(split="validation", dialogues=50)
    return woz("restaurant", shots=5, train={"steps": TRIAL_STEPS} | GENERATIVE | settings, test=tested)


def sgd(service: str, train: dict[str, Any], declared: bool) -> TrackerRun:
    tested = Tested(split="validation", skip=10, dialogues=50)
    return TrackerRun(
        data="fewturn/sgd", split="validation", domain=service, shots=10, declared=declared, train=train, test=tested
    )


RUNS = {
    **{f"5-{domain}": woz(domain, shots=5, train=GENERATIVE, test=_SUBSET) for domain in DOMAINS},
    **{
        f"1pct-{domain}": woz(domain, shots=shots, train=GENERATIVE, test=_SUBSET)
        for domain, shots in ONE_PERCENT.items()
    },
    **{
        f"sgd-{name}-{kind}": sgd(name, GENERATIVE, kind == "declared")
        for name in SERVICES
        for kind in ("inferred", "declared")
    },
    "trial-recipe": _trial({}),
    "larger-restaurant": _trial({"base": "google/flan-t5-base"}),
}


def _tables(records: Records) -> dict[str, Table]:
    def by_domain(prefix: str, key: str) -> list[str]:
        return row_with_mean(records, names(prefix), "scores", key, decimals=1)

    def by_service(service: str) -> list[str]:
        figures = (("inferred", "empty_jga"), ("inferred", "jga"), ("declared", "jga"))
        return [cell(mean(records, [f"sgd-{service}-{kind}"], "scores", key), 1) for kind, key in figures]

    bases = {"trial-recipe": "flan-t5-small", "larger-restaurant": "flan-t5-base"}
    return {
        "multiwoz": [
            ["", *DOMAINS, "Mean"],
            [FLOOR, *by_domain("5", "empty_jga")],
            ["5 dialogues", *by_domain("5", "jga")],
            ["1% of the data", *by_domain("1pct", "jga")],
        ],
        "sgd": [
            ["Service", FLOOR, "No schema file", "With SGD's schema"],
            *([f"`{service}`", *by_service(service)] for service in SERVICES),
        ],
        "larger": overview(records, bases, "trial-recipe"),
    }


GRID = Grid(
    "The generative method and a larger T5, on validation subsets of MultiWOZ and SGD", RUNS, _tables, "recipe.md"
)
