"""From a dialogue's marks to its states."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

from fewturn.dialogues.model import DONTCARE, Dialogue, Turn, Values
from fewturn.dialogues.schema import Schema, Slot

from .source import Brace, Fault, MarkedDialogue, MarkedLine, MarkedSpan
from .values import CLOSED, WEEKDAYS, Item, check_limits, read_item

ANY = Item(DONTCARE, DONTCARE)
Held = dict[str, tuple[Item, ...]]


@dataclass
class Step:
    """A user's line, with what is held before and after it."""

    system: str
    line: MarkedLine
    before: Held
    after: Held
    given: list[tuple[str, Item]] = field(default_factory=list)


class Replay:
    """Applies a dialogue's lines in order. `faults` are the changes that could not be applied, by line number."""

    def __init__(self, dialogue: MarkedDialogue, schemas: Mapping[str, Schema]) -> None:
        self.schema = Schema({name: slot for domain in dialogue.domains for name, slot in schemas[domain].items()})
        self.domains = dialogue.domains
        self.steps: list[Step] = []
        self.faults: list[Fault] = []
        self.items: dict[MarkedSpan, Item] = {}
        self._marks: list[MarkedSpan] = []
        system = ""
        held: Held = {}
        for line in dialogue.lines:
            for mark in line.marks:
                with self._noting(line, mark.slot):
                    self.items[mark] = read_item(self._slot(mark.slot), mark.words, mark.value)
                    self._marks.append(mark)
            if line.by_user:
                self.steps.append(Step(system, line, held, held := dict(held)))
                self._apply(self.steps[-1])
            system = "" if line.by_user else line.text

    def dialogue(self, name: str) -> Dialogue:
        turns = [
            Turn(
                step.system,
                step.line.text,
                {slot: self._spellings(slot, items) for slot, items in step.after.items()},
                step.line.kinds,
                tuple(brace.slot for brace in step.line.braces if brace.value == "?"),
            )
            for step in self.steps
        ]
        return Dialogue(name, self.domains, turns)

    @contextmanager
    def _noting(self, line: MarkedLine, slot: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.faults.append((line.number, f"{slot.replace('-', '.')}: {error}"))

    def _slot(self, name: str) -> Slot:
        if name not in self.schema:
            raise ValueError(f"no such slot in {', '.join(self.domains)}")
        return self.schema[name]

    def _apply(self, step: Step) -> None:
        """Values leave before others come, so that one line can empty a list and start it again."""
        line = step.line
        leaving = [brace for brace in line.braces if brace.removes or brace.value in ("-", "?")]
        for brace in leaving:
            with self._noting(line, brace.slot):
                self._take(step.after, brace)
        for mark in line.marks:
            if mark.sets and mark in self.items:
                with self._noting(line, mark.slot):
                    self._give(step, mark.slot, self.items[mark])
        for brace in line.braces:
            if brace not in leaving:
                with self._noting(line, brace.slot):
                    self._give(step, brace.slot, self._unquoted(brace))

    def _take(self, held: Held, brace: Brace) -> None:
        many = self._slot(brace.slot).many
        items = held.pop(brace.slot, ())
        if brace.value == "-" and not items:
            raise ValueError("nothing is held, so nothing can be withdrawn")
        if brace.removes:
            names = {brace.value.casefold()}
            names |= {self.items[m].key for m in self._marks if m.slot == brace.slot and m.words == brace.value}
            if kept := tuple(item for item in items if names.isdisjoint((item.key, item.words.casefold()))):
                held[brace.slot] = kept
            if not many or kept == items:
                raise ValueError(f"{brace.value!r} is no item of a `many` slot that holds {[i.words for i in items]}")

    def _give(self, step: Step, name: str, item: Item) -> None:
        slot = self.schema[name]
        if not slot.many and any(other == name and given.key != item.key for other, given in step.given):
            raise ValueError("two values in one line: mark the one that sets nothing with ~")
        step.given.append((name, item))
        items = step.after.get(name, ())
        if item.key not in (other.key for other in items):
            step.after[name] = (*items, item) if slot.many and ANY not in (item, *items) else (item,)
        if item != ANY:
            check_limits(slot, item)

    def _unquoted(self, brace: Brace) -> Item:
        slot = self._slot(brace.slot)
        if brace.value == "*":
            return ANY
        if slot.type in CLOSED:
            return read_item(slot, brace.value, None)
        earlier = [mark for mark in reversed(self._marks) if brace.value in (mark.words, mark.value)]
        if earlier:
            mark = min(earlier, key=lambda mark: (mark.words != brace.value, mark.slot != brace.slot))
            types, value = (self.schema[mark.slot].type or "open", slot.type or "open"), mark.value
            if types == ("date", "day") and value not in (None, "?"):
                value = WEEKDAYS[date.fromisoformat(str(value)).weekday()]
            elif types[0] != types[1]:
                value = "?"
            return read_item(slot, mark.words, value)
        if slot.type == "number" and brace.value.isdecimal() and int(brace.value) <= 12:
            return Item(brace.value, brace.value)
        words = dict.fromkeys(mark.words for mark in self._marks if mark.slot == brace.slot)
        raise ValueError(f"{brace.value!r} is not the exact words of an earlier mark, such as {list(words)}")

    def _spellings(self, name: str, items: tuple[Item, ...]) -> Values:
        slot = self.schema[name]
        if len(items) > 1:
            return ("; ".join(self._spellings(name, (item,))[0] for item in items),)
        [item] = items
        if item == ANY or item.typed is None or slot.type in CLOSED:
            return (item.typed or item.words,)
        if slot.type in ("time", "number", "day"):
            return tuple(dict.fromkeys([item.typed, item.words]))
        if slot.type in (None, "open"):
            return tuple(dict.fromkeys([item.words, item.typed]))
        alike = (
            m.words for m in self._marks if self.schema[m.slot].type == slot.type and self.items[m].key == item.key
        )
        return tuple(dict.fromkeys([item.words, *alike]))
