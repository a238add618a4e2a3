"""What the grids on MultiWOZ share."""

from typing import Any

from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.settings import Tested

ONE_PERCENT = {"attraction": 27, "hotel": 33, "restaurant": 38, "taxi": 15, "train": 29}
"""The dialogues that Ma et al. count as 1% of each domain."""
DOMAINS = tuple(ONE_PERCENT)
LABELS = {"2.4": Tested(config="2.4", split="test")}
FLOOR = "Predicting nothing"
GENERATIVE = {"base": "google/flan-t5-small"}
"""The training settings that select the generative method."""


def woz(domain: str | None, **settings: Any) -> TrackerRun:
    return TrackerRun(data="fewturn/multiwoz", config="2.1", domain=domain, **settings)


def names(prefix: str) -> list[str]:
    return [f"{prefix}-{domain}" for domain in DOMAINS]
