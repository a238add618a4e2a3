"""Chunks: a few utterances with placeholders, in the notation that docs/packs.md describes."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from fewturn.augmentation.kinds import words_in
from fewturn.augmentation.lexicon import FUNCTION_WORDS
from fewturn.dialogues.align import Speaker
from fewturn.dialogues.normalize import is_implicit, normalize, split_items
from fewturn.dialogues.spellings import times_in
from fewturn.errors import FewturnError, unknown

MAX_WORDINGS = 5_000
"""Of one line or value, with its alternatives written out."""
MAX_SHAPES = 500
"""Of one chunk: combinations of alternatives that differ in their placeholders."""

_SPEAKERS: dict[str, Speaker] = {"u": "user", "user": "user", "s": "system", "system": "system"}
_SILENT = ("put", "copy", "accept", "decline", "needs", "unless")
_PLACEHOLDER = re.compile(r"(\[[^\[\]]*\])")
_MARK = re.compile(
    r"\s*(?:(?P<op>new|same|old|any|offer|accept|needs|unless|other|code)(?P<tag>\d*)\s*:)?"
    r"(?P<name>[^=~]+)(?:~(?P<like>.+)|=(?P<value>.*))?",
    re.IGNORECASE,
)
# An escaped character waits in the surrogate range, which no text can hold, until the notation has been read.
_SPECIAL = "\\[]{}|~=@:"
_RESTORE = {0xD800 + ord(character): character for character in _SPECIAL} | {0xD800 + ord("n"): "\n"}


class Mark(NamedTuple):
    """A placeholder. `detail` is the fixed value of `put`, the slot that `copy` reads, or the tag of `other`."""

    op: str
    slot: str
    detail: str = ""
    like: str = ""
    """A mention whose spelling to follow, such as "two" or "5 pm"."""
    changes: bool = False
    """Whether the slot must have a value already."""


Wording = tuple[str | Mark, ...]
Line = tuple[Wording, ...]


class Effect(NamedTuple):
    """What a chunk asks of the dialogue so far and leaves behind, as bits of `Flags`."""

    needs: int
    forbids: int
    on: int
    off: int

    def allows(self, flags: int) -> bool:
        return flags & self.needs == self.needs and not flags & self.forbids

    def after(self, flags: int) -> int:
        return flags & ~self.off | self.on


@dataclass(frozen=True, slots=True)
class Chunk:
    """Turns as (system, user). Every wording of a line has the same effect."""

    turns: tuple[tuple[Line, Line], ...]
    effect: Effect
    share: float
    """Of the wordings of the text that it came from."""
    fixed: frozenset[str]
    """The values that it sets, and the words and times of its lines that have one wording. Drawn values avoid them."""


class Flags:
    """Three bits a slot: it has a value; that value can be said in words; another value is on offer."""

    def __init__(self, slots: Iterable[str]) -> None:
        self.has = {slot: 1 << 3 * place for place, slot in enumerate(slots)}

    def of(self, slots: Iterable[str]) -> int:
        return sum({self.has[slot] for slot in slots})

    def effect(self, marks: Iterable[Mark]) -> Effect | None:
        """None when the marks contradict each other."""
        needs = forbids = on = off = 0
        for mark in marks:
            if mark.op in ("fill", "code", "other", "old", "any"):
                continue
            has = self.has[mark.slot]
            said, offered = has << 1, has << 2
            want, refuse = (has, 0) if mark.changes else (0, has)
            if mark.op == "same" or (mark.op == "set" and not mark.changes and on & has):
                want, refuse, gain, loss = has | said, 0, 0, 0
            elif mark.op == "decline":
                want, refuse, gain, loss = 0, 0, 0, has | said | offered
            elif mark.op == "offer":
                want, refuse, gain, loss = 0, 0, offered, 0
            elif mark.op in ("needs", "unless"):
                gain = loss = 0
            elif mark.op == "put" and is_implicit(mark.detail):
                gain, loss = (has, said | offered) if mark.detail else (0, has | said | offered)
            elif mark.op == "accept":
                want, refuse, gain, loss = offered, 0, has | said, offered
            else:
                want |= self.has[mark.detail] << 1 if mark.op == "copy" else 0
                gain, loss = has | said, offered
            if want & off or refuse & on:
                return None
            needs, forbids = needs | want & ~on, forbids | refuse & ~off
            on, off = on & ~loss | gain, off & ~gain | loss
        return None if needs & forbids else Effect(needs, forbids, on, off)


def escape(text: str, special: str = "\\[]{}|") -> str:
    """`text` as the notation writes it, on one line."""
    return re.sub(r"\r\n?|\n", r"\\n", re.sub(f"[{re.escape(special)}]", r"\\\g<0>", text))


def placeholder(op: str, name: str, *, like: str = "", value: str | None = None, copy: str = "") -> str:
    tail = f"~{escape(like)}" if like else f"=@{escape(copy, _SPECIAL)}" if copy else ""
    if value is not None:
        tail = "=" + escape(value, "\\[]{}|@")
    return f"[{op}{':' * bool(op)}{escape(name, _SPECIAL)}{tail}]"


def expand(text: str, place: str) -> list[str]:
    """Each choice among the `{this|that}` alternatives of a value."""
    return [wording.translate(_RESTORE).strip() for wording in _wordings(text, place)]


def count_wordings(text: str) -> int:
    return math.prod(map(len, _alternatives(text)))


def _alternatives(text: str) -> list[list[str]]:
    hidden = re.sub(rf"\\([{re.escape(_SPECIAL)}n])", lambda match: chr(0xD800 + ord(match[1])), text)
    return [part.split("|") if place % 2 else [part] for place, part in enumerate(re.split(r"\{([^{}]*)\}", hidden))]


def _wordings(text: str, place: str) -> list[str]:
    parts = _alternatives(text)
    if any("{" in choice or "}" in choice for choices in parts for choice in choices):
        raise FewturnError(f"{place} has an unpaired or nested brace. Write {{this|that}}, or \\{{ for a plain one.")
    if math.prod(map(len, parts)) > MAX_WORDINGS:
        raise FewturnError(f"{place} has more than the limit of {MAX_WORDINGS:,} wordings. Split it in two.")
    return ["".join(choice) for choice in product(*parts)]


class Notation:
    """Reads chunks whose placeholders use the keys of `slots` (to their full names) and `fillers`."""

    def __init__(self, slots: Mapping[str, str], fillers: Collection[str] = ()) -> None:
        self.flags = Flags(slots.values())
        self._slots = {name.casefold(): slot for name, slot in slots.items()} | dict(slots)
        self._fillers = {name.casefold(): name for name in fillers}

    def read(self, text: str, place: str) -> list[Chunk]:
        """One chunk for each combination of alternatives that differs in its placeholders."""
        lines = utterances(text, place)
        kinds = [self._kinds(line, speaker, place) for speaker, line in lines]
        if math.prod(map(len, kinds)) > MAX_SHAPES:
            raise FewturnError(f"{place} mixes placeholders in over the limit of {MAX_SHAPES} ways. Split it in two.")
        totals = math.prod(sum(map(len, kind.values())) for kind in kinds)
        chunks = []
        for choice in product(*(kind.items() for kind in kinds)):
            if effect := self.flags.effect(mark for marks, _ in choice for mark in marks):
                said: list[Line] = [((),)] * (lines[0][0] == "user") + [tuple(wordings) for _, wordings in choice]
                turns = tuple(zip(said[::2], [*said[1::2], ((),)], strict=False))
                share = math.prod(len(wordings) for _, wordings in choice) / totals
                chunks.append(Chunk(turns, effect, share, frozenset(_fixed(said))))
        return chunks

    def _kinds(self, line: str, speaker: Speaker, place: str) -> dict[tuple[Mark, ...], list[Wording]]:
        kinds: dict[tuple[Mark, ...], list[Wording]] = defaultdict(list)
        parts: dict[str, str | Mark] = {}
        for text in _wordings(line, place):
            pieces = list(filter(None, _PLACEHOLDER.split(text.strip())))
            parts |= {piece: self._part(piece, place) for piece in pieces if piece not in parts}
            wording = tuple(map(parts.__getitem__, pieces))
            if speaker == "user" and all(is_silent(part) for part in wording):
                raise FewturnError(f"{place} lets the user say nothing. Give every U: line some text.")
            kinds[tuple(part for part in wording if isinstance(part, Mark) and part.op != "fill")].append(wording)
        return kinds

    def _part(self, piece: str, place: str) -> str | Mark:
        if _PLACEHOLDER.fullmatch(piece):
            return self._mark(piece[1:-1], place)
        if "[" in piece or "]" in piece:
            raise FewturnError(f"{place} has an unpaired bracket. Write [slot], or \\[ for a plain one.")
        return piece.translate(_RESTORE)

    def _mark(self, text: str, place: str) -> Mark:
        match = _MARK.fullmatch(text)
        op = match and (match["op"] or "").lower()
        if not match or (match["value"] is not None and op not in ("", "new")):
            raise FewturnError(f"{place}: [{text.translate(_RESTORE)}] is no placeholder. See docs/packs.md.")
        name = match["name"].strip().translate(_RESTORE)
        if op == "code":
            return Mark("code", "", name)
        if not op and match["value"] is None and name.casefold() in self._fillers:
            return Mark("fill", self._fillers[name.casefold()])
        slot, like = self._slot(name, place), (match["like"] or "").strip().translate(_RESTORE)
        if match["value"] is None:
            kind = op if op and op != "new" else "set"
            return Mark(kind, slot, match["tag"] or "", like, changes=op in ("new", "needs"))
        value = match["value"].strip()
        if value == "?":
            return Mark("decline", slot)
        if value.startswith("@"):
            return Mark("copy", slot, self._slot(value[1:].translate(_RESTORE), place), changes=op == "new")
        return Mark("put", slot, value.translate(_RESTORE), changes=op == "new" or not value)

    def _slot(self, name: str, place: str) -> str:
        if slot := self._slots.get(name) or self._slots.get(name.casefold()):
            return slot
        raise FewturnError(f"{place}: {unknown('slot', name, {*self._slots, *self._fillers})}")


def _fixed(lines: Iterable[Line]) -> Iterator[str]:
    for line in lines:
        for part in line[0]:
            if isinstance(part, Mark):
                yield from map(normalize, split_items(part.detail)) if part.op == "put" else ()
            elif len(line) == 1:
                yield from (normalize(word) for word in words_in(part) if word not in FUNCTION_WORDS)
                yield from (clock for time in times_in(part) for clock in time.readings)


def is_silent(part: str | Mark) -> bool:
    return part.isspace() if isinstance(part, str) else part.op in _SILENT


def utterances(text: str, place: str) -> Sequence[tuple[Speaker, str]]:
    """The lines of a chunk, with runs by one speaker joined."""
    lines: list[tuple[Speaker, str]] = []
    for line in filter(str.strip, text.split("\n")):
        mark, colon, said = line.partition(":")
        speaker = _SPEAKERS.get(mark.strip().lower())
        if not (speaker and colon):
            raise FewturnError(f"{place}: the line {line.strip()[:40]!r} has no speaker. Start it with U: or S:.")
        if lines and lines[-1][0] == speaker:
            said = f"{lines.pop()[1]} {said.strip()}"
        lines.append((speaker, said.strip()))
    if not lines:
        raise FewturnError(f"{place} is empty. Write utterances that start with U: or S:.")
    return lines
