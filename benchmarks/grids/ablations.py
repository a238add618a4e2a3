"""The generative method's parts of the prompt, a larger base and LoRA, at 1% of MultiWOZ."""

from typing import Any

from fewturn.benchmark.grid import Grid, Records, Table

from .study import PAGE, compared, study
from .woz import GENERATIVE, ONE_PERCENT

DOMAIN = "restaurant"
_SHORT = {"steps": 300, **GENERATIVE}
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("The default", {}),
    "lora": ("With LoRA of rank 12", {"prompts": {"lora": 12}}),
    "segments": ("Without segments", {"prompts": {"segments": False}}),
    "tasks": ("Without task prompts", {"prompts": {"task_tokens": 0}}),
    "words": ("Without word mapping", {"prompts": {"word_mapping": False}}),
    "reiteration": ("With reiteration", {"prompts": {"reiteration": True}}),
    "larger": ("On flan-t5-base", {"base": "google/flan-t5-base"}),
}
_AT_FIVE, _OTHERS = ("default", "tasks"), ("attraction", "train")
RUNS = {
    **{
        f"{name}-{DOMAIN}": study(DOMAIN, ONE_PERCENT[DOMAIN], _SHORT | settings)
        for name, (_, settings) in VARIANTS.items()
    },
    **{f"5-{name}-{domain}": study(domain, 5, _SHORT | VARIANTS[name][1]) for name in _AT_FIVE for domain in _OTHERS},
}


def _tables(records: Records) -> dict[str, Table]:
    return {
        "ablations": compared(records, {name: label for name, (label, _) in VARIANTS.items()}, [DOMAIN]),
        "task prompts": compared(records, {f"5-{name}": VARIANTS[name][0] for name in _AT_FIVE}, _OTHERS),
    }


GRID = Grid("The parts of the prompt, flan-t5-base and LoRA, at 1% of MultiWOZ", RUNS, _tables, PAGE)
