"""Reading the four-file folders of the original Velocidapter program, less their mistakes."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from fewturn.augmentation.chunks import escape, placeholder
from fewturn.dialogues.normalize import is_day, is_implicit, is_number, is_time
from fewturn.errors import FewturnError
from fewturn.formats.documents import read_json, read_xml

from .pack import KINDS, Pack, parse_pack
from .slots import squashed

CHUNKS, QUESTIONS, VALUES, RULES = "modularTemplates.xml", "questions.xml", "slots.json", "rules.json"
_KINDS = dict(zip(("greeting", "request_respond", "end"), KINDS, strict=True))
_MARKER = re.compile(r"\b(USER|SYSTEM)TURN\b")
_TYPED = 0.8
"""A slot with this share of times, numbers or days has that type, and its other values are mistakes."""


def is_folder(path: Path) -> bool:
    return path.is_dir() and any(file.name.lower() in (CHUNKS.lower(), QUESTIONS) for file in path.iterdir())


def import_folder(folder: Path) -> tuple[Pack, list[str]]:
    """The pack, named after its folder, and a line for each mistake that was mended or left out."""
    return _Importer(folder).run()


class _Importer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = {path.name.lower(): path for path in folder.iterdir()}
        self.mistakes: list[str] = []
        self.values = self._lists(VALUES)
        self.suffixes = {squashed(suffix): suffix for suffix in self.values}
        self.ids: dict[str, tuple[str, bool]] = {}
        """From a placeholder's id to its slot, and whether it is a distractor."""
        self.real: dict[str, None] = {}

    def _file(self, name: str) -> Path:
        if name.lower() not in self.files:
            raise FewturnError(
                f"{self.folder} has no {name}. A Velocidapter folder holds {CHUNKS}, {QUESTIONS} and {VALUES}, "
                f"and may hold {RULES}."
            )
        return self.files[name.lower()]

    def _lists(self, name: str) -> dict[str, list[str]]:
        content = read_json(self._file(name))
        if not isinstance(content, dict) or not all(
            isinstance(items, list) and all(isinstance(item, str | int | float) for item in items)
            for items in content.values()
        ):
            raise FewturnError(
                f'{self._file(name)} must map each name to a list of texts, as in {{"day": ["monday"]}}.'
            )
        return {key: [str(item).strip() for item in items] for key, items in content.items()}

    def run(self) -> tuple[Pack, list[str]]:
        chunks = list(self._chunks())
        content: dict[str, Any] = {kind: [] for kind in KINDS}
        for _, place, element in chunks:
            self._declare(element, place)
        for kind, place, element in chunks:
            if text := self._text(element, kind, place):
                content[kind].append(text)
        if not (content["openings"] and self.real):
            reason = f" {self.mistakes[0]}" if self.mistakes else ""
            raise FewturnError(f"{self._file(CHUNKS)} has no usable greeting, or no slot. Add one.{reason}")
        questions = self._questions()
        content["slots"] = {name: self._slot(name, questions) for name in self.real}
        unasked = {name for name, _ in self.ids.values() if name not in self.real}
        content["fillers"] = {name: list(map(escape, filter(None, self.values[name]))) for name in sorted(unasked)}
        content["rules"] = self._rules() if RULES in self.files else {}
        # The original program adds every middle chunk that fits.
        content["length"] = (len(self.real) // 2 + 1, len(self.real) + 2)
        content["domain"] = self.folder.resolve().name.lower().replace("-", "_")
        return parse_pack(content, str(self.folder)), list(dict.fromkeys(self.mistakes))

    def _chunks(self) -> Iterator[tuple[str, str, Element]]:
        counts: Counter[str] = Counter()
        for template in read_xml(self._file(CHUNKS)).iter("template"):
            kind = template.get("type", "").strip().lower()
            if kind not in _KINDS:
                self.mistakes.append(f"{CHUNKS}: the type {kind!r} is none of {', '.join(_KINDS)}; left out.")
                continue
            for element in template.iter("turn"):
                counts[kind] += 1
                yield _KINDS[kind], f"{CHUNKS}, {kind} {counts[kind]}", element

    def _declared(self, chunk: Element) -> Iterator[tuple[str, str | None, bool]]:
        for slot in chunk.iter("slot"):
            suffix = self.suffixes.get(squashed(slot.findtext("suffix", "")))
            usable = suffix is not None and not all(map(is_implicit, self.values[suffix]))
            yield slot.get("id", ""), suffix if usable else None, bool(slot.findtext("prefix", "").strip())

    def _declare(self, chunk: Element, place: str) -> None:
        for name, suffix, distractor in self._declared(chunk):
            if suffix is None:
                continue
            if self.ids.setdefault(name, (suffix, distractor)) != (suffix, distractor):
                self.mistakes.append(f"{place}: {name} means another slot elsewhere; each chunk keeps its own meaning.")
            if not distractor:
                self.real[suffix] = None

    def _text(self, chunk: Element, kind: str, place: str) -> str | None:
        marks: dict[str, str] = {}
        seen: Counter[tuple[str, bool]] = Counter()
        for name, suffix, distractor in self._declared(chunk):
            if suffix is None:
                continue
            seen[suffix, distractor] += 1
            count = seen[suffix, distractor]
            op = f"other{count if count > 1 else ''}" if distractor else "new" if count > 1 else ""
            marks[name] = placeholder(op if suffix in self.real else "", suffix)
        lines: list[str] = []
        for number, utterance in enumerate(chunk.iter("utt"), 1):
            pieces = re.split(r"\[([^\[\]]*)\]", " ".join(_MARKER.sub(" ", utterance.text or "").split()))
            if unknown := [name for name in pieces[1::2] if name not in marks]:
                self.mistakes.append(f"{place}: [{unknown[0]}] has no declared slot with values; chunk left out.")
                return None
            speaker = self._speaker(utterance, f"{place}, utterance {number}")
            if lines and lines[-1][0] == speaker:
                self.mistakes.append(f"{place}: utterance {number} has the same speaker as the one before; left out.")
                return None
            lines.append(f"{speaker}: " + "".join(marks[p] if i % 2 else escape(p) for i, p in enumerate(pieces)))
        order = "".join(line[0] for line in lines)
        if "U: " in lines or not re.fullmatch({"openings": ".*U", "middles": "S.*U", "closings": "S.*"}[kind], order):
            self.mistakes.append(f"{place} is empty, or starts or ends with the wrong speaker; left out.")
            return None
        return "\n".join(lines) + "\n"

    def _speaker(self, utterance: Element, place: str) -> str:
        """The marker in the text decides, since that is what reached the original program's output."""
        stated = "U" if utterance.get("speaker", "").strip().lower() == "user" else "S"
        marker = _MARKER.search(utterance.text or "")
        if marker and marker[0][0] != stated:
            self.mistakes.append(f"{place}: the speaker attribute disagrees with {marker[0]}; the marker is used.")
        return marker[0][0] if marker else stated

    def _questions(self) -> dict[str, list[str]]:
        questions: dict[str, list[str]] = {}
        for question in read_xml(self._file(QUESTIONS)).iter("question"):
            written = question.findtext("slot/suffix", "").strip()
            suffix = self.suffixes.get(squashed(written))
            if suffix is None or question.findtext("slot/prefix", "").strip():
                self.mistakes.append(f"{QUESTIONS}: {written!r} is a distractor or not in {VALUES}; left out.")
                continue
            if suffix != written:
                self.mistakes.append(f"{QUESTIONS} spells {suffix} as {written}; taken as one slot.")
            phrases = (" ".join((phrase.text or "").split()) for phrase in question.iter("qPhrase"))
            questions.setdefault(suffix, []).extend(filter(None, phrases))
        return questions

    def _slot(self, name: str, questions: dict[str, list[str]]) -> dict[str, Any]:
        if not questions.get(name):
            self.mistakes.append(f"{QUESTIONS} has no question for {name}; one is made from its name.")
        kind, values = None, [value for value in self.values[name] if not is_implicit(value) and "|" not in value]
        for candidate, fits in (("time", is_time), ("number", is_number), ("day", is_day)):
            if values and sum(map(fits, values)) >= _TYPED * len(values):
                kind, values = candidate, list(filter(fits, values))
        if dropped := sorted(set(self.values[name]) - set(values)):
            self.mistakes.append(f"{VALUES}: {len(dropped)} of {name} are no values, such as {dropped[0]!r}; left out.")
        return {"type": kind, "questions": questions.get(name), "values": list(map(escape, values))}

    def _rules(self) -> dict[str, Any]:
        """An entry means that its key may not come after the listed ids. Mirrored entries exclude each other."""
        rules = self._lists(RULES)
        if strangers := sorted({name for key, names in rules.items() for name in (key, *names)} - set(self.ids)):
            self.mistakes.append(f"{RULES} names {', '.join(strangers)}, which no chunk declares; left out.")
        slots = {name: suffix for name, (suffix, distractor) in self.ids.items() if not distractor}
        pairs = {(slots[a], slots[b]): None for a in rules for b in rules[a] if a in slots and b in slots}
        not_after: dict[str, list[str]] = {}
        for a, b in pairs:
            if (b, a) not in pairs:
                not_after.setdefault(a, []).append(b)
        return {"exclusive": [(a, b) for a, b in pairs if a < b and (b, a) in pairs], "not_after": not_after}
