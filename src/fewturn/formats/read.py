"""Reading any supported file, recognised by its content."""

from dataclasses import replace
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about, with_about
from fewturn.errors import FewturnError
from fewturn.formats.contract import Source
from fewturn.formats.registry import formats


def read_file(path: str | Path, *, domain: str | None = None) -> Dataset | DatasetDict:
    """The dialogues or comprehension rows in a file. `domain` names the domain of a sheet whose columns give none."""
    source = Source(path, domain)
    data = read_source(source)
    for dataset in data.values() if isinstance(data, DatasetDict) else [data]:
        for problem in repeated_ids(dataset, places_of(dataset, source)):
            raise FewturnError(problem)
    return data


def read_source(source: Source) -> Dataset | DatasetDict:
    """As `read_file`, but ids may repeat."""
    if not source.data.strip(b"\xef\xbb\xbf \t\r\n"):
        raise FewturnError(f"{source.name} is empty. Put at least one dialogue in it.")
    name = next((name for name, layout in formats().items() if layout.recognises(source)), None)
    if name is None:
        raise FewturnError(f"{source.name} is in no layout that fewturn reads. Use one of: {', '.join(formats())}.")
    try:
        data = formats()[name].read(source)
    except FewturnError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FewturnError(f"{source.name} looks like the {name} layout, but breaks it: {reason}. Mend it.") from error
    if not any(map(len, data.values() if isinstance(data, DatasetDict) else [data])) and not source.problems:
        raise FewturnError(f"{source.name} holds no dialogues. Put at least one in it.")
    if isinstance(data, DatasetDict):
        return DatasetDict({split: _named(rows, f"{source.path.name}/{split}") for split, rows in data.items()})
    return _named(data, source.path.name)


def _named(dataset: Dataset, name: str) -> Dataset:
    return with_about(dataset, replace(about(dataset), name=name))


def places_of(dataset: Dataset, source: Source) -> list[str]:
    """Where each row stands: its line or row if the format tells, and otherwise just the file."""
    return source.places if len(source.places) == len(dataset) else [source.name] * len(dataset)


def repeated_ids(dataset: Dataset, places: list[str]) -> list[str]:
    first: dict[str, int] = {}
    problems = []
    for row, name in enumerate(dataset["id"][:]):
        if (earlier := first.setdefault(name, row)) != row:
            where = "" if places[earlier] == places[row] else f", first used at {places[earlier]}"
            problems.append(f"{places[row]}: duplicate id {name!r}{where}. Give each its own id.")
    return problems
