"""Opening the T5 and the stored parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from peft import PeftModel
from safetensors import SafetensorError
from safetensors.torch import load_file

from fewturn.errors import FewturnError
from fewturn.hardware import pick_device, pick_dtype
from fewturn.modeling.backbone import load_t5

from ..folder import CLASSIFIER, EXTRAS, GENERATOR, CoCoRecord, open_folder, read_record
from .classifier import Classifier
from .generator import Generator
from .lora import tuned


def load_base(name: str, record: CoCoRecord | None = None) -> tuple[Any, Any, str]:
    """A T5 of its own, since LoRA changes it, with its tokenizer and fingerprint. It must be that of `record`."""
    t5, tokenizer, fingerprint = load_t5(name)
    if t5.config.model_type != "t5":
        raise FewturnError(f"{name} is a {t5.config.model_type} model. CoCo needs a T5, such as google/flan-t5-small.")
    if record and fingerprint != record.base_fingerprint:
        raise FewturnError(
            f"CoCo's models were trained on {record.base_model} (weights {record.base_fingerprint}), not on {name} "
            f"(weights {fingerprint}). Use their own base, or train them again with `fewturn coco train`."
        )
    return t5, tokenizer, fingerprint


def placed(model: Any, device: str | None, dtype: str | None) -> Any:
    place = pick_device(device)
    return model.to(place, pick_dtype(place, dtype))


@lru_cache(maxsize=1)
def load_generator(folder: Path, version: str, device: str | None, dtype: str | None) -> Generator:
    """`version` tells apart what one folder has held."""
    with _opened(folder, GENERATOR, device, dtype) as (t5, tokenizer, extras):
        return Generator(t5, tuned(t5), tokenizer, extras)


@lru_cache(maxsize=1)
def load_classifier(folder: Path, version: str, device: str | None, dtype: str | None) -> Classifier:
    with _opened(folder, CLASSIFIER, device, dtype) as (t5, tokenizer, extras):
        tuned(t5)
        return Classifier(t5.encoder, tokenizer, extras)


@contextmanager
def _opened(folder: Path, part: str, device: str | None, dtype: str | None) -> Iterator[tuple[Any, Any, Any]]:
    """The T5 with the part's LoRA merged, its tokenizer, and the part's extras."""
    record = read_record(folder)
    t5, tokenizer, _ = load_base(record.base_model, record)
    try:
        adapted = PeftModel.from_pretrained(t5, str(folder / part))
        adapted.merge_adapter()  # `merge_and_unload` would warn that flan-t5's output head is not tied
        yield placed(adapted.unload(), device, dtype), tokenizer, load_file(folder / part / EXTRAS)
    except FewturnError:
        raise
    except (SafetensorError, OSError, ValueError, RuntimeError, KeyError, TypeError):
        raise open_folder(folder).damaged(f"the {part} cannot be read") from None
