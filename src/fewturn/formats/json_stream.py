"""JSON values, read one at a time with the line that each starts on."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from fewturn.errors import FewturnError
from fewturn.formats import files

MAX_DEPTH = 100

_SPACE = re.compile(r"[\s\ufeff]*")
"""Files that were joined keep their byte-order marks."""
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\ud800-\udfff]")
_CHUNK = 2**18
_LOOKAHEAD = 2**21
"""Arrays that follow one another are dialogues, and the first is taken to end within this many characters."""
_TOKEN = 32
"""Longer than any token but a string, so an error further from the end of the text is not due to a cut."""


def too_deep(place: str) -> FewturnError:
    return FewturnError(f"{place} is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.")


class _Number(float):
    """A JSON fraction whose `str` is its spelling in the file, so that 4.50 stays 4.50."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __str__(self) -> str:
        return self.spelling


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} stands twice in one object")
    return content


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_float=_Number)


class JSONReader:
    """Reads text, or a stream of `size` bytes of which it holds little more than one value."""

    def __init__(self, content: str | TextIO, place: str, size: int = 0) -> None:
        self._text, self._stream = (content, io.StringIO()) if isinstance(content, str) else ("", content)
        self._place, self._size, self._ended, self._at = place, size, isinstance(content, str), 0
        self._line, self._margin = 1, 0

    def values(self) -> Iterator[tuple[int, Any]]:
        """One value for a document, and many for JSON Lines."""
        while self._peek():
            yield self._line, self._value()

    def records(self) -> Iterator[tuple[int, Any]]:
        """The items of a file that is one array, and otherwise its values."""
        return self._items() if self._peek() == "[" and not self._first_of_several() else self.values()

    def _first_of_several(self) -> bool:
        self._read(_LOOKAHEAD)
        try:
            return bool(self._text[_DECODER.raw_decode(self._text, self._at)[1] :].strip())
        except (ValueError, RecursionError):
            return False

    def _items(self) -> Iterator[tuple[int, Any]]:
        opened = self._line
        self._move(self._at + 1)
        more = self._peek() != "]"
        while more:
            self._peek()
            yield self._line, self._value()
            if self._peek() not in (",", "]"):
                raise self._invalid("Expecting ',' delimiter", self._at, opened)
            if more := self._peek() == ",":
                self._move(self._at + 1)
        self._move(self._at + 1)
        if self._peek():
            raise FewturnError(f"{self._place}, line {self._line} goes on after the array. Put all dialogues in one.")

    def _value(self) -> Any:
        here = f"{self._place}, line {self._line}"
        try:
            value, end = self._decoded(here)
            if _SURROGATE.search(self._text, self._at, end):
                json.dumps(value, ensure_ascii=False).encode()
        except (FewturnError, UnicodeDecodeError):
            raise
        except json.JSONDecodeError as error:
            raise self._invalid(error.msg.removesuffix(" at"), error.pos, self._line) from None
        except RecursionError:
            raise too_deep(here) from None
        except UnicodeEncodeError:
            raise FewturnError(f"{here} holds half of a character (a lone \\ud800-\\udfff). Remove it.") from None
        except ValueError as error:
            raise FewturnError(f"{here}: {error}. Mend the JSON that starts there.") from None
        if self._text.count("{", self._at, end) + self._text.count("[", self._at, end) > MAX_DEPTH:
            _check_depth(value, here)
        self._move(end)
        return value

    def _decoded(self, here: str) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if self._ended or end < len(self._text) - _TOKEN:
                    return value, end
            except json.JSONDecodeError as error:
                if self._ended or (error.pos < len(self._text) - _TOKEN and "Unterminated" not in error.msg):
                    raise
            held = len(self._text) - self._at
            if held < files.MAX_RECORD:
                self._read(min(max(_CHUNK, 7 * held), files.MAX_RECORD))
            elif self._size <= files.MAX_DOCUMENT:
                self._read(-1)
            else:
                raise FewturnError(
                    f"{here} starts one JSON value in a file that is over the limit of "
                    f"{files.MAX_DOCUMENT // files.MIB:,} MiB for that. Write one dialogue a line."
                )

    def _read(self, count: int) -> None:
        more = self._stream.read(count)
        self._margin = self._column(self._at) - 1
        self._text, self._at, self._ended = self._text[self._at :] + more, 0, count < 0 or len(more) < count

    def _peek(self) -> str:
        """Go to the next character that is not white space, and return it."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or self._ended:
                return self._text[self._at : self._at + 1]
            self._read(_CHUNK)

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _column(self, at: int) -> int:
        start = self._text.rfind("\n", 0, at)
        return at - start + (self._margin if start < 0 else 0)

    def _invalid(self, reason: str, at: int, opened: int) -> FewturnError:
        line = self._line + self._text.count("\n", self._at, at)
        # A cut-off line is noticed only on a later one.
        remedy = "Mend it" if line == opened else f"Mend it, or close the brackets opened on line {opened}"
        return FewturnError(
            f"{self._place}, line {line}, column {self._column(at)} is not valid JSON: {reason}. {remedy}."
        )


def _check_depth(value: Any, place: str) -> None:
    level = [[value]]
    for _ in range(MAX_DEPTH + 1):
        children = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        if not (level := [child for group in children for child in group if type(child) in (dict, list)]):
            return
    raise too_deep(place)
