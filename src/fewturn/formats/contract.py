"""The contract of a file format. A package adds one through the entry-point group `fewturn.formats`."""

import logging
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, TextIO

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata, with_about
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import to_dataset
from fewturn.errors import FewturnError
from fewturn.formats import documents, files, parquet
from fewturn.formats.json_stream import JSONReader

GROUP = "fewturn.formats"
DEFAULT_DOMAIN = "main"

Placed = Iterator[tuple[str, Dialogue]]
"""Dialogues, each after the place where it stands."""

log = logging.getLogger(__name__)

_ZIP = (b"PK\3\4", b"PK\5\6")
_BINARY = (*_ZIP, b"PAR1", b"%PDF", b"\xd0\xcf\x11\xe0")
"""The last starts the workbooks of Excel 2003."""
_MAX_NOTES = 30


class _Again:
    """Starts anew each time that it is gone through."""

    def __init__(self, start: Callable[[], Iterator[tuple[str, Any]]]) -> None:
        self._start = start

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return self._start()


class Source:
    """A file being read. Each view of it is worked out only when a format asks. Gzip is undone in all of them."""

    def __init__(self, path: str | Path, domain: str | None = None, *, keep_going: bool = False) -> None:
        self.path = Path(path)
        self.name = str(path)
        """The file, as errors name it."""
        self.domain = domain
        """The domain of slots that name none."""
        self.size = files.unpacked_size(self.path)
        self.places: list[str] = []
        """Where each row that was read stands, if the format can tell."""
        self.facts: Metadata | None = None
        """What the records that were read so far declare."""
        self.problems: list[str] = []
        self.notes: dict[str, str] = {}
        """What a reader left out or doubts, and the message that says where."""
        self._keep_going = keep_going
        with files.open_bytes(self.path) as file:
            self._magic = bytes(file.read(4))

    @cached_property
    def data(self) -> bytes:
        return files.read_bytes(self.path)

    @cached_property
    def archive(self) -> documents.Archive | None:
        return documents.Archive(self.data, self.name) if self._magic in _ZIP else None

    @property
    def is_parquet(self) -> bool:
        return self._magic == b"PAR1"

    @property
    def is_text(self) -> bool:
        return self._magic not in _BINARY

    @property
    def is_json(self) -> bool:
        return bool(re.match(r'\{|\[\s*[][{"]', self.opening))

    @cached_property
    def opening(self) -> str:
        """The start of the text, past any white space."""
        if not self.is_text:
            return ""
        with self.open_text() as stream:
            blocks = (block.lstrip("\ufeff \t\n") for block in iter(lambda: stream.read(4096), ""))
            return next(filter(None, blocks), "") + stream.read(4096)

    @property
    def text(self) -> str:
        return files.decode(self.data, self.name)

    @cached_property
    def _encoding(self) -> str:
        with files.open_bytes(self.path) as file:
            encoding = files.encoding_of(file)
        if encoding != files.UTF_8:
            log.info("Reading %s as %s.", self.name, encoding)
        return encoding

    def open_text(self) -> AbstractContextManager[TextIO]:
        return files.open_text(self.path, self._encoding, self.name)

    @cached_property
    def json(self) -> Any:
        """The content of a file that is one JSON document, and otherwise None."""
        if self.opening.startswith("{"):
            return self._first_two[0][1] if len(self._first_two) == 1 else None
        values = list(islice(JSONReader(self.text, self.name).values(), 2)) if self.is_json else []
        return values[0][1] if len(values) == 1 else None

    @property
    def records(self) -> Iterable[tuple[str, Any]]:
        """The place and content of each JSON line, item of a JSON array, or parquet row, read as they are asked for."""
        return self._first_two if len(self._first_two) < 2 else _Again(self._records)

    @cached_property
    def _first_two(self) -> list[tuple[str, Any]]:
        return list(islice(self._records(), 2))

    def _records(self) -> Iterator[tuple[str, Any]]:
        if self.is_parquet:
            rows = parquet.read_rows(self.data if files.is_gzip(self.path) else self.path, self.name)
            yield from ((f"{self.name}, row {number}", row) for number, row in enumerate(rows, 1))
        elif self.is_json:
            with self.open_text() as stream:
                for line, value in JSONReader(stream, self.name, self.size).records():
                    yield f"{self.name}, line {line}", value

    @property
    def first(self) -> dict[str, Any]:
        """The first record if it is an object, and otherwise an empty one: enough to recognise most layouts."""
        return next((record for _, record in self._first_two[:1] if isinstance(record, dict)), {})

    @contextmanager
    def record(self) -> Iterator[None]:
        """Wraps the reading of one record. `fewturn check` notes its error and goes on to the next."""
        try:
            yield
        except FewturnError as error:
            if not self._keep_going:
                raise
            self.problems.append(str(error))

    def note(self, what: str, place: str) -> None:
        """Say, once for the file, what a reader left out or doubts. `fewturn check` lists it as a warning."""
        if what not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes[what] = f"{place}: {what}."
            if not self._keep_going:
                log.warning("%s", self.notes[what])

    def declare(self, entry: Any, place: str) -> None:
        """Add a record's `fewturn` entry, if it has one, to the file's facts."""
        if entry is not None and (found := Metadata.from_dict(entry, place)) != Metadata():
            self.facts = found if self.facts is None else self.facts | found

    def named_domain(self) -> str:
        """The domain of slots that name none: the one that was asked for, or else the default."""
        if self.domain is None:
            self.domain = DEFAULT_DOMAIN
            log.info("%s names no domain, so it is called %r. --domain names it.", self.name, DEFAULT_DOMAIN)
        return self.domain

    def collect(self, placed: Placed) -> Dataset:
        """The rows of what `Format.stream` gives, with the facts that the file declares."""

        def dialogues() -> Iterator[Dialogue]:
            for place, dialogue in placed:
                self.places.append(place)
                yield dialogue

        dataset = to_dataset(dialogues())
        return with_about(dataset, self.facts or Metadata())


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
        """The rows, with any `Metadata` that the file declares; a `DatasetDict` if the file holds splits."""

    def stream(self, source: Source) -> Placed | None:
        """The dialogues one at a time, for a file that need not be read whole. Optional."""
        return None

    def write(self, dataset: Dataset, path: Path) -> None:
        """Write one file at `path`, a scratch name that `write_file` moves into place. Optional."""
        raise NotImplementedError

    def write_dialogues(self, dialogues: Iterable[Dialogue], facts: Metadata, path: Path) -> None:
        """As `write`, for dialogues that come one at a time. Override it to write them as they come."""
        self.write(to_dataset(dialogues, facts), path)

    @property
    def writes(self) -> bool:
        return type(self).write is not Format.write
