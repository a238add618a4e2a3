"""CoCo's models on disk: the generator's PEFT folder, a card, and a side file that names the classifier."""

import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from fewturn.hub.cards import hub_license, render
from fewturn.modeling.folder import ModelFolder, Weights, write_model

KIND = "coco"
FORMAT = 2
"""Format 1 also holds a trained classifier, which is used in place of a base."""
SHIPPED = Path(__file__).parent / "shipped"
BASE = "fewturn/base"
GENERATOR, CLASSIFIER = "generator", "classifier"
WEIGHTS, EXTRAS = "adapter_model.safetensors", "extras.safetensors"
"""The files in each part's folder. The extras are the generator's vocabulary, or the classifier's head."""


class TrainingRun(BaseModel):
    """Steps and seconds include those of the models that it went on from."""

    examples: int
    steps: int
    cpu_seconds: float
    numbers: int


class CoCoRecord(BaseModel):
    format: int = FORMAT
    base_model: str
    base_fingerprint: str
    classifier_base: str = BASE
    data: str
    dialogues: int
    domains: list[str]
    """All that the models have learned from, also before this run."""
    topics: dict[str, list[str]]
    """The words that tell those domains apart."""
    seed: int
    license: str
    credit: str
    generator: TrainingRun
    classifier: TrainingRun | None = None


def locate(models: str | Path | None) -> Path:
    """The folder given, or else that of FEWTURN_COCO, or else the shipped one."""
    name = str(models or os.environ.get("FEWTURN_COCO") or SHIPPED)
    return SHIPPED if name == f"fewturn/{KIND}" else Path(name).expanduser().absolute()


def open_folder(folder: Path) -> ModelFolder:
    return ModelFolder.open(folder, str(folder), KIND, FORMAT, "coco train")


def read_record(folder: Path) -> CoCoRecord:
    return open_folder(folder).record(CoCoRecord)


def write_folder(folder: Path, record: CoCoRecord, weights: Mapping[str, Weights]) -> None:
    names = (record.base_model, record.classifier_base)
    base, classifier = (Path(name).name if Path(name).is_absolute() else name for name in names)
    metadata = {
        "base_model": base if base == record.base_model else None,
        "library_name": "peft",
        "license": hub_license(record.license),
        "language": "en",
        "tags": ["fewturn", "task-oriented-dialogue", "data-augmentation"],
    }
    card = render(KIND, metadata, record=record, base=base, classifier=classifier)
    write_model(folder, record.model_dump(exclude_none=True), weights, card)
