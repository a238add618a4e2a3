"""Starting from the prompts of other domains: one MultiWOZ domain is left out."""

from fewturn.benchmark.grid import Grid, Records, Run, Table
from fewturn.benchmark.settings import SourceDomains

from .seeds import over_seeds, with_seeds
from .study import ONE_PASS, PAGE, STUDIED, compared, study
from .woz import DOMAINS

_ROWS = {"fresh": "5 dialogues, from scratch", "five": "5 dialogues, from the four other domains"}


def _left_out(domain: str) -> Run:
    others = [name for name in DOMAINS if name != domain]
    source = SourceDomains(domains=others, shots=100, train=ONE_PASS | {"steps": 60, "augment": "none"})
    return study(domain, 5, ONE_PASS, source=source)


RUNS = with_seeds(
    {f"fresh-{domain}": study(domain, 5, ONE_PASS) for domain in STUDIED}
    | {f"five-{domain}": _left_out(domain) for domain in STUDIED}
)


def _tables(records: Records) -> dict[str, Table]:
    return {"left out": compared(over_seeds(records), _ROWS)}


GRID = Grid("Starting from prompts that were learnt on other domains", RUNS, _tables, PAGE)
