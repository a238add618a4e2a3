"""Data that comes as several files, in a zip or a folder, and the splits that their names give."""

import gc
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.errors import FewturnError
from fewturn.formats import documents
from fewturn.formats.contract import Format, Source

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
    "seed": "seed",
}


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the cycle collector. A corpus is millions of objects with no cycle, and scanning them doubles the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Files(documents.Archive):
    """Files on disk by relative name, read like the members of a zip."""

    def __init__(self, paths: Mapping[str, Path], place: str) -> None:
        self.paths, self.place, self.names = paths, place, list(paths)

    @classmethod
    def under(cls, folder: Path) -> "Files":
        """What a folder holds, four levels deep, less hidden files and the lock files of office programs."""
        found = sorted(path for pattern in ("*", "*/*", "*/*/*", "*/*/*/*") for path in folder.glob(pattern))
        named = {path.relative_to(folder).as_posix(): path for path in found if path.is_file()}
        return cls({name: path for name, path in named.items() if not re.search(r"(^|/)[.~]", name)}, str(folder))

    def read(self, name: str) -> bytes:
        return documents.read_bytes(self.paths[name])


class CorpusFormat(Format):
    """A format that also comes as several files, in a zip or a folder."""

    @abstractmethod
    def recognises_corpus(self, corpus: documents.Archive) -> bool:
        """Whether the files are in this layout."""

    @abstractmethod
    def read_corpus(self, corpus: documents.Archive) -> Dataset | DatasetDict:
        """The rows of all the files."""

    @abstractmethod
    def recognises_one(self, source: Source) -> bool:
        """Whether a file that is no zip is in this layout."""

    @abstractmethod
    def read_one(self, source: Source) -> Dataset | DatasetDict:
        """The rows of that file."""

    def recognises(self, source: Source) -> bool:
        return self.recognises_corpus(source.archive) if source.archive else self.recognises_one(source)

    @in_bulk()
    def read(self, source: Source) -> Dataset | DatasetDict:
        return self.read_corpus(source.archive) if source.archive else self.read_one(source)


def split_named(name: str) -> str | None:
    """The usual name of a split, from any of its spellings."""
    return _SPLITS.get(name.lower())


def split_of(path: str) -> str | None:
    """The split that a word of a relative path names. `test` wins, so that test data is never learned from."""
    words = (word for part in reversed(path.lower().split("/")) for word in re.findall(r"[a-z]+", part))
    found = list(filter(None, map(split_named, words)))
    return "test" if "test" in found else next(iter(found), None)


def by_split(groups: Mapping[str | None, Dataset], place: str) -> Dataset | DatasetDict:
    """The splits in the usual order, or the rows alone where no split is named."""
    if None in groups and len(groups) > 1:
        raise FewturnError(f"{place} has dialogues in no split beside named splits. Move them into one.")
    for rows in groups.values():
        for name, count in Counter(rows["id"][:] if isinstance(rows, Dataset) else ()).most_common(1):
            if count > 1:
                raise FewturnError(
                    f"{place}: duplicate id {name!r}. Give each its own id, or load one file or subfolder."
                )
    order = [split for split in dict.fromkeys([*_SPLITS.values(), *groups]) if split in groups]
    return groups[None] if None in groups else DatasetDict({split: groups[split] for split in order})
