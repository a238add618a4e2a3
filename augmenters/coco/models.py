"""The generator and the classifier behind the cache. They load, with torch, at the first question that it lacks."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from .cache import remembered
from .filters import Detection
from .folder import EXTRAS, PARTS, WEIGHTS, locate, open_folder, read_record
from .prompts import Case, GeneratorInput

_AT_ONCE = 512
_PROCESS = os.getpid()
_CODE = {"generator": ("lora", "generator", "beams"), "classifier": ("lora", "classifier")}


class Models:
    """Holds no weights, so that `Dataset.map` can fingerprint it and send it to its workers."""

    def __init__(self, folder: str | Path | None = None, device: str | None = None, dtype: str | None = None) -> None:
        self.folder, self.device, self.dtype = locate(folder), device, dtype
        self.record = read_record(self.folder)
        self.versions = {part: self._version(part) for part in PARTS}

    def _version(self, part: str) -> str:
        code = (Path(__file__).parent / "neural" / f"{module}.py" for module in _CODE[part])
        digest = hashlib.sha256(f"{self.record.base_fingerprint}{self.dtype}".encode())
        stored = (open_folder(self.folder).content(f"{part}/{file}") for file in (WEIGHTS, EXTRAS))
        for content in (*stored, *map(Path.read_bytes, code)):
            digest.update(content)
        return digest.hexdigest()[:16]

    def write(self, requests: Sequence[GeneratorInput]) -> list[list[str]]:
        """The beams for each request, best first."""
        return self._ask("generator", requests)

    def detect(self, cases: Sequence[Case]) -> list[list[Detection]]:
        return [[Detection(*item) for item in found] for found in self._ask("classifier", cases)]

    def _ask(self, part: str, questions: Sequence[GeneratorInput | Case]) -> list[list[str]]:
        def answer(new: list[GeneratorInput | Case]) -> Sequence[object]:
            import torch

            from .neural.loading import load_part

            if os.getpid() != _PROCESS:  # a forked worker would wait for ever on its parent's threads
                torch.set_num_threads(1)
            return load_part(self.folder, part, self.versions[part], self.device, self.dtype).answer(new)

        starts = range(0, len(questions), _AT_ONCE)
        return [
            found for at in starts for found in remembered(self.versions[part], questions[at : at + _AT_ONCE], answer)
        ]
