"""The one loader of stock models, and the frozen T5 that generative adapters share."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from anyascii import anyascii
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoModelForTextEncoding, AutoTokenizer

from fewturn.errors import FewturnError
from fewturn.hardware import pick_device, pick_dtype, quiet_loading
from fewturn.hub.pull import out_of_reach
from fewturn.modeling.kernels import tune


def load_pretrained(
    auto_class: Any,
    name: str,
    remedy: str,
    dtype: torch.dtype = torch.float32,
    revision: str | None = None,
    kinds: Collection[str] = (),
) -> tuple[Any, Any, Collection[str]]:
    """A stock model of one of `kinds`, its tokenizer, and the weights that its files lack.

    No repository's code is run. Eager attention trains faster on a CPU, and every architecture has it.
    """
    offline = {"local_files_only": out_of_reach(name)}
    source = {"revision": revision, "trust_remote_code": False, **offline}
    settings = {"dtype": dtype, "attn_implementation": "eager", "adapter_kwargs": offline}
    try:
        with quiet_loading():
            if kinds and (kind := AutoConfig.from_pretrained(name, **source).model_type) not in kinds:
                raise ValueError(f"It is a {kind} model.")
            model, report = auto_class.from_pretrained(name, output_loading_info=True, **settings, **source)
            tokenizer = AutoTokenizer.from_pretrained(name, **source)
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).partition("\n")[0]
        raise FewturnError(f"Cannot load the base model {name}. {remedy} ({reason})") from error
    return model.eval(), tokenizer, report["missing_keys"]


def load_t5(name: str, *, encoder_only: bool = False) -> tuple[Any, Any, str]:
    """The stock model, frozen and in float32, with its tokenizer and a fingerprint of its weights."""
    auto_class = AutoModelForTextEncoding if encoder_only else AutoModelForSeq2SeqLM
    remedy = "Give the folder or Hub id of a T5, such as google/flan-t5-small."
    model, tokenizer, _ = load_pretrained(auto_class, name, remedy, kinds=("t5", "mt5", "umt5"))
    digest = hashlib.sha256()
    for _, weight in sorted(model.named_parameters()):
        digest.update(weight.detach().flatten()[:4096].numpy().tobytes())
    return model.requires_grad_(False), tokenizer, digest.hexdigest()[:16]


@dataclass(frozen=True)
class Backbone:
    name: str
    model: Any
    tokenizer: Any
    fingerprint: str
    """Of the weights, so that a copy in a folder counts as the same base and a fine-tuned one does not."""

    @classmethod
    def load(cls, name: str | Path, device: str | None = None, dtype: str | None = None) -> "Backbone":
        model, tokenizer, fingerprint = load_t5(str(name))
        place = pick_device(device)
        model = model.to(place, pick_dtype(place, dtype))
        tune(model)
        return cls(str(name), model, tokenizer, fingerprint)

    @property
    def t5(self) -> str:
        return self.name

    @property
    def hardware(self) -> tuple[str, str]:
        return self.model.device.type, str(self.model.dtype).removeprefix("torch.")

    def has_read(self, corpus: str, domain: str) -> bool:
        return False

    @property
    def vocabulary(self) -> torch.Tensor:
        weight: torch.Tensor = self.model.get_input_embeddings().weight
        return weight

    def tokens(self, text: str) -> list[int]:
        """A word that the tokenizer cannot spell is given in Latin letters, so that the model can copy it."""
        return self._spelled(text if text.isascii() else re.sub(r"\S+", self._spellable, text))

    def _spellable(self, word: re.Match[str]) -> str:
        known = word[0].isascii() or self.tokenizer.unk_token_id not in self._spelled(word[0])
        return word[0] if known else anyascii(word[0])

    def _spelled(self, text: str) -> list[int]:
        ids: list[int] = self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids
        return ids
