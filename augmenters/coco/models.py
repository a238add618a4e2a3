"""The generator and the classifier behind the cache."""

import hashlib
import json
import os
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import fewturn
from fewturn.dialogues.model import Turn
from fewturn.dialogues.schema import Schema

from .cache import remembered
from .filters import Detection
from .folder import EXTRAS, GENERATOR, WEIGHTS, locate, open_folder, read_record
from .prompts import Case, GeneratorInput

if TYPE_CHECKING:
    from fewturn.tracker.tracker import Tracker

_AT_ONCE = 512
_PROCESS = os.getpid()
_Question = TypeVar("_Question", bound=Hashable)


class Models:
    """Holds no weights, so that `Dataset.map` can fingerprint it and send it to its workers."""

    def __init__(self, folder: str | Path | None = None, device: str | None = None, dtype: str | None = None) -> None:
        self.folder, self.device, self.dtype = locate(folder), device, dtype
        self.record = read_record(self.folder)
        code = (Path(__file__).parent / "neural" / f"{module}.py" for module in ("lora", "generator", "beams"))
        stored = (open_folder(self.folder).content(f"{GENERATOR}/{file}") for file in (WEIGHTS, EXTRAS))
        content = b"".join([f"{self.record.base_fingerprint}{dtype}".encode(), *stored, *map(Path.read_bytes, code)])
        self.version = hashlib.sha256(content).hexdigest()[:16]
        """The generator's."""

    def write(self, requests: Sequence[GeneratorInput]) -> list[list[str]]:
        """The beams for each request, best first. The generator loads at the first one that the cache lacks."""

        def answer(new: list[GeneratorInput]) -> list[list[str]]:
            from .neural.loading import load_generator

            _mind_forks()
            return load_generator(self.folder, self.version, self.device, self.dtype).answer(new)

        return _ask(self.version, requests, answer)

    def detect(self, cases: Sequence[Case]) -> list[list[Detection]]:
        """What a tracker of each case's schema finds in its one exchange."""

        def tracker(case: Case) -> "Tracker":
            _mind_forks()
            return _tracker(case.schema, self.record.classifier_base, self.device, self.dtype)

        def answer(new: list[Case]) -> list[list[Detection]]:
            found: dict[Case, list[Detection]] = {}
            for schema in dict.fromkeys(case.schema for case in new):
                own = [case for case in new if case.schema == schema]
                tracked = tracker(own[0]).conversations([[Turn(case.system, case.user)] for case in own])
                found |= {case: list(map(Detection.of, one.updates[0])) for case, one in zip(own, tracked, strict=True)}
            return [found[case] for case in new]

        if not cases:
            return []
        base = tracker(cases[0]).base
        version = f"{fewturn.__version__} {base.fingerprint} {base.hardware}"
        return [[Detection(*item) for item in found] for found in _ask(version, cases, answer)]


@lru_cache(maxsize=32)
def _tracker(schema: str, base: str, device: str | None, dtype: str | None) -> "Tracker":
    return fewturn.Tracker.from_schema(Schema.from_dict(json.loads(schema)), base=base, device=device, dtype=dtype)


def _mind_forks() -> None:
    """A forked worker would wait for ever on its parent's threads."""
    if os.getpid() != _PROCESS:
        import torch

        torch.set_num_threads(1)


def _ask(version: str, questions: Sequence[_Question], answer: Callable[[list[_Question]], Sequence[Any]]) -> list[Any]:
    starts = range(0, len(questions), _AT_ONCE)
    return [found for at in starts for found in remembered(version, questions[at : at + _AT_ONCE], answer)]
