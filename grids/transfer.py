"""Starting from other domains' prompts: leave one MultiWOZ domain out, and from a shipped adapter to SGD."""

from typing import Any

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.runs import Source, Tested, TrackerRun

from .study import PAGE, STEPS, compared, study
from .woz import DOMAINS

SERVICES = ("Events_1", "Banks_2")
SHIPPED = "fewturn/hotel"
_ROWS = {
    "fresh": "5 dialogues, from scratch",
    "five": "5 dialogues, from the four other domains",
    "zero": "No dialogue and no training, from those",
}


def _left_out(domain: str, shots: int, train: dict[str, Any]) -> TrackerRun:
    """The source has no word cues: prompts that are trained beside cues lean on them, and cues are not handed on."""
    others = [name for name in DOMAINS if name != domain]
    source = Source(domains=others, shots=500, train={"steps": len(others) * STEPS, "prompts": {"cues": False}})
    return study(domain, shots, train, source=source)


def _outside(service: str, train: dict[str, Any]) -> TrackerRun:
    tested = Tested(split="validation", skip=10, dialogues=100)
    return study(service, 10, train, data="fewturn/sgd", config=None, split="validation", declared=False, test=tested)


RUNS = {
    **{f"sgd-fresh-{service}": _outside(service, {}) for service in SERVICES},
    **{f"sgd-shipped-{service}": _outside(service, {"init": SHIPPED}) for service in SERVICES},
    **{f"fresh-{domain}": study(domain, 5, {}) for domain in DOMAINS},
    **{f"five-{domain}": _left_out(domain, 5, {}) for domain in DOMAINS},
    **{f"zero-{domain}": _left_out(domain, 0, {"steps": 0}) for domain in DOMAINS},
}


def _tables(records: Records) -> dict[str, Table]:
    outside = {"sgd-fresh": "From scratch", "sgd-shipped": "From the shipped `hotel`"}
    return {"left out": compared(records, _ROWS, DOMAINS), "outside": compared(records, outside, SERVICES)}


GRID = Grid("Starting from prompts that were learnt on other domains", RUNS, _tables, PAGE)
