"""Few-shot task-oriented dialogue: data sets, augmenters and prompt adapters on one frozen T5."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewturn.errors import FewturnError

if TYPE_CHECKING:
    from fewturn.augmentation.run import augment
    from fewturn.augmenters.coco.neural.training import train_coco  # noqa: TID251
    from fewturn.dialogues.schema import Schema
    from fewturn.dialogues.shots import sample_shots
    from fewturn.evaluation import cross_validate, evaluate
    from fewturn.hub.build import build, push_to_hub
    from fewturn.loading.load import load_dataset
    from fewturn.pages.report import write_report
    from fewturn.robustness.run import stress
    from fewturn.robustness.sets import counterfactual_set
    from fewturn.scoring.compare import compare
    from fewturn.scoring.score import score
    from fewturn.tracker.pretraining.run import pretrain
    from fewturn.tracker.tracker import Tracker
    from fewturn.tracker.training import train

__version__ = "0.1.0"

# Exports load on first use, so that importing fewturn costs neither torch nor datasets.
_HOMES = {
    "Schema": "dialogues.schema",
    "Tracker": "tracker.tracker",
    "augment": "augmentation.run",
    "build": "hub.build",
    "compare": "scoring.compare",
    "counterfactual_set": "robustness.sets",
    "cross_validate": "evaluation",
    "evaluate": "evaluation",
    "load_dataset": "loading.load",
    "pretrain": "tracker.pretraining.run",
    "push_to_hub": "hub.build",
    "sample_shots": "dialogues.shots",
    "score": "scoring.score",
    "stress": "robustness.run",
    "train": "tracker.training",
    "train_coco": "augmenters.coco.neural.training",
    "write_report": "pages.report",
}
__all__ = [
    "FewturnError",
    "Schema",
    "Tracker",
    "augment",
    "build",
    "compare",
    "counterfactual_set",
    "cross_validate",
    "evaluate",
    "load_dataset",
    "pretrain",
    "push_to_hub",
    "sample_shots",
    "score",
    "stress",
    "train",
    "train_coco",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewturn' has no attribute {name!r}")
    return getattr(import_module(f"fewturn.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
