"""LoRA on a plain T5, and padded batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor, nn

from fewturn.modeling.folder import Weights
from fewturn.modeling.kernels import tune
from fewturn.modeling.loop import Schedule, fit, run_key
from fewturn.processes import Group

_Item = TypeVar("_Item")
_RATE, _WARM_UP = 2e-3, 30
_SORTED_BATCHES = 16
_RANK, _MODULES = 16, r".*(SelfAttention\.[qv]|EncDecAttention\.[qo]|\.wo)"


def with_lora(t5: Any, start: Path | None) -> Any:
    """`t5` with trainable LoRA layers: those in the folder `start`, or new ones."""
    if start:
        return PeftModel.from_pretrained(t5, str(start), is_trainable=True).eval()
    config = LoraConfig(task_type="SEQ_2_SEQ_LM", r=_RANK, lora_alpha=2 * _RANK, target_modules=_MODULES)
    return get_peft_model(t5, config).eval()


def tuned(t5: Any) -> Tensor:
    """Give `t5` the tracker's fast frozen layers, and take out its output head, of which few rows are needed."""
    words: Tensor = t5.lm_head.weight * (t5.config.d_model**-0.5 if t5.config.scale_decoder_outputs else 1)
    t5.lm_head = nn.Identity()
    trained = {
        name: part for name, part in t5.named_modules() if isinstance(part, nn.Linear) and part.weight.requires_grad
    }
    tune(t5)
    for name, part in trained.items():
        t5.set_submodule(name, part)
    return words


def stored(tensors: Mapping[str, Tensor]) -> Weights:
    return {key: (t.half() if t.is_floating_point() else t).detach().cpu().numpy() for key, t in tensors.items()}


def padded(rows: Sequence[Sequence[int]], device: torch.device, value: int = -1, multiple: int = 8) -> Tensor:
    """Rounding the length up gives fewer shapes, each of which costs a kernel on the CPU."""
    length = -(-max(map(len, rows)) // multiple) * multiple
    return torch.tensor([[*row, *[value] * (length - len(row))] for row in rows], device=device)


def encode(encoder: Any, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """The encoder's output, and which of its positions are real."""
    tokens = padded(rows, encoder.device)
    return encoder(input_ids=tokens.clamp(min=0), attention_mask=tokens >= 0).last_hidden_state, tokens >= 0


def by_length(items: Sequence[_Item], length: Callable[[_Item], float], size: int) -> list[list[_Item]]:
    ranked = sorted(items, key=length)
    return [ranked[at : at + size] for at in range(0, len(ranked), size)]


def mixed_batches(
    items: Sequence[_Item], length: Callable[[_Item], float], size: int, rng: Random
) -> Iterator[list[_Item]]:
    """Neighbours are sorted by length a few batches at a time, which saves padding and keeps batches mixed."""
    for at in range(0, len(items), size * _SORTED_BATCHES):
        batches = by_length(items[at : at + size * _SORTED_BATCHES], length, size)
        yield from rng.sample(batches, len(batches))


def mixed_precision(model: Any) -> AbstractContextManager[Any]:
    return torch.autocast(model.device.type, torch.bfloat16, enabled=model.dtype == torch.bfloat16)


def train(model: Any, loss: Callable[[_Item], Tensor], batches: Sequence[_Item]) -> None:
    """One step for each batch, on the LoRA layers."""
    weights = [weight for weight in model.parameters() if weight.requires_grad]

    def share(step: int, group: Group) -> Tensor | None:
        return loss(batches[step]) if group.is_main else None

    with disable_input_dtype_casting(model):
        fit([(weights, _RATE)], share, Schedule(len(batches), _WARM_UP), run_key([], [len(batches)]), resume=False)
