"""The one source of new values: those declared, those seen in the dialogues, and invented ones."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from fewturn.augmentation.kinds import PRIVATE, kind_of, subject_of, words_in
from fewturn.augmentation.lexicon import FUNCTION_WORDS, PLACE_WORDS
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import Dialogue, name_of
from fewturn.dialogues.normalize import is_implicit, is_number, normalize, split_items
from fewturn.dialogues.schema import Schema
from fewturn.values import read_value

_FRAMES = {
    "a": "a an",
    "the": "the my our your his her their this that",
    "subject": "i we you he she it they",
    "be": "is was are were am be been s m re its im",
    "have": "ve has had",
    "to": "to",
}
_FRAME_OF = {word: frame for frame, words in _FRAMES.items() for word in words.split()}


def frame_of(text: str, start: int, end: int) -> str:
    """The class of the word before a mention, which hints at its part of speech. Empty if it stands alone."""
    before = re.search(r"(\w+) $", text[max(0, start - 20) : start])
    if not before and re.match(r"\s*([^\w\s]|$|please)", text[end : end + 10]):
        return ""
    return _FRAME_OF.get(before[1].lower(), "other") if before else "other"


class Known(NamedTuple):
    """A declared or seen value of a slot."""

    text: str
    words: frozenset[str]
    """Its telling words, which a dialogue must not have if it is to take the value."""
    frames: set[str]
    """See `frame_of`."""
    donor: Dialogue | None
    """The first dialogue that has it. None if it is declared."""


class ValueSampler:
    def __init__(self, schema: Schema, dialogues: Iterable[Dialogue] = ()) -> None:
        self.schema = schema
        self.known: dict[str, dict[str, Known]] = {name: {} for name in schema}
        """For each slot, by normalised value."""
        self.aliases: dict[str, dict[str, None]] = defaultdict(dict)
        """For each spelling in lower case, those that some label accepts along with it."""
        self._closed = frozenset(
            name for name, slot in schema.items() if is_yes_no(slot) or (slot.values and slot.type == "categorical")
        )
        for name, slot in schema.items():
            for value in slot.values:
                self._add(name, value, None)
        for dialogue in dialogues:
            self._learn(dialogue)
        self._subjects = {
            name: subject_of(name, slot, [known.text for known in self.known[name].values()][:200])
            for name, slot in schema.items()
            if slot.type == "open"
        }
        self._kinds: dict[tuple[str, str], str] = {}
        self._fitting: dict[tuple[object, ...], list[Known]] = {}

    def _add(self, slot: str, value: str, donor: Dialogue | None) -> Known | None:
        if is_implicit(value):
            return None
        known, key = self.known[slot], normalize(value)
        if key not in known:
            words = frozenset(words_in(value))
            known[key] = Known(value, words - FUNCTION_WORDS - PLACE_WORDS or words, set(), donor)
        return known[key]

    def _learn(self, dialogue: Dialogue) -> None:
        """A value that its own turn does not say is left out, as most misspelt labels are."""
        for turn, changed in zip(dialogue.turns, dialogue.changes(), strict=True):
            text = f"{turn.user}\n{turn.system}".lower()
            for slot, values in changed.items():
                if values and slot in self.known and slot not in self._closed:
                    for item in split_items(values[0]):
                        at = text.find(item.lower())
                        if (at >= 0 or is_number(item)) and (known := self._add(slot, item, dialogue)):
                            known.frames.add(frame_of(text, at, at + len(item)))
            for values in (turn.state or {}).values():
                for value in values if len(values) > 1 else ():
                    self.aliases[value.lower()] |= dict.fromkeys(values)

    def is_closed(self, slot: str) -> bool:
        """Whether the slot takes its declared values and no others."""
        return slot in self._closed

    def kind(self, slot: str, value: str) -> str:
        """See `kind_of`."""
        if (slot, value) not in self._kinds:
            self._kinds[slot, value] = kind_of(self.schema[slot], self._subjects.get(slot, ""), value)
        return self._kinds[slot, value]

    def admits(self, slot: str, value: str) -> bool:
        """Whether `value` keeps to the slot's choices, pattern and bounds."""
        declared = self.schema[slot]
        if slot in self._closed:
            return normalize(value) in self.known[slot]
        limited = declared.pattern or declared.min is not None or declared.max is not None
        return not limited or read_value(declared, value) is not None

    def fitting(self, slot: str, value: str, frames: frozenset[str]) -> list[Known]:
        """The slot's known values that can stand where `value` stands, in each of those `frames`."""
        kind, closed = self.kind(slot, value), slot in self._closed
        shape = _shape(value, "" if closed else kind)
        key = (slot, kind, shape, frames)
        if key not in self._fitting:
            self._fitting[key] = [
                known
                for known in self.known[slot].values()
                if (closed and known.words - {"other"} and (not any(frames) or _shape(known.text, "") == shape))
                or (
                    not (closed or kind in PRIVATE)
                    and (self.kind(slot, known.text), _shape(known.text, kind)) == (kind, shape)
                    and (kind != "words" or not known.donor or all(_suits(known, frame) for frame in frames))
                    and self.admits(slot, known.text)
                )
            ]
        return self._fitting[key]

    def numbers_near(self, slot: str, number: Decimal) -> list[Decimal]:
        """Numbers of about that size and roundness, or a closed slot's own."""
        seen = [Decimal(key) for key in self.known[slot] if is_number(key)]
        if slot in self._closed:
            return seen
        step = Decimal(1).scaleb(int(number.normalize().as_tuple().exponent))
        about = f"{words_of(name_of(slot))} {self.schema[slot].description or ''}".lower()
        if 1900 < number < 2100 and "year" in about:
            return [number - back for back in range(12)]
        if number <= 10:
            top = 5 if number <= 5 and re.search(r"star|rat(e|ing)|score", about) else max(8, number)
            low, high, step = number * 3 / 5 if step < 1 else Decimal(1), min(top, 3 * number + 2), min(step, 1)
        else:
            low, high = number / 2, min(2 * number, 100) if number <= 100 and "perc" in about else 2 * number
            step = Decimal(5) if step == 1 and number % 5 == 0 else step
            while step > 5 and high - low < 20 * step:
                step /= 2 if str(step)[0] == "1" else 5
        count = int((high - low) / step)
        first = (low / step).to_integral_value("ROUND_CEILING")
        near = (step * (first + at) for at in range(0, count + 1, max(1, count // 40) | 1))
        return [value for value in near if value <= high]


def _shape(value: str, kind: str) -> tuple[object, ...]:
    """What a sentence around a value depends on: an article of its own, a plural, a verb's ending, its length."""
    words = words_in(value) or [""]
    lead = words[0] if words[0] in FUNCTION_WORDS else words[0][:1].isdigit()
    if kind != "words":
        return (lead,)
    plural = words[-1].endswith("s") and not words[-1].endswith("ss")
    ending = re.search(r"(?<=...)(ing|ed)$", words[0]) if len(words) == 1 else None
    return lead, plural, ending and ending[0], not FUNCTION_WORDS.isdisjoint(words[1:]) or "n't" in value


def _suits(known: Known, frame: str) -> bool:
    if not frame or frame in known.frames:
        return True
    if known.text.istitle():
        return frame not in ("a", "the") and known.frames.isdisjoint(("a", "the"))
    return (frame == "the" and "a" in known.frames) or (frame == "other" and known.frames == {""})
