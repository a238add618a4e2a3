"""The parts of the prompt, a larger base and LoRA, at 1% of MultiWOZ."""

from typing import Any

from fewturn.benchmark.grid import Grid

from .study import PAGE, STUDIED, compared, study
from .woz import ONE_PERCENT

VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("The default", {}),
    "lora": ("With LoRA of rank 12", {"prompts": {"lora": 12}}),
    "segments": ("Without segments", {"prompts": {"segments": False}}),
    "tasks": ("Without task prompts", {"prompts": {"task_tokens": 0}}),
    "words": ("Without word mapping", {"prompts": {"word_mapping": False}}),
    "reiteration": ("With reiteration", {"prompts": {"reiteration": True}}),
    "larger": ("On flan-t5-base", {"base": "google/flan-t5-base"}),
}
RUNS = {
    f"{name}-{domain}": study(domain, ONE_PERCENT[domain], settings)
    for name, (_, settings) in VARIANTS.items()
    for domain in STUDIED
}

GRID = Grid(
    "The parts of the prompt, flan-t5-base and LoRA, at 1% of MultiWOZ",
    RUNS,
    lambda records: {"ablations": compared(records, {name: label for name, (label, _) in VARIANTS.items()})},
    PAGE,
)
