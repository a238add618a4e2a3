"""Choosing the device and number format for a frozen model."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fewturn.errors import FewturnError, unknown

log = logging.getLogger(__name__)

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def pick_device(name: str | None = None) -> torch.device:
    """`name`, or else the first of CUDA, MPS and the CPU that works."""
    if name is not None:
        return _working(name)
    for found, there in (("cuda", torch.cuda.is_available), ("mps", torch.backends.mps.is_available)):
        try:
            if there():
                return _working(found)
        except FewturnError as error:
            log.warning("Not using %s, where this build of torch cannot compute (%s).", found, _reason(error.__cause__))
    return torch.device("cpu")


def _working(name: str) -> torch.device:
    """A card that torch has no kernels for is listed and holds tensors, and only fails when it computes."""
    try:
        probe = torch.ones(1, device=name) + 1
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FewturnError(
            f"The device {name!r} is not available ({_reason(error)}). Leave it out to have one chosen."
        ) from error
    return probe.device


def _reason(error: BaseException | None) -> str:
    return str(error).strip().partition("\n")[0][:120]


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
    from transformers.utils import logging as transformers_logging

    level = transformers_logging.get_verbosity()
    hook = transformers_logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
    transformers_logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(level)
        transformers_logging.set_tqdm_hook(hook)
