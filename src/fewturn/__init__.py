"""Few-shot task-oriented dialogue: data sets, augmenters and prompt adapters on one frozen T5."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewturn.errors import FewturnError

if TYPE_CHECKING:
    from fewturn.augmentation.run import augment
    from fewturn.augmenters.coco.neural.training import train_coco  # noqa: TID251
    from fewturn.building.build import build, push_to_hub
    from fewturn.dialogues.schema import Schema
    from fewturn.dialogues.shots import sample_shots
    from fewturn.evaluation import evaluate
    from fewturn.evaluation.folds import cross_validate
    from fewturn.evaluation.report import write_report
    from fewturn.evaluation.stress.run import stress
    from fewturn.evaluation.stress.sets import counterfactual_set
    from fewturn.loading.load import load_dataset
    from fewturn.scoring.compare import compare
    from fewturn.scoring.score import score
    from fewturn.tracker.pretraining.run import pretrain
    from fewturn.tracker.tracker import Tracker
    from fewturn.tracker.training import train

__version__ = "0.2.0"

# Exports load on first use, so that importing fewturn costs neither torch nor datasets.
_HOMES = {
    "Schema": "dialogues.schema",
    "Tracker": "tracker.tracker",
    "augment": "augmentation.run",
    "build": "building.build",
    "compare": "scoring.compare",
    "counterfactual_set": "evaluation.stress.sets",
    "cross_validate": "evaluation.folds",
    "evaluate": "evaluation",
    "load_dataset": "loading.load",
    "pretrain": "tracker.pretraining.run",
    "push_to_hub": "building.build",
    "sample_shots": "dialogues.shots",
    "score": "scoring.score",
    "stress": "evaluation.stress.run",
    "train": "tracker.training",
    "train_coco": "augmenters.coco.neural.training",
    "write_report": "evaluation.report",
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
