"""CoCo's models on disk: two PEFT folders, a card and a side file."""

import os
from pathlib import Path

from pydantic import BaseModel, ValidationError

from fewturn.errors import FewturnError, require_format
from fewturn.formats.documents import read_json
from fewturn.hub.cards import hub_license, render
from fewturn.loading.remote import CARD_FILE
from fewturn.outputs import SIDE_FILE

KIND = "coco"
FORMAT = 1
SHIPPED = Path(__file__).parent / "shipped"
PARTS = ("generator", "classifier")
CONFIG, WEIGHTS, EXTRAS = "adapter_config.json", "adapter_model.safetensors", "extras.safetensors"
"""The files of each part. The extras are the generator's vocabulary and the classifier's head."""


class Run(BaseModel):
    """The training of one part. Steps and seconds include those of the models that it went on from."""

    examples: int
    steps: int
    cpu_seconds: float
    numbers: int


class Record(BaseModel):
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
    generator: Run
    classifier: Run


def locate(models: str | Path | None) -> Path:
    """The folder given, or else that of FEWTURN_COCO, or else the shipped one."""
    name = str(models or os.environ.get("FEWTURN_COCO") or SHIPPED)
    return SHIPPED if name == f"fewturn/{KIND}" else Path(name).expanduser().absolute()


def read_record(folder: Path) -> Record:
    content = read_json(folder / SIDE_FILE) if (folder / SIDE_FILE).is_file() else None
    if not isinstance(content, dict) or content.get("kind") != KIND:
        raise FewturnError(f"{folder} holds no CoCo models. Give a folder that `fewturn coco train` wrote.")
    require_format(folder, content.get("format"), FORMAT)
    for name in (f"{part}/{file}" for part in PARTS for file in (CONFIG, WEIGHTS, EXTRAS)):
        if not (folder / name).is_file():
            raise damaged(folder, f"{name} is missing")
    try:
        return Record.model_validate(content)
    except ValidationError as error:
        raise damaged(folder, f"{SIDE_FILE} has a bad {error.errors()[0]['loc'][0]}") from None


def damaged(folder: Path, reason: str) -> FewturnError:
    return FewturnError(f"The CoCo models in {folder} are damaged: {reason}. Copy or train them again.")


def describe(folder: Path, record: Record) -> None:
    """Write the side file and the card."""
    (folder / SIDE_FILE).write_text(record.model_dump_json(), encoding="utf-8")
    local = Path(record.base_model).is_absolute()
    metadata = {
        "base_model": None if local else record.base_model,
        "library_name": "peft",
        "license": hub_license(record.license),
        "language": "en",
        "tags": ["fewturn", "task-oriented-dialogue", "data-augmentation"],
    }
    base = Path(record.base_model).name if local else record.base_model
    (folder / CARD_FILE).write_text(render(KIND, metadata, record=record, base=base), encoding="utf-8")
