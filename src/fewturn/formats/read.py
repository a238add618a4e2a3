"""Reading any supported file, recognised by its content."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats import files
from fewturn.formats.contract import Placed, Source
from fewturn.formats.registry import formats
from fewturn.formats.shelf import Shelf, Spool


def read_file(path: str | Path, *, domain: str | None = None) -> Dataset | DatasetDict:
    """The dialogues or comprehension rows in a file. `domain` names the domain of a sheet whose columns give none."""
    source = Source(path, domain)
    data = read_source(source)
    for dataset in data.values() if isinstance(data, DatasetDict) else [data]:
        for problem in repeated_ids(dataset, places_of(dataset, source)):
            raise FewturnError(problem)
    return data


def iter_file(path: str | Path, *, domain: str | None = None) -> Iterator[Dialogue]:
    """The dialogues in a file, each read when it is asked for. A layout that cannot be read in pieces is read whole."""
    source = Source(path, domain)
    if (placed := stream_source(source)) is None:
        return iter_dialogues(read_file(path, domain=domain))
    return _unique(placed)


def spool_file(path: str | Path, *, domain: str | None = None) -> Spool | None:
    """The dialogues in a file, all checked and kept on disk. None if the file cannot be read in pieces."""
    source = Source(path, domain)
    if (placed := stream_source(source)) is None:
        return None
    spool = Spool(_unique(placed))
    spool.facts = replace(source.facts or Metadata(), name=source.path.name)
    return spool


def _unique(placed: Placed) -> Iterator[Dialogue]:
    ids = Ids()
    for place, dialogue in placed:
        if problem := ids.repeated(dialogue.id, place):
            raise FewturnError(problem)
        yield dialogue


def stream_source(source: Source) -> Placed | None:
    """The dialogues one at a time, if the format can give them so. Ids may repeat."""
    name = _format_of(source)
    if (placed := formats()[name].stream(source)) is None:
        return None

    def guarded() -> Placed:
        found = None
        with _breaking(name, source):
            for found in placed:
                yield found
        if found is None and not source.problems:
            raise _no_dialogues(source)

    return guarded()


def _format_of(source: Source) -> str:
    if source.is_text and not source.opening:
        raise FewturnError(f"{source.name} is empty. Put at least one dialogue in it.")
    name = next((name for name, layout in formats().items() if layout.recognises(source)), None)
    if name is None:
        raise FewturnError(f"{source.name} is in no layout that fewturn reads. Use one of: {', '.join(formats())}.")
    return name


@contextmanager
def _breaking(name: str, source: Source) -> Iterator[None]:
    try:
        yield
    except FewturnError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FewturnError(f"{source.name} looks like the {name} layout, but breaks it: {reason}. Mend it.") from error


def _no_dialogues(source: Source) -> FewturnError:
    return FewturnError(f"{source.name} holds no dialogues. Put at least one in it.")


def read_source(source: Source) -> Dataset | DatasetDict:
    """As `read_file`, but ids may repeat."""
    if source.size > files.MAX_BYTES:
        raise files.too_large(source.name, files.MAX_BYTES)
    name = _format_of(source)
    with _breaking(name, source):
        data = formats()[name].read(source)
    if not any(map(len, data.values() if isinstance(data, DatasetDict) else [data])) and not source.problems:
        raise _no_dialogues(source)
    if isinstance(data, DatasetDict):
        return DatasetDict({split: _named(rows, f"{source.path.name}/{split}") for split, rows in data.items()})
    return _named(data, source.path.name)


def _named(dataset: Dataset, name: str) -> Dataset:
    return with_about(dataset, replace(about(dataset), name=name))


def places_of(dataset: Dataset, source: Source) -> list[str]:
    """Where each row stands: its line or row if the format tells, and otherwise just the file."""
    return source.places if len(source.places) == len(dataset) else [source.name] * len(dataset)


class Ids:
    """The ids that a file has used so far."""

    def __init__(self) -> None:
        self._places: Shelf[str] = Shelf()

    def repeated(self, name: str, place: str) -> str | None:
        """The error, if `name` was used before."""
        if (earlier := self._places.earlier(name, place)) is None:
            return None
        where = "" if earlier == place else f", first used at {earlier}"
        return f"{place}: duplicate id {name!r}{where}. Give each its own id."


def repeated_ids(dataset: Dataset, places: list[str]) -> list[str]:
    names = dataset["id"][:]
    return [] if len(set(names)) == len(names) else list(filter(None, map(Ids().repeated, names, places)))
