"""A reader on disk: a PEFT adapter or a whole model, with a card and a side file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import metadata_load
from peft import PeftModel
from pydantic import BaseModel
from safetensors import SafetensorError

from fewturn.errors import FewturnError
from fewturn.hub.cards import hub_license, render
from fewturn.hub.pull import file_of_model, is_hub_id, pull
from fewturn.modeling.folder import ADAPTER_WEIGHTS, ModelFolder, write_model
from fewturn.outputs import CARD_FILE, SIDE_FILE
from fewturn.reader.backbone import DEFAULT_BASE

KIND = "reader"
FORMAT = 2
_CONFIG = "adapter_config.json"
_NOTICES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "NOTICE")
_LICENSES = {DEFAULT_BASE: "cc-by-4.0"}
"""For when the base's card is out of reach."""


class SourceModel(BaseModel):
    """Someone else's model that a reader was made from."""

    name: str
    license: str
    notices: list[str]


class ReaderRecord(BaseModel):
    """The side file. It holds no text of the training dialogues."""

    base_model: str
    adapter: bool = False
    """Whether the weights are an adapter on `base_model`, and not a whole model."""
    allow_empty: bool = False
    """Whether training had unanswerable questions, so that the reader may give no answer."""
    training: dict[str, int | float] = {}
    digests: list[str] = []
    """The masked ones of the training dialogues and of the real ones behind them."""
    license: str = ""
    credit: str = ""
    """Both are those of the training data."""
    origins: list[SourceModel] = []


def open_reader(name: str, revision: str | None) -> ModelFolder | None:
    """The folder of a reader here or on the Hub, with its weights checked. None for anyone else's model."""
    path = Path(name)
    if path.is_file():
        raise FewturnError(f"{name} is a file. Give the folder or Hub id of a model.")
    if not path.is_dir() and not is_hub_id(name):
        raise FewturnError(f"There is no folder {name}. Give the folder or Hub id of a model.")
    if not (side := file_of_model(name, SIDE_FILE, revision)):
        return None
    folder = ModelFolder.open(side.parent, name, KIND, FORMAT, "reader train")
    checksums = folder.side.get("checksums")
    if folder.record(ReaderRecord).adapter and not path.is_dir():
        pull(name, "model", revision)
    for file in checksums if isinstance(checksums, dict) else ():
        file_of_model(name, file, revision)
        folder.verify(file)
    return folder


def load_adapter(base: Any, folder: ModelFolder) -> Any:
    # Where a file is missing, PEFT would look for a pickle, and then on the Hub.
    folder.verify(ADAPTER_WEIGHTS)
    if not (folder.path / _CONFIG).is_file():
        raise folder.damaged(f"{_CONFIG} is missing")
    try:
        return PeftModel.from_pretrained(base, str(folder.path)).eval()
    except (SafetensorError, ValueError, RuntimeError, KeyError, TypeError) as error:
        raise folder.damaged(str(error).partition("\n")[0]) from None


def describe(draft: Path, record: ReaderRecord, source: str) -> None:
    """Add the side file and the card to the weights in `draft`. `source` is the name by which the card loads them."""
    base = _public_name(record.base_model)
    kept = {"origins": origins(record), "base_model": record.base_model if record.adapter else base}
    record, local = record.model_copy(update=kept), base != record.base_model or "/" not in base
    licenses = [record.license, *(origin.license for origin in record.origins if not record.adapter)]
    metadata = {
        "base_model": None if local else base,
        "library_name": "peft" if record.adapter else "transformers",
        "license": hub_license(" AND ".join(licenses)),
        "pipeline_tag": "question-answering",
        "tags": ["fewturn", "task-oriented-dialogue"],
    }
    card = render(KIND, metadata, record=record, base=base, source=source)
    write_model(draft, {"format": FORMAT, **record.model_dump()}, {}, card)


def origins(record: ReaderRecord) -> list[SourceModel]:
    """As noted when the reader was trained, or else from the card and the licence files of its base."""
    if record.origins:
        return record.origins
    name, stated = record.base_model, None
    there = Path(name).is_dir() or "/" in name
    card, *notices = (file_of_model(name, file) if there else None for file in (CARD_FILE, *_NOTICES))
    with suppress(ValueError, yaml.YAMLError):
        stated = card and (metadata_load(card) or {}).get("license")
    license = " AND ".join(map(str, stated)) if isinstance(stated, list) else str(stated or _LICENSES.get(name, ""))
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in notices if path]
    return [SourceModel(name=_public_name(name), license=license, notices=texts)]


def _public_name(model: str) -> str:
    return Path(model).name if Path(model).is_absolute() else model
