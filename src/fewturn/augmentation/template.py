"""A dialogue with its values taken out, and putting new ones in."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from fewturn.augmentation.pool import ValuePool
from fewturn.dialogues.align import SPEAKERS, Fact, Span, align
from fewturn.dialogues.generators import cased_like
from fewturn.dialogues.model import Dialogue, State, Turn, Values
from fewturn.dialogues.normalize import is_time, normalize
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.spellings import NUMBER_WORDS

_ATTEMPTS = 30


@dataclass(frozen=True, slots=True)
class Variable:
    """One value of the source, with every slot that it fills. It is not `free` when its turn does not say it."""

    slots: tuple[str, ...]
    values: Values
    free: bool


@dataclass(frozen=True, slots=True)
class Hole:
    """A mention of variable number `variable`, which the source wrote as `surface`."""

    variable: int
    surface: str


Utterance = tuple[str | Hole, ...]


@dataclass(frozen=True, slots=True)
class TemplateTurn:
    system: Utterance
    user: Utterance
    changes: dict[str, int | None]
    """From slot to the variable that it takes; None withdraws it."""


@dataclass(frozen=True, slots=True)
class Template:
    variables: list[Variable]
    turns: list[TemplateTurn]

    def draw(self, pool: ValuePool, rng: Random) -> list[str | None] | None:
        """A new value for each free variable (None keeps the old), or None if the constraints cannot be met."""
        fixed = {(_rivals(pool, v), normalize(v.values[0])) for v in self.variables if not v.free}
        for _ in range(_ATTEMPTS):
            chosen: list[str | None] = []
            used = set(fixed)
            for variable in self.variables:
                chosen.append(_draw_unused(variable, used, pool, rng) if variable.free else None)
            if self._allows(chosen, pool):
                return chosen
        return None

    def _allows(self, chosen: Sequence[str | None], pool: ValuePool) -> bool:
        if not (pool.differ or pool.ordered):
            return True
        state: dict[str, str] = {}
        for turn in self.turns:
            for slot, variable in turn.changes.items():
                if variable is None:
                    state.pop(slot, None)
                else:
                    state[slot] = chosen[variable] or self.variables[variable].values[0]
            if turn.changes and any(pool.violations(state)):
                return False
        return True

    def realise(self, chosen: Sequence[str | None]) -> list[Turn]:
        """The turns with `chosen` values in the text, and states rebuilt from the changes."""

        def say(parts: Utterance) -> str:
            text = ""
            for part in parts:
                text += part if isinstance(part, str) else spell(chosen[part.variable], part.surface)
            return text

        state: State = {}
        turns = []
        for turn in self.turns:
            state = dict(state)
            for slot, variable in turn.changes.items():
                if variable is None:
                    state.pop(slot, None)
                else:
                    value = chosen[variable]
                    state[slot] = (value,) if value else self.variables[variable].values
            turns.append(Turn(say(turn.system), say(turn.user), state))
        return turns


def _rivals(pool: ValuePool, variable: Variable) -> str:
    return pool.rivals.get(variable.slots[0], variable.slots[0])


def _draw_unused(variable: Variable, used: set[tuple[str, str]], pool: ValuePool, rng: Random) -> str | None:
    rivals = _rivals(pool, variable)
    closed = [slot for slot in variable.slots if pool.is_closed(slot)] if len(variable.slots) > 1 else []
    for _ in range(_ATTEMPTS):
        value = pool.draw((closed or variable.slots)[0], rng)
        if value is None:
            break
        key = (rivals, normalize(value))
        if key not in used and (len(closed) < 2 or all(value in pool.known[slot] for slot in closed)):
            used.add(key)
            return value
    used.add((rivals, normalize(variable.values[0])))
    return None


def spell(value: str | None, surface: str) -> str:
    """`value` written in the manner of the mention that it replaces: case, number words, 12-hour clock."""
    if value is None:
        return surface
    if value[0].isdigit():
        if value.isdecimal() and surface[0].isalpha() and len(value) < 3:
            return cased_like(surface, NUMBER_WORDS[int(value)])
        if surface[-1].lower() in "m." and is_time(value):
            hour, minute = normalize(value).split(":")
            clock = str((int(hour) - 1) % 12 + 1) + ("" if minute == "00" else f":{minute}")
            return f"{clock}{' ' * (' ' in surface)}{'am' if int(hour) % 24 < 12 else 'pm'}"
        return value
    return cased_like(surface, value)


def delexicalise(dialogue: Dialogue, schema: Schema) -> Template:
    """Facts that share a mention become one variable, so that one string can go on serving two slots."""
    groups: list[list[Fact]] = []
    for fact in align(dialogue, schema):
        linked = [group for group in groups if any(_linked(fact, other) for other in group)]
        groups = [group for group in groups if not any(group is other for other in linked)]
        groups.append([*(other for group in linked for other in group), fact])
    variables = [
        Variable(tuple(dict.fromkeys(f.slot for f in group)), group[0].values, all(f.source for f in group))
        for group in groups
    ]
    holes = {span: index for index, group in enumerate(groups) for fact in group for span in fact.spans}
    setters = {(fact.turn, fact.slot): index for index, group in enumerate(groups) for fact in group}
    turns = []
    for number, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        system, user = (
            _cut(text, {span: index for span, index in holes.items() if span[:2] == (number, speaker)})
            for speaker, text in zip(SPEAKERS, (turn.system, turn.user), strict=True)
        )
        turns.append(TemplateTurn(system, user, {slot: setters.get((number, slot)) for slot in changed}))
    return Template(variables, turns)


def _linked(one: Fact, other: Fact) -> bool:
    same = one.slot == other.slot and normalize(one.values[0]) == normalize(other.values[0])
    return same or not set(one.spans).isdisjoint(other.spans)


def _cut(text: str, holes: dict[Span, int]) -> Utterance:
    parts: list[str | Hole] = []
    at = 0
    for span in sorted(holes):
        parts += [text[at : span.start], Hole(holes[span], text[span.start : span.end])]
        at = span.end
    return tuple(part for part in (*parts, text[at:]) if part)
