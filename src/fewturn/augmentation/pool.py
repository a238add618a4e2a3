"""Drawing new values for slots, within the schema's types and constraints."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

from fewturn.dialogues import generators
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.normalize import WEEKDAYS, is_implicit, is_number, is_time, normalize
from fewturn.dialogues.schema import Schema


class ValuePool:
    """Declared values, values `seen` in the dialogues, and the built-in generators.

    `invented` is the share of open values that are made up, which teaches a model to copy and not to recall.
    """

    def __init__(self, schema: Schema, seen: Mapping[str, Sequence[str]], invented: float = 0.5) -> None:
        self.schema, self.invented = schema, invented
        self.known: dict[str, list[str]] = {}
        for name, slot in schema.items():
            closed = slot.values and slot.type != "open"
            values = slot.values if closed else (*slot.values, *seen.get(name, ()))
            self.known[name] = [value for value in values if not is_implicit(value)]
        self.differ = [(a, f"{domain_of(a)}-{b}") for a, slot in schema.items() for b in slot.differs_from]
        self.ordered = [(a, f"{domain_of(a)}-{b}") for a, slot in schema.items() for b in slot.before]
        for first, second in self.differ:  # slots that must differ hold the same sort of thing
            if schema[first].type == schema[second].type == "open":
                self.known[first] = self.known[second] = list(dict.fromkeys(self.known[first] + self.known[second]))

    def draw(self, slot: str, rng: Random) -> str | None:
        """A value that can be said in words, or None when the slot has none (a yes/no slot)."""
        if slot not in self.schema:
            return None
        kind, known = self.schema[slot].type, self.known[slot]
        example = rng.choice(known) if known else None
        if kind == "categorical" or (kind != "open" and self.schema[slot].values):
            return example
        if kind == "time":
            return generators.clock_time(rng)
        if kind == "day":
            return generators.cased_like(example or "", rng.choice(WEEKDAYS))
        if kind == "number":
            return generators.number_like(normalize(example) if example and is_number(example) else "1", rng)
        if example is None:
            return generators.name(rng, rng.choice((1, 2, 2, 3)) if "name" in name_of(slot) else rng.choice((1, 2)))
        if rng.random() >= self.invented:
            return example
        return generators.clock_time(rng) if is_time(example) else generators.value_like(example, rng)

    def violations(self, state: Mapping[str, str]) -> Iterable[tuple[str, str]]:
        """The pairs of slots whose values in `state` break a constraint of the schema."""
        for a, b in self.differ:
            if a in state and b in state and normalize(state[a]) == normalize(state[b]) and not is_implicit(state[a]):
                yield a, b
        for a, b in self.ordered:
            both = a in state and b in state and is_time(state[a]) and is_time(state[b])
            if both and normalize(state[a]) >= normalize(state[b]):
                yield a, b
