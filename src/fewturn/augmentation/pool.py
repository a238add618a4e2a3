"""Drawing new values for slots, within the schema's types and constraints."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from random import Random

from fewturn.dialogues import generators
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.normalize import WEEKDAYS, is_implicit, is_number, is_time, normalize
from fewturn.dialogues.schema import Schema


class ValuePool:
    """Declared values, values `seen` in the dialogues, and the built-in generators.

    `invented` is the share of open values that are made up, which teaches a model to copy and not to recall. They
    resemble a known value, but half of those of the slots in `names` have any length and form.
    """

    def __init__(
        self, schema: Schema, seen: Mapping[str, Sequence[str]], invented: float = 0.5, names: Collection[str] = ()
    ) -> None:
        self.schema, self.invented, self.names = schema, invented, frozenset(names)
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
        self.constrained = frozenset(slot for pair in (*self.differ, *self.ordered) for slot in pair)
        self.rivals = {name: "" if slot.type == "open" else name for name, slot in schema.items()}
        """Within a dialogue, slots with the same rivals never repeat a value: all open ones, and each other one."""
        self._closed = frozenset(
            name for name, slot in schema.items() if slot.type == "categorical" or (slot.values and slot.type != "open")
        )
        self._kinds = {name: slot.type for name, slot in schema.items()}
        self.recased = frozenset(name for name, slot in schema.items() if slot.type in ("open", "day"))

    def draw(self, slot: str, rng: Random) -> str | None:
        """A value that can be said in words, or None when the slot has none (a yes/no slot)."""
        known = self.known.get(slot)
        if known is None:
            return None
        kind, example = self._kinds[slot], rng.choice(known) if known else None
        if slot in self._closed:
            return example
        if kind == "time":
            time = generators.clock_time(rng)
            return time.removeprefix("0") if example and example[1:2] == ":" else time
        if kind == "day":
            return generators.cased_like(example or "", rng.choice(WEEKDAYS))
        if kind == "number":
            return generators.number_like(normalize(example) if example and is_number(example) else "1", rng)
        if example is None:
            return generators.name(rng, rng.choice((1, 2, 2, 3)) if "name" in name_of(slot) else rng.choice((1, 2)))
        if rng.random() >= self.invented:
            return example
        if slot in self.names and rng.random() < 0.5:
            return _any_name(example, domain_of(slot) if "name" in name_of(slot) else example.split()[-1], rng)
        return generators.clock_time(rng) if is_time(example) else generators.value_like(example, rng)

    def is_closed(self, slot: str) -> bool:
        """Whether the slot takes its known values and no others."""
        return slot in self._closed

    def can_draw(self, slot: str) -> bool:
        return bool(self.known[slot]) or slot not in self._closed

    def admits(self, slot: str, value: str) -> bool:
        return slot not in self._closed or normalize(value) in map(normalize, self.known[slot])

    def violations(self, state: Mapping[str, str]) -> Iterable[tuple[str, str]]:
        """The pairs of slots whose values in `state` break a constraint of the schema."""
        for a, b in self.differ:
            if a in state and b in state and normalize(state[a]) == normalize(state[b]) and not is_implicit(state[a]):
                yield a, b
        for a, b in self.ordered:
            both = a in state and b in state and is_time(state[a]) and is_time(state[b])
            if both and normalize(state[a]) >= normalize(state[b]):
                yield a, b


def _any_name(example: str, kind: str, rng: Random) -> str:
    """One to five words, some joined as real names are, some ending in the `kind` of thing that they name."""
    name = generators.name(rng, rng.choice((1, 2, 2, 3)))
    form = rng.random()
    if form < 0.25:
        name += f" {rng.choice(('and', 'of'))} {generators.name(rng, 1)}"
    elif form < 0.55 and kind.isalpha():
        name += f" {kind.lower()}"
    elif form < 0.62:
        name = name.replace(" ", "'s ", 1)
    return generators.cased_like(example, name)
