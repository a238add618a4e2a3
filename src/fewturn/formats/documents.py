"""JSON, YAML, XML and zip, read whole within stated limits. `place` names the input in errors."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from fewturn.errors import FewturnError
from fewturn.formats.files import MAX_BYTES, MAX_DOCUMENT, MIB, damaged, decode, read_bytes, too_large, unpacked_limit
from fewturn.formats.json_stream import MAX_DEPTH, JSONReader, too_deep

MAX_MARKUP_BYTES = 8 * MIB
"""Of YAML and XML, which people write by hand."""
MAX_YAML_NODES = 200_000
"""With aliases expanded, and a long text counting once more for every 100 characters."""
MAX_MEMBERS = 50_000


def parse_json(data: bytes, place: str) -> Any:
    if len(data) > MAX_DOCUMENT:
        raise too_large(place, MAX_DOCUMENT)
    values = list(JSONReader(decode(data, place), place).values())
    if len(values) != 1:
        raise FewturnError(f"{place} holds {len(values)} JSON documents. It must hold exactly one.")
    return values[0][1]


def read_json(path: str | Path) -> Any:
    return parse_json(read_bytes(path, MAX_DOCUMENT), str(path))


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
            raise too_deep(here)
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
            raise too_deep(self.place)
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
            raise too_large(f"{place}, unpacked,", unpacked_limit(len(data)))
        self.names = [m.filename for m in members if not m.is_dir() and "__MACOSX/" not in m.filename]

    def find(self, name: str) -> str | None:
        """The least nested member whose path ends in `name`, in any letter case."""
        found = (member for member in self.names if f"/{member}".lower().endswith(f"/{name}".lower()))
        return min(found, key=lambda member: member.count("/"), default=None)

    def read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        if member.file_size > MAX_BYTES:
            raise too_large(f"{self.place}: {name}", MAX_BYTES)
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


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def blob_sha1(path: Path) -> str:
    """The checksum that git gives a file."""
    with path.open("rb") as file:
        header = b"blob %d\0" % path.stat().st_size
        return hashlib.file_digest(file, lambda: hashlib.sha1(header, usedforsecurity=False)).hexdigest()
