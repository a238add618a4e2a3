"""JSON, YAML, XML, gzip and zip, read within stated limits. `place` names the input in errors."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from fewturn.errors import FewturnError

MIB = 2**20
MAX_BYTES = 1024 * MIB
"""Of one file or archive member, packed or unpacked."""
MAX_MARKUP_BYTES = 8 * MIB
"""Of YAML and XML, which people write by hand."""
MAX_DEPTH = 100
MAX_YAML_NODES = 200_000
"""With aliases expanded, and a long text counting once more for every 100 characters."""
MAX_MEMBERS = 50_000
MAX_EXPANSION = 250
"""How many times its size packed data may unpack to, once that is more than `FREE_EXPANSION`."""
FREE_EXPANSION = 64 * MIB

_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\ud800-\udfff]")


def read_bytes(path: str | Path, limit: int = MAX_BYTES) -> bytes:
    """The content of a file, unpacked if it is gzip."""
    path = Path(path)
    if not path.is_file():
        raise FewturnError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Give the name of a file.")
    if path.stat().st_size > limit:
        raise _too_large(str(path), limit)
    data = path.read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    limit = min(limit, unpacked_limit(len(data)))
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(str(path), "gzip", error) from None
    if len(data) > limit:
        raise _too_large(f"{path}, unpacked,", limit)
    return data


def unpacked_limit(packed: int) -> int:
    return max(FREE_EXPANSION, MAX_EXPANSION * packed)


def damaged(place: str, kind: str, error: Exception) -> FewturnError:
    return FewturnError(f"{place} is a damaged {kind} file ({error}). Save or download it again.")


def _too_large(place: str, limit: int) -> FewturnError:
    return FewturnError(f"{place} is over the size limit of {limit // MIB:,} MiB. Split it into smaller plain files.")


def _too_deep(place: str) -> FewturnError:
    return FewturnError(f"{place} is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.")


def decode(data: bytes, place: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FewturnError(f"{place}, line {line} is not UTF-8 text. Save the file with the UTF-8 encoding.") from None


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


def json_values(text: str, place: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in `text` with the line it starts on: one for a document, many for JSON Lines."""
    line, counted, start = 1, 0, _skip(text, 0)
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        here = f"{place}, line {line}"
        try:
            value, end = _DECODER.raw_decode(text, start)
            if _SURROGATE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            at = f"{place}, line {error.lineno}, column {error.colno}"
            # A cut-off line is noticed only on a later one.
            remedy = "Mend it" if error.lineno == line else f"Mend it, or close the brackets opened on line {line}"
            raise FewturnError(f"{at} is not valid JSON: {error.msg.removesuffix(' at')}. {remedy}.") from None
        except RecursionError:
            raise _too_deep(here) from None
        except UnicodeEncodeError:
            raise FewturnError(f"{here} holds half of a character (a lone \\ud800-\\udfff). Remove it.") from None
        except ValueError as error:
            raise FewturnError(f"{here}: {error}. Mend the JSON that starts there.") from None
        _check_depth(value, here)
        yield line, value
        start = _skip(text, end)


def item_lines(text: str) -> Iterator[int]:
    """The line on which each item of a valid JSON array starts."""
    line, counted, start = 1, 0, _skip(text, _skip(text, 0) + 1)
    while start < len(text) and text[start] != "]":
        line, counted = line + text.count("\n", counted, start), start
        yield line
        start = _skip(text, _skip(text, json.JSONDecoder().raw_decode(text, start)[1]) + 1)


