"""Faster parts for a frozen T5 on a CPU. Each computes what the part of transformers that it replaces does."""

import os
import platform
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface


def tune(model: Any) -> None:
    """Replace the slow parts of `model` in place. It can still pass gradients to its inputs, but not be saved."""
    quicken_gelu(model)
    if model.device.type != "cpu" or model.config.model_type != "t5":
        return
    # torch keeps a kernel for each shape that it meets. Its own limit of 1,024 lets memory grow by a gigabyte.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    AttentionInterface.register("fewturn", _attend)
    AttentionMaskInterface.register("fewturn", AttentionMaskInterface()["eager"])
    model.encoder.set_attn_implementation("fewturn")
    for block in model.decoder.block:
        block.layer[1].EncDecAttention = CrossAttention(block.layer[1].EncDecAttention)
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    by_onednn = x86 and model.dtype == torch.float32 and torch.backends.mkldnn.is_available()
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and by_onednn:
                setattr(parent, name, OneDNNLinear(child.weight))
            elif name.endswith("layer_norm"):
                setattr(parent, name, Norm(child.weight, child.variance_epsilon))


def quicken_gelu(model: Any) -> None:
    """One kernel in place of eight. Call it once the model has its dtype."""
    if model.config.dense_act_fn == "gelu_new":
        # The exact GELU is within 0.0005 of T5's approximation, which is below bfloat16's rounding, and much faster.
        activation = nn.GELU("none" if model.dtype == torch.bfloat16 else "tanh")
        for block in (*model.encoder.block, *model.decoder.block):
            block.layer[-1].DenseReluDense.act = activation


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, position_bias: Tensor, **unused: Any
) -> tuple[Tensor, None]:
    """Eager attention without copies of the scores."""
    scores = (query @ key.contiguous().transpose(2, 3)).add_(position_bias)
    return ((scores if mask is None else scores.add_(mask)).softmax(-1) @ value).transpose(1, 2), None


class OneDNNLinear(nn.Module):
    """torch gives float32 products to MKL, which takes up to twice as long on AMD's processors."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states.to_mkldnn(), self.weight).to_dense()


class Norm(nn.Module):
    """T5's layer norm in fewer passes over the states."""

    def __init__(self, weight: Tensor, epsilon: float) -> None:
        super().__init__()
        self.weight, self.epsilon = weight, epsilon

    def forward(self, states: Tensor) -> Tensor:
        normed: Tensor = _Normed.apply(states, self.weight, self.epsilon)
        return normed


class _Normed(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, epsilon: float) -> Tensor:
        length = torch.linalg.vector_norm(states, dim=-1, keepdim=True).float()
        scale = (length * length / states.shape[-1] + epsilon).rsqrt().to(states.dtype)
        unit = states * scale
        context.save_for_backward(unit, scale, weight)
        normed: Tensor = unit * weight
        return normed

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        unit, scale, weight = context.saved_tensors
        weighted = gradients[0] * weight
        along = (weighted * unit).sum(-1, keepdim=True) / -unit.shape[-1]
        return weighted.add_(unit * along).mul_(scale), None, None


class CrossAttention(nn.Module):
    """Attention from a few decoder positions to many encoded ones.

    The key and value weights are applied on the side of the few, so the many need no projection and no cache.
    """

    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.q, self.o, self.heads = stock.q, stock.o, stock.n_heads
        self.keys = stock.k.weight.unflatten(0, (self.heads, -1))
        self.values = stock.v.weight.unflatten(0, (self.heads, -1)).transpose(1, 2).contiguous()

    def forward(
        self, states: Tensor, mask: Tensor | None, key_value_states: Tensor, **unused: Any
    ) -> tuple[Tensor, None, None]:
        rows = len(states)
        asked = self._by_head(self.q(states), self.keys).reshape(rows, -1, self.keys.shape[-1])
        scores = asked @ key_value_states.transpose(1, 2)
        if mask is not None:
            scores = scores + mask[:, 0, :1]
        read = scores.softmax(-1) @ key_value_states
        return self.o(self._by_head(read, self.values).reshape(rows, states.shape[1], -1)), None, None

    def _by_head(self, states: Tensor, weights: Tensor) -> Tensor:
        return (states.reshape(-1, self.heads, weights.shape[1]).transpose(0, 1) @ weights).transpose(0, 1)
