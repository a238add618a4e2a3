"""The state of an unfinished training run, in the cache under a digest of all that decides the run's result."""

import json
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from fewturn.errors import FewturnError
from fewturn.loading.cache import cache_folder
from fewturn.outputs import replace_file

log = logging.getLogger(__name__)

FORMAT = 1
_KEPT_SECONDS = 30 * 24 * 3600
_finished: ContextVar[list["Checkpoint"] | None] = ContextVar("finished", default=None)


@contextmanager
def keeping_finished_runs() -> Iterator[None]:
    """Keep the last checkpoint of each run in the block until the block has ended well.

    So a training whose result could not be saved or used is not lost: the same call gives it again at once.
    """
    finished: list[Checkpoint] = []
    token = _finished.set(finished)
    try:
        yield
    except BaseException:
        if any(checkpoint.path.exists() for checkpoint in finished):
            log.warning("The training is kept in the cache. Run the same again to go on.")
        raise
    finally:
        _finished.reset(token)
    for checkpoint in finished:
        checkpoint.remove()


class Checkpoint:
    """Holds nested dicts and lists of tensors and plain values. Runs that share a key may use it at the same time."""

    def __init__(self, key: str) -> None:
        self.path = cache_folder() / "checkpoints" / f"{key}.v{FORMAT}.safetensors"
        self._warned = False

    def read(self) -> Any:
        """What was written last, or None."""
        try:
            tensors = load(self.path.read_bytes())
            return _unpacked(json.loads(tensors["outline"].numpy().tobytes()), tensors)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, SafetensorError, KeyError, ValueError):
            log.warning("The checkpoint %s cannot be read, so training starts over.", self.path)
            return None

    def write(self, content: Any) -> bool:
        """Says whether it could. A full or read-only disk costs the checkpoint and not the run."""
        tensors: dict[str, Tensor] = {}
        outline = json.dumps(_packed(content, tensors)).encode()
        tensors["outline"] = torch.frombuffer(bytearray(outline), dtype=torch.uint8)
        try:
            with replace_file(self.path) as draft:
                draft.write_bytes(save(tensors))
        except (OSError, FewturnError) as error:
            if not self._warned:
                log.warning("Cannot write a checkpoint (%s). Set FEWTURN_CACHE to a folder with room.", error)
            self._warned = True
            return False
        return True

    def finish(self, content: Any) -> None:
        """The run is over. `content` is its last state, or None if that is written already."""
        if (finished := _finished.get()) is None:
            self.remove()
            return
        finished.append(self)
        if content is not None:
            self.write(content)

    def remove(self) -> None:
        """Also removes what runs that were never resumed left a month ago."""
        with suppress(OSError):
            self.path.unlink(missing_ok=True)
            for other in self.path.parent.iterdir():
                if time.time() - other.stat().st_mtime < _KEPT_SECONDS:
                    continue
                if other.match("*.v*.safetensors"):
                    other.unlink()
                elif other.match(".fewturn-*"):
                    shutil.rmtree(other)


def _packed(node: Any, tensors: dict[str, Tensor]) -> Any:
    """`node` as JSON, with its tensors moved to `tensors`. Dicts become pairs, so that a number stays a number."""
    if isinstance(node, Tensor):
        name = str(len(tensors))
        tensors[name] = node.detach().cpu().clone(memory_format=torch.contiguous_format)
        return {"tensor": name}
    if isinstance(node, dict):
        return {"pairs": [[key, _packed(value, tensors)] for key, value in node.items()]}
    return [_packed(item, tensors) for item in node] if isinstance(node, list | tuple) else node


def _unpacked(node: Any, tensors: dict[str, Tensor]) -> Any:
    if isinstance(node, dict):
        if "tensor" in node:
            return tensors[node["tensor"]]
        return {key: _unpacked(value, tensors) for key, value in node["pairs"]}
    return [_unpacked(item, tensors) for item in node] if isinstance(node, list) else node
