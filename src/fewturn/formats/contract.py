"""The contract of a file format. A package adds one through the entry-point group `fewturn.formats`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from datasets import Dataset, DatasetDict

from fewturn.errors import FewturnError
from fewturn.formats import documents, parquet

GROUP = "fewturn.formats"


class Source:
    """A file being read. Each view of it is worked out once, however many formats look. Gzip is already undone."""

    def __init__(self, path: str | Path, domain: str | None = None, *, keep_going: bool = False) -> None:
        self.path = Path(path)
        self.name = str(path)
        """The file, as errors name it."""
        self.domain = domain
        """The domain of slots that name none."""
        self.data = documents.read_bytes(path)
        self.places: list[str] = []
        """Where each row that was read stands, if the format can tell."""
        self.problems: list[str] = []
        self._keep_going = keep_going

    @cached_property
    def archive(self) -> documents.Archive | None:
        return documents.Archive(self.data, self.name) if self.data.startswith((b"PK\3\4", b"PK\5\6")) else None

    @property
    def is_parquet(self) -> bool:
        return self.data.startswith(b"PAR1")

    @cached_property
    def is_json(self) -> bool:
        return bool(re.match(rb'(\xef\xbb\xbf)?\s*(\{|\[\s*[][{"])', self.data))

    @property
    def text(self) -> str:
        return documents.decode(self.data, self.name)

    @cached_property
    def _values(self) -> list[tuple[int, Any]]:
        return list(documents.json_values(self.text, self.name)) if self.is_json else []

    @property
    def json(self) -> Any:
        """The content of a file that is one JSON document, and otherwise None."""
        return self._values[0][1] if len(self._values) == 1 else None

    @cached_property
    def records(self) -> list[tuple[str, Any]]:
        """The place and content of each JSON line, item of a JSON array, or parquet row. Empty for other files."""
        if self.is_parquet:
            rows = parquet.read_rows(self.data, self.name)
            return [(f"{self.name}, row {number}", row) for number, row in enumerate(rows, 1)]
        values = (
            zip(documents.item_lines(self.text), self.json, strict=True) if type(self.json) is list else self._values
        )
        return [(f"{self.name}, line {line}", value) for line, value in values]

    @property
    def first(self) -> dict[str, Any]:
        """The first record if it is an object, and otherwise an empty one: enough to recognise most layouts."""
        return self.records[0][1] if self.records and isinstance(self.records[0][1], dict) else {}

    @contextmanager
    def record(self) -> Iterator[None]:
        """Wraps the reading of one record. `fewturn check` notes its error and goes on to the next."""
        try:
            yield
        except FewturnError as error:
            if not self._keep_going:
                raise
            self.problems.append(str(error))


class Format(ABC):
    """One layout of dialogues or comprehension rows in a file. It is built with no arguments.

    Its entry point's name is what `convert --to` takes. `read_file` refuses empty data and repeated ids and names the
    data after the file. It also turns a `LookupError`, `TypeError`, `AttributeError` or `ValueError` from `read` into
    one message, though a `FewturnError` that names the dialogue is better.
    """

    suffixes: ClassVar[tuple[str, ...]] = ()
    """Endings of output files that select this format without `--to`."""

    @abstractmethod
    def recognises(self, source: Source) -> bool:
        """Whether the content is in this layout. It sees every file, so it must assume nothing."""

    @abstractmethod
    def read(self, source: Source) -> Dataset | DatasetDict:
        """The rows, with any `About` that the file declares; a `DatasetDict` if the file holds splits."""

    def write(self, dataset: Dataset, path: Path) -> None:
        """Write one file at `path`, a scratch name that `write_file` moves into place. Optional."""
        raise NotImplementedError

    @property
    def writes(self) -> bool:
        return type(self).write is not Format.write
