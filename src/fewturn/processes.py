"""Sharing one job among the processes that `accelerate launch` starts. A lone process is a group of one."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fewturn.errors import FewturnError

if TYPE_CHECKING:
    from torch import Tensor

_T = TypeVar("_T")
_SIZES = ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")


class Group:
    def __init__(self, state: Any = None) -> None:
        """`state` is Accelerate's `PartialState`."""
        self._state = state
        self.rank: int = state.process_index if state else 0
        self.size: int = state.num_processes if state else 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def gather(self, item: _T) -> list[_T]:
        """Every process's item, in the order of their ranks."""
        if self.size == 1:
            return [item]
        from accelerate.utils import gather_object

        return list(gather_object([item]))

    def sum(self, tensor: "Tensor") -> "Tensor":
        if self.size == 1:
            return tensor
        from accelerate.utils import reduce

        total: Tensor = reduce(tensor.to(self._state.device), "sum")
        return total.to(tensor.device)

    def require_same(self, digest: object, what: str) -> None:
        if any(other != digest for other in self.gather(digest)):
            raise FewturnError(f"The {self.size} processes share one job, but their {what} differ. Give each the same.")


def _launched() -> bool:
    return any(os.environ.get(name, "1") not in ("", "0", "1") for name in _SIZES)


@cache
def launched_group() -> Group:
    """All the processes of the launch. The first call waits until each of them has made it."""
    if not _launched():
        return Group()
    import torch

    # Imported later, this would keep the group alive in its default arguments, and gloo's threads could abort the exit.
    import torch.distributed.nn
    from accelerate import PartialState

    state = PartialState(cpu=not torch.cuda.is_available())
    atexit.register(state.destroy_process_group)
    return Group(state)


def own_device(device: str | None) -> str | None:
    """`device`, or else the GPU that the launcher means for this process. It waits for no other process."""
    import torch

    if device in (None, "cuda") and _launched() and torch.cuda.is_available():
        return f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % torch.cuda.device_count()}"
    return device


@contextmanager
def main_speaks(group: Group | None = None) -> Iterator[None]:
    """Drop what the other processes print. Their errors still rise out of the block."""
    if (group or launched_group()).is_main:
        yield
        return
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        yield
