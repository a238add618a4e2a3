"""CoCo's models on disk: two PEFT folders, a card and a side file."""

import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from fewturn.hub.cards import hub_license, render
from fewturn.modeling.folder import ModelFolder, Weights, write_model

KIND = "coco"
FORMAT = 1
SHIPPED = Path(__file__).parent / "shipped"
PARTS = ("generator", "classifier")
CONFIG, WEIGHTS, EXTRAS = "adapter_config.json", "adapter_model.safetensors", "extras.safetensors"
"""The files of each part. The extras are the generator's vocabulary and the classifier's head."""


class TrainingRun(BaseModel):
    """The training of one part. Steps and seconds include those of the models that it went on from."""

    examples: int
    steps: int
    cpu_seconds: float
    numbers: int


class CoCoRecord(BaseModel):
    format: int = FORMAT
    base_model: str
    base_fingerprint: str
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
    classifier: TrainingRun


def locate(models: str | Path | None) -> Path:
    """The folder given, or else that of FEWTURN_COCO, or else the shipped one."""
    name = str(models or os.environ.get("FEWTURN_COCO") or SHIPPED)
    return SHIPPED if name == f"fewturn/{KIND}" else Path(name).expanduser().absolute()


def open_folder(folder: Path) -> ModelFolder:
    return ModelFolder.open(folder, str(folder), KIND, FORMAT, "coco train")


def read_record(folder: Path) -> CoCoRecord:
    return open_folder(folder).record(CoCoRecord)


def write_folder(folder: Path, record: CoCoRecord, weights: Mapping[str, Weights]) -> None:
    local = Path(record.base_model).is_absolute()
    metadata = {
        "base_model": None if local else record.base_model,
        "library_name": "peft",
        "license": hub_license(record.license),
        "language": "en",
        "tags": ["fewturn", "task-oriented-dialogue", "data-augmentation"],
    }
    base = Path(record.base_model).name if local else record.base_model
    write_model(folder, record.model_dump(), weights, render(KIND, metadata, record=record, base=base))
