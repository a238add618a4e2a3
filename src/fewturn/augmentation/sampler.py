"""The one source of new values: those declared, those seen in the dialogues, and invented ones."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from random import Random
from typing import NamedTuple

from fewturn.augmentation.constraints import Constraints
from fewturn.augmentation.invent import EXAMPLES, INVENTORS, calendar_date, clock_time, date, name_roles, pick, venue
from fewturn.augmentation.kinds import PRIVATE, QUANTITIES, kind_of, subject_of, words_in
from fewturn.augmentation.lexicon import FUNCTION_WORDS, PLACE_WORDS
from fewturn.augmentation.numerals import plain_value, with_number
from fewturn.augmentation.shapes import frame_of, shape_of, suits
from fewturn.augmentation.surface import cased_like
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import Dialogue, name_of
from fewturn.dialogues.normalize import WEEKDAYS, is_implicit, is_number, normalize, split_items
from fewturn.dialogues.schema import Schema
from fewturn.values import read_value

_ATTEMPTS = 20
_LOOK_BACK = 2000
_CLOSABLE = ("categorical", "number", "time", "day")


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
    """Values for the slots of `schema`, from its own, from `examples` and from the `dialogues`.

    `invented` is the share of names and places that are made up, which teaches a model to copy and not to recall.
    Common words are never made up, except in the slots of `names`, which take any name.
    """

    def __init__(
        self,
        schema: Schema,
        dialogues: Sequence[Dialogue] = (),
        examples: Mapping[str, Sequence[str]] | None = None,
        invented: float = 0.5,
        names: Collection[str] = (),
    ) -> None:
        self.schema, self.invented, self.names = schema, invented, frozenset(names)
        self.entries: dict[str, dict[str, Known]] = {name: {} for name in schema}
        """For each slot, by normalised value."""
        self.aliases: dict[str, dict[str, None]] = defaultdict(dict)
        """For each spelling in lower case, those that some label accepts along with it."""
        self._closed = {name for name, x in schema.items() if is_yes_no(x) or (x.values and x.type in _CLOSABLE)}
        self._limited = {name for name, x in schema.items() if x.pattern or x.min is not None or x.max is not None}
        for name, slot in schema.items():
            for value in (*slot.values, *(() if name in self._closed else (examples or {}).get(name, ()))):
                self._add(name, value, None)
        for dialogue in dialogues:
            self._learn(dialogue)
        self.known: dict[str, list[str]] = {}
        """Each slot's values. A declared one that is listed twice stands twice."""
        for name, slot in schema.items():
            declared = [value for value in slot.values if not is_implicit(value)]
            others = list(self.entries[name].values())[len(set(map(normalize, declared))) :]
            self.known[name] = declared + [entry.text for entry in others]
        self._subjects = {
            name: subject_of(name, slot, self.known[name][:200]) for name, slot in schema.items() if slot.type == "open"
        }
        self._kinds: dict[tuple[str, str], str] = {}
        self._fitting: dict[tuple[object, ...], list[Known]] = {}
        self._near: dict[tuple[str, str], list[str]] = {}
        self.constraints = Constraints(schema, dialogues, self.kind)

    def _add(self, slot: str, value: str, donor: Dialogue | None) -> Known | None:
        if is_implicit(value):
            return None
        known, key = self.entries[slot], normalize(value)
        if key not in known:
            words = frozenset(words_in(value))
            known[key] = Known(value, words - FUNCTION_WORDS - PLACE_WORDS or words, set(), donor)
        return known[key]

    def _learn(self, dialogue: Dialogue) -> None:
        """A value that the dialogue does not say is left out, as most misspelt labels are."""
        text = ""
        for turn, changed in zip(dialogue.turns, dialogue.changes(), strict=True):
            text = f"{turn.user}\n{turn.system}\n".lower() + text[:_LOOK_BACK]
            for slot, values in changed.items():
                if values and slot in self.entries and slot not in self._closed:
                    for item in split_items(values[0]):
                        at = text.find(item.lower())
                        if (at >= 0 or item[0].isdigit()) and (known := self._add(slot, item, dialogue)):
                            known.frames.add(frame_of(text, at, at + len(item)))
            for values in (turn.state or {}).values():
                for value in values if len(values) > 1 else ():
                    self.aliases[value.lower()] |= dict.fromkeys(values)

    def draw(self, slot: str, rng: Random, like: str = "") -> str | None:
        """A value that can be said in words and keeps to the slot's limits, or None. It has the shape of `like`."""
        known = self.known.get(slot)
        if like and known and self.kind_of_slot(slot) == "person" and not self.schema[slot].values:
            return self.invent(slot, like, "person", rng)
        if like and known and self.kind(slot, like) == "words":
            known = [entry.text for entry in self.fitting(slot, like, frozenset(["any"]))] or [like]
        if slot in self._closed or known is None:
            return pick(known, rng) if known else None
        for _ in range(_ATTEMPTS):
            value = self._like(slot, pick(known, rng) if known else "", rng)
            if self.admits(slot, value):
                return value
        return next((value for value in known if self.kind(slot, value) not in PRIVATE), None)

    def _like(self, slot: str, example: str, rng: Random) -> str:
        declared = self.schema[slot]
        if declared.type == "day":
            return cased_like(example, pick(WEEKDAYS, rng))
        if not example:
            kind = self.kind_of_slot(slot)
            limits = (declared.min, declared.max, None)
            example = str(rng.choice(limits) or "") if kind in QUANTITIES else ""
            return self.invent(slot, example or EXAMPLES.get(kind, "Oak Park"), kind, rng)
        kind = self.kind(slot, example)
        copyable = kind in INVENTORS or kind == "words"
        if copyable and (kind not in PRIVATE or example in declared.values) and rng.random() >= self.invented:
            return example
        return example if kind == "words" and slot not in self.names else self.invent(slot, example, kind, rng)

    def invent(self, slot: str, example: str, kind: str, rng: Random) -> str:
        """A value of that kind in the shape of `example`. Common words become a name."""
        if kind == "time":
            return clock_time(rng).removeprefix("0") if example[1:2] == ":" else clock_time(rng)
        if kind == "date":  # dates that have an order must be comparable
            return calendar_date(rng, 2) if slot in self.constraints.slots else date(example, rng)
        if kind not in QUANTITIES:
            new = INVENTORS.get(kind, venue)(example, rng)
            return new if kind in ("code", "phone", "email") else cased_like(example, new)
        if (slot, example) not in self._near:
            form = normalize(example) if kind == "number" else example
            form = form if plain_value(kind, form) is not None else EXAMPLES[kind]
            numbers = self.numbers_near(slot, plain_value(kind, form) or Decimal(1))
            form = form if kind == "number" or plain_value(kind, form) != 1 else EXAMPLES[kind]
            self._near[slot, example] = [with_number(form, n) for n in numbers if n != 1 or kind == "number"]
        return pick(self._near[slot, example] or [example], rng)

    def donor(self, slot: str, value: str) -> Dialogue | None:
        """The dialogue that a drawn value was copied from."""
        entry = self.entries[slot].get(normalize(value))
        return entry.donor if entry and self.kind(slot, value) not in (*QUANTITIES, "time", "date") else None

    def can_draw(self, slot: str) -> bool:
        declared = self.schema[slot]
        unknowable = slot in self._closed or declared.type == "categorical"
        return bool(self.known[slot]) or (not unknowable and self.draw(slot, Random(0)) is not None)

    def kind_of_slot(self, slot: str) -> str:
        """The kind of its first value, or what its type and description suggest."""
        if self.known[slot]:
            return self.kind(slot, self.known[slot][0])
        return self._subjects.get(slot) or self.kind(slot, "")

    def is_closed(self, slot: str) -> bool:
        """Whether the slot takes its declared values and no others."""
        return slot in self._closed

    def kind(self, slot: str, value: str) -> str:
        """See `kind_of`."""
        if (slot, value) not in self._kinds:
            self._kinds[slot, value] = kind_of(self.schema[slot], self._subjects.get(slot, ""), value)
        return self._kinds[slot, value]

    def fits(self, slot: str, value: str, like: str) -> bool:
        """Whether `value` can stand in a sentence that was written for `like`."""
        kind = "" if slot in self._closed else self.kind(slot, like)
        if kind == "person":  # the sentence may say "he" or "my sister"
            return len({name_roles(words_in(name) or [""])[0] for name in (value, like)} & {"male", "female"}) < 2
        return kind not in ("", "words") or shape_of(value, kind) == shape_of(like, kind)

    def admits(self, slot: str, value: str) -> bool:
        """Whether `value` keeps to the slot's choices, pattern and bounds."""
        if slot in self._closed:
            return normalize(value) in self.entries[slot]
        return slot not in self._limited or read_value(self.schema[slot], value) is not None

    def fitting(self, slot: str, value: str, frames: frozenset[str]) -> list[Known]:
        """The slot's known values that can stand where `value` stands, in each of those `frames`."""
        kind, closed = self.kind(slot, value), slot in self._closed
        shape = shape_of(value, "" if closed else kind)
        key = (slot, kind, shape, frames)
        if key not in self._fitting:
            entries = list(self.entries[slot].values())
            if closed:
                entries = [x for x in entries if x.words - {"other"}]
                entries = [x for x in entries if shape_of(x.text, "") == shape or not any(frames)]
            else:
                entries = [x for x in entries if kind not in PRIVATE and self.kind(slot, x.text) == kind]
                entries = [x for x in entries if shape_of(x.text, kind) == shape and self.admits(slot, x.text)]
            checked = frames if kind == "words" else ()
            self._fitting[key] = [
                x for x in entries if not x.donor or all(suits(x.text, x.frames, frame) for frame in checked)
            ]
        return self._fitting[key]

    def numbers_near(self, slot: str, number: Decimal) -> list[Decimal]:
        """Numbers of about that size and roundness, or a closed slot's own."""
        seen = [Decimal(key) for key in self.entries[slot] if is_number(key)]
        if slot in self._closed:
            return seen
        step = Decimal(1).scaleb(int(number.normalize().as_tuple().exponent))
        about = f"{words_of(name_of(slot))} {self.schema[slot].description or ''}".lower()
        if 1900 < number < 2100 and "year" in about:
            return [number - back for back in range(12)]
        if number <= 10:
            top = Decimal(5) if number <= 5 and re.search(r"star|rat(e|ing)|score", about) else max(Decimal(8), number)
            low, high = number * 3 / 5 if step < 1 else Decimal(1), min(top, 3 * number + 2)
            step = min(step, Decimal(1))
        else:
            low, high = number / 2, min(2 * number, Decimal(100)) if number <= 100 and "perc" in about else 2 * number
            step = Decimal(5) if step == 1 and number % 5 == 0 else step
            while step > 5 and high - low < 20 * step:
                step /= 2 if str(step)[0] == "1" else 5
        count = int((high - low) / step)
        first = (low / step).to_integral_value("ROUND_CEILING")
        near = (step * (first + at) for at in range(0, count + 1, max(1, count // 40) | 1))
        return [value for value in near if value <= high]