def _skip(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def _check_depth(value: Any, place: str) -> None:
    level = [[value]]
    for _ in range(MAX_DEPTH + 1):
        children = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        if not (level := [child for group in children for child in group if type(child) in (dict, list)]):
            return
    raise _too_deep(place)


def parse_json(data: bytes, place: str) -> Any:
    values = list(json_values(decode(data, place), place))
    if len(values) != 1:
        raise FewturnError(f"{place} holds {len(values)} JSON documents. It must hold exactly one.")
    return values[0][1]


def read_json(path: str | Path) -> Any:
    return parse_json(read_bytes(path), str(path))


class _TextLoader(yaml.SafeLoader):
    """Reads every scalar but null as text, and refuses repeated keys, deep nesting and runaway aliases."""

    def __init__(self, text: str, place: str) -> None:
        super().__init__(text)
        self.place, self.depth, self.nodes = place, 0, 0
        self.sizes: dict[int, int] = {}

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag: str = super().resolve(kind, value, implicit)
        return tag if tag.endswith((":null", ":merge", ":seq", ":map")) else self.DEFAULT_SCALAR_TAG

    def compose_node(self, parent: Any, index: Any) -> Any:
        here = f"{self.place}, line {self.peek_event().start_mark.line + 1}"
        alias, before = self.check_event(yaml.AliasEvent), self.nodes
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _too_deep(here)
        node = super().compose_node(parent, index)
        self.depth -= 1
        # An alias inside its own anchor has no size yet, and expands for ever.
        length = len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        self.nodes += self.sizes.get(id(node), MAX_YAML_NODES) if alias else 1 + length // 100
        if self.nodes > MAX_YAML_NODES:
            raise FewturnError(
                f"{here}: the YAML expands past the limit of {MAX_YAML_NODES:,} items. Use fewer aliases."
            )
        self.sizes.setdefault(id(node), self.nodes - before)
        if isinstance(node, yaml.MappingNode) and not alias:
            self._refuse_repeats([key for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        return node

    def _refuse_repeats(self, keys: list[yaml.ScalarNode]) -> None:
        first: dict[str, yaml.ScalarNode] = {}
        for key in keys:
            if first.setdefault(key.value, key) is not key:
                raise FewturnError(
                    f"{self.place}, line {key.start_mark.line + 1}: {key.value!r} stands twice. Keep one."
                )


def read_yaml(path: str | Path) -> Any:
    """Lists, dicts, None and strings: `yes`, `12:30` and `4` all stay text."""
    text = decode(read_bytes(path, MAX_MARKUP_BYTES), str(path))
    try:
        content = _TextLoader(text, str(path)).get_single_data()
        json.dumps(content, ensure_ascii=False).encode()
    except FewturnError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FewturnError(f"{path}{line} is not valid YAML: {error.problem}. Mend it, or quote the text.") from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        reason = str(error).partition("\n")[0]
        raise FewturnError(f"{path} is not plain YAML: {reason}. Keep to text, lists and mappings.") from None
    return content


class _TreeBuilder(ElementTree.TreeBuilder):
    def __init__(self, place: str) -> None:
        super().__init__()
        self.place, self.depth = place, 0

    def start(self, tag: Any, attrs: Any, /) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _too_deep(self.place)
        return super().start(tag, attrs)

    def end(self, tag: str, /) -> Any:
        self.depth -= 1
        return super().end(tag)


def refuse_entities(text: str, place: str) -> None:
    if "<!ENTITY" in text.replace("\0", ""):
        raise FewturnError(f"{place} declares XML entities, which fewturn does not expand. Write their text in place.")


def parse_xml(text: str, place: str) -> ElementTree.Element:
    refuse_entities(text, place)
    try:
        return ElementTree.fromstring(text, ElementTree.XMLParser(target=_TreeBuilder(place)))
    except ElementTree.ParseError as error:
        raise FewturnError(f"{place} is not valid XML: {error}. Mend that line.") from None


def read_xml(path: str | Path) -> ElementTree.Element:
    return parse_xml(decode(read_bytes(path, MAX_MARKUP_BYTES), str(path)), str(path))


class Archive:
    """A zip, read in memory. Nothing is extracted to disk, so the members' paths are only names."""

    def __init__(self, data: bytes, place: str) -> None:
        self.place = place
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise damaged(place, "zip", error) from None
        members = self._zip.infolist()
        if len(members) > MAX_MEMBERS:
            raise FewturnError(f"{place} is over the limit of {MAX_MEMBERS:,} members. Zip only the data files.")
        if sum(member.file_size for member in members) > unpacked_limit(len(data)):
            raise _too_large(f"{place}, unpacked,", unpacked_limit(len(data)))
        self.names = [m.filename for m in members if not m.is_dir() and "__MACOSX/" not in m.filename]

    def find(self, name: str) -> str | None:
        """The least nested member whose path ends in `name`, in any letter case."""
        found = (member for member in self.names if f"/{member}".lower().endswith(f"/{name}".lower()))
        return min(found, key=lambda member: member.count("/"), default=None)

    def read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        if member.file_size > MAX_BYTES:
            raise _too_large(f"{self.place}: {name}", MAX_BYTES)
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FewturnError(f"{self.place}: {name} is encrypted or not packed with deflate. Zip it again plainly.")
        try:
            with self._zip.open(member) as stream:
                return stream.read(member.file_size + 1)
        except (zipfile.BadZipFile, EOFError, ValueError, NotImplementedError, zlib.error) as error:
            raise damaged(self.place, "zip", error) from None

    def text(self, name: str) -> str:
        return decode(self.read(name), f"{self.place}: {name}")

    def json(self, name: str) -> Any:
        return parse_json(self.read(name), f"{self.place}: {name}")


def read_zip(path: str | Path) -> Archive:
    return Archive(read_bytes(path), str(path))
