"""The generator and the classifier behind the cache."""

import hashlib
import os
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import fewturn

from . import tracking
from .cache import remembered
from .filters import Detection
from .folder import CLASSIFIER, EXTRAS, GENERATOR, WEIGHTS, locate, open_folder, read_record
from .prompts import Case, GeneratorInput

if TYPE_CHECKING:
    from fewturn.tracker.adapter import Base

_AT_ONCE = 512
_PROCESS = os.getpid()
_Question = TypeVar("_Question", bound=Hashable)


class Models:
    """Holds no weights, so that `Dataset.map` can fingerprint it and send it to its workers."""

    def __init__(self, folder: str | Path | None = None, device: str | None = None, dtype: str | None = None) -> None:
        self.folder, self.device, self.dtype = locate(folder), device, dtype
        self.record = read_record(self.folder)
        self.version = self._version(GENERATOR, "generator", "beams")
        """The generator's."""
        self._classifier = self.record.classifier and self._version(CLASSIFIER, "classifier")

    def _version(self, part: str, *modules: str) -> str:
        code = (Path(__file__).parent / "neural" / f"{module}.py" for module in ("lora", *modules))
        stored = (open_folder(self.folder).content(f"{part}/{file}") for file in (WEIGHTS, EXTRAS))
        content = [f"{self.record.base_fingerprint}{self.dtype}".encode(), *stored, *map(Path.read_bytes, code)]
        return hashlib.sha256(b"".join(content)).hexdigest()[:16]

    def write(self, requests: Sequence[GeneratorInput]) -> list[list[str]]:
        """The beams for each request, best first. The generator loads at the first one that the cache lacks."""

        def answer(new: list[GeneratorInput]) -> list[list[str]]:
            from .neural.loading import load_generator

            _mind_forks()
            return load_generator(self.folder, self.version, self.device, self.dtype).answer(new)

        return _ask(self.version, requests, answer)

    def detect(self, cases: Sequence[Case]) -> list[list[Detection]]:
        """What the folder's own classifier finds in each case, or else a tracker of the case's schema."""
        if not cases:
            return []
        _mind_forks()
        answer: Callable[[list[Case]], list[list[Detection]]]
        if version := self._classifier:
            from .neural.loading import load_classifier

            answer = load_classifier(self.folder, version, self.device, self.dtype).answer
        else:
            base = _base(self.record.classifier_base, self.device, self.dtype)
            version = f"{fewturn.__version__} {base.fingerprint} {base.hardware} {tracking.LEAST_CHANCE}"
            answer = partial(tracking.detect, base)
        return [[Detection(*item) for item in found] for found in _ask(version, cases, answer)]


@lru_cache(maxsize=1)
def _base(name: str, device: str | None, dtype: str | None) -> "Base":
    from fewturn.tracker.loading import load_base

    return load_base(name, device, dtype)


def _mind_forks() -> None:
    """A forked worker would wait for ever on its parent's threads."""
    if os.getpid() != _PROCESS:
        import torch

        torch.set_num_threads(1)


def _ask(version: str, questions: Sequence[_Question], answer: Callable[[list[_Question]], Sequence[Any]]) -> list[Any]:
    starts = range(0, len(questions), _AT_ONCE)
    return [found for at in starts for found in remembered(version, questions[at : at + _AT_ONCE], answer)]
