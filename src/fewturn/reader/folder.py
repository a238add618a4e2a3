"""A reader on disk: a PEFT adapter or a whole model, with a card and a side file."""

from pathlib import Path
from typing import Any

from huggingface_hub import errors, hf_hub_download
from huggingface_hub.utils import httpx
from peft import PeftModel
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from fewturn.errors import FewturnError, require_format
from fewturn.formats.documents import read_json
from fewturn.hub.cards import render
from fewturn.loading.remote import CARD_FILE, out_of_reach, pull
from fewturn.outputs import SIDE_FILE

KIND = "reader"
FORMAT = 1
_WEIGHTS = "adapter_model.safetensors"


class Record(BaseModel):
    """The side file. It holds no text of the training dialogues."""

    format: int = FORMAT
    base_model: str
    adapter: bool = False
    """Whether the weights are an adapter on `base_model`, and not a whole model."""
    allow_empty: bool = False
    """Whether training had unanswerable questions, so that the reader may give no answer."""
    training: dict[str, int | float] = {}
    digests: list[str] = []
    """Of the training dialogues and of the real ones behind them."""


def read_record(name: str, revision: str | None) -> Record:
    """What fewturn noted about a folder or Hub id; for anyone else's model, only its name."""
    side = _side_file(name, revision)
    if side is None:
        return Record(base_model=name)
    content = read_json(side)
    if not isinstance(content, dict) or content.get("kind") != KIND:
        raise FewturnError(f"{name} is no reader. Give a folder that `fewturn reader train` wrote.")
    require_format(name, content.get("format"), FORMAT)
    try:
        return Record.model_validate(content)
    except ValidationError as error:
        raise FewturnError(f"{side} has a bad field {error.errors()[0]['loc'][0]!r}. Train it again.") from None


def _side_file(name: str, revision: str | None) -> Path | None:
    if Path(name).is_dir():
        return side if (side := Path(name) / SIDE_FILE).is_file() else None
    if Path(name).exists():
        raise FewturnError(f"{name} is a file. Give the folder or Hub id of a model.")
    try:
        return Path(hf_hub_download(name, SIDE_FILE, revision=revision, local_files_only=out_of_reach(name)))
    except errors.HFValidationError:
        raise FewturnError(f"There is no folder {name}. Give the folder or Hub id of a model.") from None
    except (errors.EntryNotFoundError, httpx.HTTPError):
        return None


def load_adapter(base: Any, name: str, revision: str | None) -> Any:
    folder = Path(name) if Path(name).is_dir() else pull(name, "model", revision)
    # Where a file is missing, PEFT would look for a pickle, and then on the Hub.
    for file in (_WEIGHTS, "adapter_config.json"):
        if not (folder / file).is_file():
            raise FewturnError(f"{name} lacks {file}. Train or download the reader again.")
    try:
        return PeftModel.from_pretrained(base, str(folder)).eval()
    except (SafetensorError, ValueError, RuntimeError, KeyError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise FewturnError(f"The adapter in {name} is damaged ({reason}). Train or download it again.") from None


def describe(folder: Path, record: Record) -> None:
    """Write the side file and the card."""
    local = Path(record.base_model).is_absolute()
    base = Path(record.base_model).name if local else record.base_model
    stored = record if record.adapter else record.model_copy(update={"base_model": base})
    (folder / SIDE_FILE).write_text(stored.model_dump_json(), encoding="utf-8")
    metadata = {
        "base_model": None if local else record.base_model,
        "library_name": "peft" if record.adapter else "transformers",
        "pipeline_tag": "question-answering",
        "tags": ["fewturn", "task-oriented-dialogue"],
    }
    (folder / CARD_FILE).write_text(render("reader", metadata, record=record, base=base), encoding="utf-8")
