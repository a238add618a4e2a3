"""The contract of a loading script. Packages register theirs in the entry-point group `fewturn.datasets`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn import plugins
from fewturn.errors import FewturnError, unknown

GROUP = "fewturn.datasets"


@dataclass(frozen=True)
class Pinned:
    """One file of a GitHub repository, at one commit."""

    repository: str
    commit: str
    path: str
    sha1: str
    """As `git hash-object` prints it."""
    local: str
    """Its place in a `data_dir`, and its key in `Sources.files`."""

    @property
    def url(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"


@dataclass(frozen=True)
class Sources:
    """What a script makes its rows from."""

    files: Mapping[str, Path]
    """The downloads by `Pinned.local`, or what `Script.locate` found."""
    base: DatasetDict
    """The data set that `Script.builds_on` names, or no splits."""


class Script(ABC):
    """Turns pinned files, another data set or nothing at all into splits. The loader downloads and caches."""

    name: str
    version: str
    """Of the rows, as major.minor.patch."""
    configs: tuple[str, ...] = ("all",)
    default: str = "all"
    uses: tuple[type, ...] = ()
    """Classes from other packages that shape the rows, such as an augmenter. A change there empties the cache."""

    # The facts of a card.
    title: str
    description: str
    license: str
    """A Hub licence id, or `about.UNSTATED`."""
    credit: str
    homepage: str = ""
    citation: str = ""
    notes: tuple[str, ...] = ()

    def choose(self, config: str | None) -> str:
        """The configuration that a user means by `config`."""
        spellings = {known.casefold(): known for known in self.configs}
        if config is None:
            return self.default
        if config.casefold() not in spellings:
            raise unknown(f"{self.name} configuration", config, self.configs)
        return spellings[config.casefold()]

    def pinned(self, config: str) -> Sequence[Pinned]:
        """The files to download."""
        return ()

    def builds_on(self, config: str) -> tuple[str, str | None] | None:
        """The name and configuration of a built-in data set that this one is made from."""
        return None

    def locate(self, config: str, folder: Path) -> Mapping[str, Path]:
        """The files in a user's `folder` that replace the download. `generate` must read no others."""
        for pin in self.pinned(config):
            if not (folder / pin.local).is_file():
                raise self.missing(config, pin, folder)
        return {pin.local: folder / pin.local for pin in self.pinned(config)}

    def missing(self, config: str, pin: Pinned, folder: Path) -> FewturnError:
        return FewturnError(f"{folder} lacks a file of {self.name} {config}. Save {pin.url} as {folder / pin.local}.")

    @abstractmethod
    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        """The splits. The `Metadata` of each gives its schema and recipe; the loader adds name, licence and credit."""


def script_names() -> list[str]:
    return plugins.names(GROUP)


def load_script(name: str) -> Script:
    return plugins.load(GROUP, name, "data set")()
