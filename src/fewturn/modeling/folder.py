"""The one model folder: a side file that describes it, and safetensors weights with their checksums."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from fewturn.errors import FewturnError, require_format
from fewturn.formats.documents import file_sha256, read_json
from fewturn.outputs import CARD_FILE, SIDE_FILE

ADAPTER_WEIGHTS = "adapter_model.safetensors"

Weights = Mapping[str, NDArray[Any]]
_Record = TypeVar("_Record", bound=BaseModel)


def write_model(draft: Path, side: Mapping[str, Any], weights: Mapping[str, Weights | bytes], card: str) -> None:
    """Fill the folder that `replace_folder` yields. `weights` are by file name; any already there get sums too."""
    for name, tensors in weights.items():
        if not isinstance(tensors, bytes):
            tensors = save({key: np.ascontiguousarray(array) for key, array in tensors.items()}, {"format": "pt"})
        (draft / name).write_bytes(tensors)
    files = {*draft.rglob("*.safetensors"), *(draft / name for name in weights)}
    checksums = {path.relative_to(draft).as_posix(): file_sha256(path) for path in sorted(files)}
    (draft / SIDE_FILE).write_text(json.dumps({**side, "checksums": checksums}), encoding="utf-8")
    (draft / CARD_FILE).write_text(card, encoding="utf-8", newline="\n")


def kind_of(folder: Path) -> str | None:
    """What fewturn wrote there, if anything."""
    try:
        return str(read_json(folder / SIDE_FILE)["kind"]) if (folder / SIDE_FILE).is_file() else None
    except (FewturnError, KeyError, TypeError):
        return None


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    name: str
    """As the user gave it."""
    side: dict[str, Any]

    @classmethod
    def open(cls, path: Path, name: str, kind: str, newest: int, maker: str) -> "ModelFolder":
        """Any format up to `newest` opens. `maker` is the command that writes this kind."""
        try:
            side = read_json(path / SIDE_FILE) if (path / SIDE_FILE).is_file() else None
        except FewturnError:
            raise cls(path, name, {"kind": kind}).damaged(f"{SIDE_FILE} cannot be read") from None
        if not isinstance(side, dict) or side.get("kind") != kind:
            raise FewturnError(f"{name} is no fewturn {kind}. Give a folder that `fewturn {maker}` wrote.")
        folder = cls(path, name, side)
        if not isinstance(stored := side.get("format"), int) or stored < 1:
            raise folder.damaged(f"{SIDE_FILE} has a bad format")
        if stored > newest:
            require_format(name, stored, newest)
        return folder

    def record(self, shape: type[_Record]) -> _Record:
        try:
            return shape.model_validate(self.side)
        except ValidationError as error:
            raise self.damaged(f"{SIDE_FILE} has a bad {error.errors()[0]['loc'][0]}") from None

    def content(self, file: str) -> bytes:
        """A copy in memory, so that nothing changes when the file does. Format 1 of the first release has no sums."""
        try:
            content = (self.path / file).read_bytes()
        except OSError:
            raise self.damaged(f"{file} cannot be read") from None
        self._check(file, hashlib.sha256(content).hexdigest())
        return content

    def verify(self, file: str) -> None:
        """For weights that a library reads by itself."""
        if not (self.path / file).is_file():
            raise self.damaged(f"{file} is missing")
        self._check(file, file_sha256(self.path / file))

    def _check(self, file: str, found: str) -> None:
        checksums = self.side.get("checksums", None if self.side["format"] == 1 else {})
        if checksums is not None and (not isinstance(checksums, dict) or checksums.get(file) != found):
            raise self.damaged(f"{file} does not match its checksum")

    def weights(self, file: str) -> dict[str, NDArray[Any]]:
        try:
            return load(self.content(file))
        except (SafetensorError, KeyError, TypeError):
            raise self.damaged(f"{file} cannot be read") from None

    def damaged(self, reason: str) -> FewturnError:
        return FewturnError(f"The {self.side['kind']} {self.name} is damaged: {reason}. Copy, pull or train it again.")
