"""Choosing the device and number format for a frozen model."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers.utils import logging as transformers_logging

from fewturn.errors import FewturnError, unknown

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def pick_device(name: str | None = None) -> torch.device:
    """`name`, or else the first of CUDA, MPS and the CPU that is there."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise FewturnError(f"The device {name!r} is not available. Leave it out to have one chosen.") from error


def pick_dtype(device: torch.device, name: str | None = None) -> torch.dtype:
    """`name`, or else bfloat16 where the hardware multiplies it natively."""
    if name is not None:
        if name not in _DTYPES:
            raise unknown("dtype", name, _DTYPES)
        return _DTYPES[name]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hide the loading bar and the notes on tied weights that transformers prints for sound checkpoints."""
    level = transformers_logging.get_verbosity()
    hook = transformers_logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
    transformers_logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(level)
        transformers_logging.set_tqdm_hook(hook)
