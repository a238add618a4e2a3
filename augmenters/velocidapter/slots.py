"""Joining a pack's slots to those of the data: names, types, constraints and values."""

import re
from collections.abc import Collection, Sequence

from fewturn.augmentation.chunks import expand
from fewturn.augmentation.filling import Stock
from fewturn.augmentation.pool import ValuePool
from fewturn.dialogues.inference import infer_schema, words_of
from fewturn.dialogues.model import name_of
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.dialogues.schema import Schema, Slot
from fewturn.errors import FewturnError, unknown

from .pack import Pack

_EARLY = re.compile("leav|depart|start|begin|pick.?up", re.IGNORECASE)
_LATE = re.compile("arriv|(?<![a-z])end|finish|drop.?off", re.IGNORECASE)


def starts_before(first: str, second: str) -> bool:
    """Whether the names of two time slots show their order, as `leave_at` and `arrive_by` do."""
    return bool(_EARLY.search(first) and _LATE.search(second))


def is_name(slot: str, values: Sequence[str]) -> bool:
    """Whether an open slot holds names of any length: it says so, or most of its values are several words."""
    if any(character.isdigit() or character == "." for value in values for character in value):
        return False
    return "name" in words_of(slot).split() or 2 * sum(" " in value for value in values) > len(values)


def squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def full_names(pack: Pack, domain: str, known: Collection[str]) -> dict[str, str]:
    """The pack's slots as the data spells them: `price_range` is `pricerange`, and `leaveat_time` is `leaveat`."""
    names = {name: f"{domain}-{name}" for name in pack.slots}
    free = {squashed(name_of(slot)): slot for slot in known if slot not in names.values()}
    for name in [name for name, slot in names.items() if slot not in known]:
        names[name] = free.pop(squashed(name), "") or free.pop(squashed(name.rpartition("_")[0]), names[name])
    return names


def named(names: dict[str, str], asked: Sequence[str], place: str) -> list[str]:
    for name in asked:
        if name not in names:
            raise FewturnError(f"{place}: {unknown('slot', name, names)}")
    return [names[name] for name in asked]


def stock_of(pack: Pack, names: dict[str, str], data: Schema, place: str) -> Stock:
    """The pack's values, within the closed sets of `data`, and the questions and constraints of both."""

    def written(texts: Sequence[str], what: str) -> list[str]:
        values = [value for text in texts for value in expand(text, f"{place}, {what}")]
        if not all(values):
            raise FewturnError(f"{place}, {what}: an alternative gives an empty value. Remove it.")
        return values

    slots, examples, distractors = {}, {}, {}
    for name, own in pack.slots.items():
        slot, theirs = names[name], data.get(names[name], Slot())
        values = written(own.values, f"slot {name}")
        if theirs.type == "categorical" and theirs.values:
            closed = {normalize(value): value for value in theirs.values}
            values = [closed[key] for value in values if (key := normalize(value)) in closed] or list(theirs.values)
        examples[slot] = written(own.examples, f"slot {name}")
        distractors[slot] = [v for v in written(own.distractors, f"slot {name}") if not is_implicit(v)]
        constraints = {
            key: [name_of(other) for other in named(names, getattr(own, key), f"{place}, slot {name}")]
            + [other for other in getattr(theirs, key) if other in map(name_of, names.values())]
            for key in ("differs_from", "before")
        }
        slots[slot] = Slot(
            type=own.type or theirs.type,
            description=own.description or theirs.description,
            questions=tuple(dict.fromkeys((*own.questions, *theirs.questions))),
            values=tuple(values),
            **{key: tuple(dict.fromkeys(others)) for key, others in constraints.items()},
        )
    schema = _ordered(infer_schema([], Schema(slots)))
    for name, texts in pack.fillers.items():
        if not texts or name.casefold() in map(str.casefold, names):
            raise FewturnError(f"{place}: the filler {name} has no values, or a slot's name. Mend or remove it.")
    fillers = {name: written(values, f"filler {name}") for name, values in pack.fillers.items()}
    any_length = [slot for slot, known in schema.items() if is_name(name_of(slot), [*known.values, *examples[slot]])]
    return Stock(ValuePool(schema, examples, pack.invented, any_length), distractors, fillers)


def declared_by(pack: Pack, names: dict[str, str]) -> Schema:
    """The schema that travels with a pack's rows. Of the values, only closed sets belong in it."""
    slots = {}
    for name, slot in pack.slots.items():
        closed = [value for text in slot.values for value in expand(text, name)] if slot.type == "categorical" else []
        slots[names[name]] = Slot(
            **slot.model_dump(include={"type", "description", "questions"}),
            values=tuple(dict.fromkeys(closed)),
            differs_from=tuple(name_of(names[other]) for other in slot.differs_from),
            before=tuple(name_of(names[other]) for other in slot.before),
        )
    return Schema(slots)


def _ordered(schema: Schema) -> Schema:
    """Orders by their names the times that have no stated order."""
    loose = [name for name, slot in schema.items() if slot.type == "time" and not slot.before]
    later = {a: tuple(name_of(b) for b in loose if a != b and starts_before(name_of(a), name_of(b))) for a in loose}
    return schema | Schema({name: Slot(before=others) for name, others in later.items()})
