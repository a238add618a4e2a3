"""The contract of a grid. Packages register theirs in the entry-point group `fewturn.grids`."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

from fewturn.formats.folder import file_sha256

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROUP = "fewturn.grids"

Record = dict[str, Any]
Records = Mapping[str, Record]
"""By the name of the run. A run that has not been made with its present settings is absent."""

Table = Sequence[Sequence[str]]
"""The heading, then the rows; or nothing at all."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Run(Settings, ABC):
    """One measurement. Its fields are all that decides the result, apart from the code and the data."""

    @abstractmethod
    def measure(self, finished: Records) -> Record:
        """Do the work, and return the record's own entries. `finished` holds the grid's other records."""

    @abstractmethod
    def summary(self, record: Record) -> str:
        """The main figures in a few words."""

    def obstacle(self) -> str | None:
        """Why the run must be left out on this machine, if it must."""
        return None

    def settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def files(self) -> dict[str, str]:
        """The digest of each file that a setting names."""
        # Unlike `Path.is_file`, `isfile` takes a text that is too long to be a path.
        named = filter(isfile, _texts(self.settings()))
        return {text: _file_digest(Path(text)) for text in named}


@dataclass(frozen=True)
class Grid:
    about: str
    runs: Mapping[str, Run]
    """By name, in the order in which they are made."""
    tables: Callable[[Records], Mapping[str, Table]]
    """Each table by its name in `page`."""
    page: str
    """The file in the docs folder that holds the tables."""
    plots: Mapping[str, Callable[[Records, "Figure"], None]] = field(default_factory=dict)
    """From the name of an SVG file to the function that draws it."""


def path_digest(path: Path) -> str:
    """Of a file's content, or of the names and content of a folder's files, less hidden ones."""
    if path.is_file():
        return _file_digest(path)
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    listing = [(name, _file_digest(path / name)) for name in names if "/." not in f"/{name}"]
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]


def _file_digest(path: Path) -> str:
    status = path.stat()
    return _digest_of(path.resolve(), status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest_of(path: Path, *version: int) -> str:
    """Every run of a grid asks again for every other, so a file is read once for each `version` of it."""
    return file_sha256(path)[:16]


def _texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _texts(part)
