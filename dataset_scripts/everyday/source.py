"""The parser of the source format, which docs/everyday.md describes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError

from ..multiwoz import SCHEMA_FILE

FOLDER = Path(__file__).parent
SPLITS = ("train", "validation", "test")
TOWN, DENSE = "town", "dense"
"""The folder of MultiWOZ's domains, which is a data set of its own. Its files take their schemas from MultiWOZ."""

Fault = tuple[int, str]
"""A line's number, and what is wrong there."""

_LINE = re.compile(r"([US]) +([^{}]*?) *(?:\{([^{}]*)\})?((?: *(?<![^ }])#[a-z]+)*) *")
_MARK = re.compile(r"\[([^\[\]|]+)\|(~?)([\w.]+)(?:=([^\[\]|]+))?\]")
_BRACE = re.compile(r"([\w.]+)(-?)=(.+)")


@dataclass(frozen=True)
class MarkedSpan:
    """`words` lie at `start:end` of their line's text. `value` is what follows `=`, if anything does."""

    slot: str
    start: int
    end: int
    words: str
    value: str | None
    sets: bool


@dataclass(frozen=True)
class Brace:
    """A change that its line does not quote. `value` is as written, so it may be `*`, `-` or `?`."""

    slot: str
    value: str
    removes: bool


@dataclass(frozen=True)
class MarkedLine:
    number: int
    by_user: bool
    text: str
    marks: tuple[MarkedSpan, ...]
    braces: tuple[Brace, ...]
    kinds: tuple[str, ...]


@dataclass
class MarkedDialogue:
    number: int
    """The line of its `==`."""
    domains: tuple[str, ...]
    shot: bool
    lines: list[MarkedLine] = field(default_factory=list)
    unread: list[Fault] = field(default_factory=list)
    """The lines that could not be parsed."""


@dataclass
class DomainFile:
    """One domain's file. `unread` says why its schema could not be parsed."""

    path: Path
    schema: Schema = field(default_factory=Schema)
    dialogues: list[MarkedDialogue] = field(default_factory=list)
    unread: list[Fault] = field(default_factory=list)


def source_files(split: str) -> list[Path]:
    return sorted((FOLDER / split).glob("*.txt"))


def read_source(path: Path) -> DomainFile:
    source = DomainFile(path)
    lines = path.read_text(encoding="utf-8").split("\n")
    first = next((at for at, line in enumerate(lines) if line.startswith("==")), len(lines))
    try:
        header = "\n".join(lines[:first]) if first else SCHEMA_FILE.read_text(encoding="utf-8")
        schema = Schema.from_dict(yaml.load(header, yaml.CBaseLoader))
        source.schema = schema if first else schema.restricted([path.stem])
    except (yaml.YAMLError, FewturnError) as error:
        source.unread.append((1, " ".join(str(error).split())))
    for number, line in enumerate(lines[first:], first + 1):
        try:
            if line.startswith("=="):
                flags = line[2:].split()
                others = [flag[1:] for flag in flags if flag.startswith("+")]
                source.dialogues.append(MarkedDialogue(number, (path.stem, *others), "shot" in flags))
                if len(others) + ("shot" in flags) != len(flags):
                    raise ValueError("only `shot` and `+domain` may follow ==")
            elif line.strip():
                source.dialogues[-1].lines.append(_line(number, line, path.stem))
        except ValueError as error:
            source.dialogues[-1].unread.append((number, str(error)))
    return source


def _line(number: int, line: str, domain: str) -> MarkedLine:
    parts = _LINE.fullmatch(line)
    if not parts:
        raise ValueError("expected `U text {changes} #kinds` or `S text`, with one pair of braces, after the text")
    speaker, marked, changes, kinds = parts.groups("")
    marked = marked.replace("\\n", "\n")
    text, marks, done = "", [], 0
    for found in _MARK.finditer(marked):
        words, idle, name, value = found.groups()
        text += marked[done : found.start()]
        sets = speaker == "U" and not idle
        marks.append(MarkedSpan(_slot(name, domain), len(text), len(text) + len(words), words, value, sets))
        text += words
        done = found.end()
    text += marked[done:]
    if "[" in text or "]" in text:
        raise ValueError("a bracket that is no mark: write [words|slot], [words|~slot] or [words|slot=value]")
    tags = tuple(re.findall(r"\w+", kinds))
    return MarkedLine(number, speaker == "U", text, tuple(marks), tuple(read_braces(changes, domain)), tags)


def read_braces(changes: str, domain: str) -> Iterator[Brace]:
    for change in filter(None, map(str.strip, changes.split(";"))):
        if not (found := _BRACE.fullmatch(change)):
            raise ValueError(f"{{{change}}} is not slot=value or slot-=words")
        yield Brace(_slot(found[1], domain), found[3].strip(), bool(found[2]))


def _slot(name: str, domain: str) -> str:
    return name.replace(".", "-", 1) if "." in name else f"{domain}-{name}"
