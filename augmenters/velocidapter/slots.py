"""Joining a pack's slots to those of the data: names, types, constraints and values."""

import re
from collections.abc import Collection, Sequence

from fewturn.augmentation.chunks import expand
from fewturn.augmentation.constraints import starts_before
from fewturn.augmentation.realize import Realizer
from fewturn.augmentation.sampler import ValueSampler
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import name_of
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.dialogues.schema import Schema, Slot
from fewturn.errors import FewturnError, unknown

from .pack import Pack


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


def realizer_of(pack: Pack, names: dict[str, str], data: Schema, place: str) -> Realizer:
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
        examples[slot] = written([example.text for example in own.examples], f"slot {name}")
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
            pattern=own.pattern or theirs.pattern,
            min=theirs.min if own.min is None else own.min,
            max=theirs.max if own.max is None else own.max,
            differs_from=tuple(dict.fromkeys(constraints["differs_from"])),
            before=tuple(dict.fromkeys(constraints["before"])),
        )
    schema = _ordered(infer_schema([], Schema(slots)))
    for name, texts in pack.fillers.items():
        if not texts or name.casefold() in map(str.casefold, names):
            raise FewturnError(f"{place}: the filler {name} has no values, or a slot's name. Mend or remove it.")
    fillers = {name: written(values, f"filler {name}") for name, values in pack.fillers.items()}
    return Realizer(ValueSampler(schema, (), examples, pack.invented), distractors, fillers)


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


def _precedes(schema: Schema, first: str, second: str) -> bool:
    alike = first != second and schema[first].type == schema[second].type
    return alike and starts_before(name_of(first), name_of(second))


def _ordered(schema: Schema) -> Schema:
    """Orders by their names the times and dates that have no stated order."""
    loose = [name for name, slot in schema.items() if slot.type in ("time", "date") and not slot.before]
    later = {a: tuple(name_of(b) for b in loose if _precedes(schema, a, b)) for a in loose}
    return schema | Schema({name: Slot(before=others) for name, others in later.items()})
