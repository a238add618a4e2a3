"""The generative method, starting from other domains' prompts: one MultiWOZ domain is left out."""

from typing import Any

from fewturn.benchmark.grid import Grid, Records, Table
from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.settings import SourceDomains

from .study import PAGE, STEPS, compared, study
from .woz import DOMAINS, GENERATIVE

_ROWS = {
    "fresh": "5 dialogues, from scratch",
    "five": "5 dialogues, from the four other domains",
    "zero": "No dialogue and no training, from those",
}


def _left_out(domain: str, shots: int, train: dict[str, Any]) -> TrackerRun:
    others = [name for name in DOMAINS if name != domain]
    source = SourceDomains(domains=others, shots=500, train={"steps": len(others) * STEPS} | GENERATIVE)
    return study(domain, shots, train, source=source)


RUNS = {
    **{f"fresh-{domain}": study(domain, 5, {}) for domain in DOMAINS},
    **{f"five-{domain}": _left_out(domain, 5, {}) for domain in DOMAINS},
    **{f"zero-{domain}": _left_out(domain, 0, {"steps": 0}) for domain in DOMAINS},
}


def _tables(records: Records) -> dict[str, Table]:
    return {"left out": compared(records, _ROWS, DOMAINS)}


GRID = Grid("The generative method, starting from prompts that were learnt on other domains", RUNS, _tables, PAGE)
