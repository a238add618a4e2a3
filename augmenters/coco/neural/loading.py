"""Opening the T5 and the stored generator."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from peft import PeftModel
from safetensors import SafetensorError
from safetensors.torch import load_file

from fewturn.errors import FewturnError
from fewturn.hardware import pick_device, pick_dtype
from fewturn.modeling.backbone import load_t5

from ..folder import EXTRAS, GENERATOR, CoCoRecord, open_folder, read_record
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
    """With its LoRA merged. `version` tells apart what one folder has held."""
    record = read_record(folder)
    t5, tokenizer, _ = load_base(record.base_model, record)
    try:
        adapted = PeftModel.from_pretrained(t5, str(folder / GENERATOR))
        adapted.merge_adapter()  # `merge_and_unload` would warn that flan-t5's output head is not tied
        t5 = placed(adapted.unload(), device, dtype)
        return Generator(t5, tuned(t5), tokenizer, load_file(folder / GENERATOR / EXTRAS))
    except FewturnError:
        raise
    except (SafetensorError, OSError, ValueError, RuntimeError, KeyError, TypeError):
        raise open_folder(folder).damaged("the generator cannot be read") from None
