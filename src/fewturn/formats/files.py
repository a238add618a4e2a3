"""A file's bytes and text: gzip, encodings and the limits on size. `place` names the input in errors."""

import codecs
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from fewturn.errors import FewturnError

MIB = 2**20
MAX_BYTES = 1024 * MIB
"""Of a file or archive member whose rows are all held in memory, packed or unpacked."""
MAX_DOCUMENT = 512 * MIB
"""Of a file that is one JSON object, which cannot be read in pieces."""
MAX_RECORD = 32 * MIB
"""Of one dialogue or line in a file that is read in pieces."""
MAX_EXPANSION = 250
"""How many times its size packed data may unpack to, once that is more than `FREE_EXPANSION`."""
FREE_EXPANSION = 64 * MIB

UTF_8 = "utf-8-sig"
_ENCODINGS = {"utf_8": UTF_8, "utf_16": "utf-16", "cp1252": "windows-1252"}
"""What Excel and Windows save text as, the preferred first."""
_MAX_CHAOS = 0.6
"""Above this, Windows-1252 is another alphabet misread."""
_UTF_8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_BLOCK = 2**16


def unpacked_limit(packed: int) -> int:
    return max(FREE_EXPANSION, MAX_EXPANSION * packed)


def damaged(place: str, kind: str, error: Exception) -> FewturnError:
    return FewturnError(f"{place} is a damaged {kind} file ({error}). Save or download it again.")


def too_large(place: str, limit: int) -> FewturnError:
    return FewturnError(f"{place} is over the size limit of {limit // MIB:,} MiB. Split it into smaller plain files.")


def is_gzip(path: Path) -> bool:
    if not path.is_file():
        raise FewturnError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Give the name of a file.")
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file, unpacked as it is read if it is gzip."""
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(str(path), "gzip", error) from None


def unpacked_size(path: Path) -> int:
    if not is_gzip(path):
        return path.stat().st_size
    limit = unpacked_limit(path.stat().st_size)
    with open_bytes(path) as file:
        if (size := int(file.seek(limit + 1))) > limit:
            raise too_large(f"{path}, unpacked,", limit)
    return size


def read_bytes(path: str | Path, limit: int = MAX_BYTES) -> bytes:
    """The content of a file, unpacked if it is gzip."""
    if unpacked_size(Path(path)) > limit:
        raise too_large(str(path), limit)
    with open_bytes(Path(path)) as file:
        return bytes(file.read())


def encoding_of(file: Any) -> str:
    """UTF-8, UTF-16 or Windows-1252, going by the first stretch of the bytes that is not ASCII."""
    sample = bytearray(next((block for block in iter(lambda: file.read(_BLOCK), b"") if not block.isascii()), b""))
    if not sample:
        return UTF_8
    while sample[-1] > 0x7F and (more := file.read(2)):  # so that no character is cut in half
        sample += more
    from charset_normalizer import from_bytes

    found = from_bytes(bytes(sample), cp_isolation=list(_ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    garbled = _UTF_8_LETTER.search(sample)
    fits = {m.encoding for m in found if m.encoding != "cp1252" or (m.chaos < _MAX_CHAOS and not garbled)}
    return next((codec for name, codec in _ENCODINGS.items() if name in fits), UTF_8)


def decode(data: bytes, place: str) -> str:
    encoding = encoding_of(io.BytesIO(data))
    try:
        return codecs.decode(data, encoding)
    except UnicodeDecodeError:
        raise _undecodable(data.decode(encoding, "replace").split("\n"), place) from None


@contextmanager
def open_text(path: Path, encoding: str, place: str) -> Iterator[TextIO]:
    """The file's text, with every kind of line end read as a line feed."""
    try:
        with open_bytes(path) as file:
            yield io.TextIOWrapper(file, encoding)
    except UnicodeDecodeError:
        with open_bytes(path) as file:
            raise _undecodable(io.TextIOWrapper(file, encoding, "replace"), place) from None


def _undecodable(lines: Iterable[str], place: str) -> FewturnError:
    line = next((number for number, text in enumerate(lines, 1) if "\ufffd" in text), 1)
    return FewturnError(
        f"{place}, line {line} is not UTF-8 text, nor is the whole file UTF-16 or Windows-1252. Save it as UTF-8."
    )
