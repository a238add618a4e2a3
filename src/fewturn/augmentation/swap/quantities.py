"""Counts, amounts and durations. Each numeral of one value changes, and keeps its rank among its peers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations

from fewturn.augmentation.kinds import QUANTITIES, SOME_DAY
from fewturn.augmentation.lexicon import FUNCTION_WORDS
from fewturn.augmentation.numerals import expressions_in, numerals_in, plain_value, with_number
from fewturn.augmentation.swap.source import AlignedDialogue, Draw, Label, Place, Variable, is_said
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.spellings.types import readings_of, size_of

_ATTEMPTS = 5
_COMPANIONS = re.compile(r"\b(my \w+ and (i|me|myself)|(me|myself) and|and myself|with my|both of|us both)\b", re.I)
_DIGITS = re.compile(r"\b(an?|one|extra|missing|last|first) (zero|nought|digit)\b|\bdecimal", re.IGNORECASE)
_SHARED = re.compile(r"\b(both|each|same)\b", re.IGNORECASE)
_LISTING = re.compile(r"(^|\s)1[.):] |\b(option|number) (1|one)\b", re.IGNORECASE)


@dataclass
class Quantity:
    """Every numeral of one value."""

    value: Decimal
    places: list[Place] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    units: set[str] = field(default_factory=set)
    """What it measures. Quantities that share a unit keep their order."""
    options: list[Decimal] = field(default_factory=list)


class Quantities(Variable):
    def __init__(self, source: AlignedDialogue, free: list[Quantity]) -> None:
        super().__init__(source, [p for q in free for p in q.places], [x for q in free for x in q.labels])
        self.free = free
        self.peers = [[at for at, other in enumerate(free) if other is not q and other.units & q.units] for q in free]
        values = [q.value for q in free]
        self.owners = [values.index(numerals_in(form)[0].value) for form in self.forms]

    def draw(self, draw: Draw) -> Sequence[str]:
        new = [quantity.value for quantity in self.free]
        order = range(len(new)) if draw.rng.random() < 0.5 else reversed(range(len(new)))
        for at in order:
            for _ in range(_ATTEMPTS):
                value = draw.rng.choice(self.free[at].options)
                if value not in new and all((value < new[peer]) == (new[at] < new[peer]) for peer in self.peers[at]):
                    new[at] = value
                    break
        return [with_number(form, new[owner]) for form, owner in zip(self.forms, self.owners, strict=True)]


def quantities(source: AlignedDialogue) -> Iterator[Variable]:
    if not (labels := source.of_kind(*QUANTITIES)):
        return
    if any(_DIGITS.search(line) for line in source.rest):
        return
    found: dict[Decimal, Quantity] = {}
    for number, line in enumerate(source.rest):
        for start, end, value, ordinal in numerals_in(line):
            if not ordinal and not _counts_another(source, place := Place(number, start, end), value):
                quantity = found.setdefault(value, Quantity(value))
                quantity.places.append(place)
                quantity.units.update(_units(source, place))
    unsafe: set[str] = set()
    for label in labels:
        values = {plain_value(label.kind, spelling) for spelling in label.spellings}
        said = found.get(values.pop() or Decimal(-1)) if len(values) == 1 else None
        if said and is_said(label, said.places):
            said.labels.append(label)
            said.units.add(label.kind)
        else:  # it may be worked out from the slot's other values, and no option may pass it
            unsafe.add(label.slot)
    limits: dict[str, list[object]] = defaultdict(list)
    for label in labels:
        limits[label.kind] += readings_of(label.kind, label.spellings[0], SOME_DAY) or ()
    worked = _worked_out(list(found.values()))
    for quantity in found.values():
        slots = {label.slot for label in quantity.labels}
        if slots and slots.isdisjoint(unsafe) and quantity.value not in worked and _is_plain(source, quantity):
            quantity.options = list(_options(source, quantity, limits))
            for label in quantity.labels:
                rivals = [p for q in found.values() if q is not quantity and q.units & quantity.units for p in q.places]
                source.account(label, quantity.places, rivals)
    free = [quantity for quantity in found.values() if quantity.options]
    fixed = [quantity for quantity in found.values() if not quantity.options]
    for quantity in free:
        peers = [other.value for other in fixed if other.units & quantity.units]
        quantity.options = [
            new
            for new in quantity.options
            if all(new != other.value for other in fixed) and all((new < p) == (quantity.value < p) for p in peers)
        ] or [quantity.value]
    yield from [Quantities(source, free)] if free else []


def _counts_another(source: AlignedDialogue, place: Place, value: Decimal) -> bool:
    """Whether the numeral's unit names a slot that does not hold it, as in "4 star" beside a label of 4 nights."""
    unit = re.match(r"[ -]([a-z]{4,}?)s?\b", source.after(place).lower())
    if not unit or unit[1] in FUNCTION_WORDS or value > 10:
        return False
    schema, own = source.sampler.schema, source.of_kind(*QUANTITIES)
    holding = {x.slot for x in own if any(n.value == value for s in x.spellings for n in numerals_in(s))}
    about = (f"{x.slot} {schema[x.slot].description} {source.lines[2 * x.turn + 1]}" for x in own if x.slot in holding)
    if unit[1] in " ".join(about).lower():
        return False
    domains = set(map(domain_of, holding))
    others = (slot for slot in schema if domain_of(slot) in domains and source.sampler.kind_of_slot(slot) == "number")
    return any(unit[1] in name_of(slot).lower() for slot in others)


def _units(source: AlignedDialogue, place: Place) -> Iterator[str]:
    before, after = source.before(place), source.after(place)
    yield from ["money"] if re.search(r"[£$€₹] ?$", before) else []
    yield from re.findall(r"^[ -]?([a-z]{3,}?)s?\b", after.lower())
    if re.search(r"\b(or|to|not|than|and) \W?$|-$", before) or re.match(r",? (or|to|not|and) |-", after):
        yield f"line {place.line}"


def _worked_out(found: list[Quantity]) -> set[Decimal]:
    """The values that take part in a sum or a product. Small ones count only within one utterance."""
    values, worked = {quantity.value: quantity for quantity in found}, set()
    for one, other in combinations([quantity for quantity in found if quantity.value][:40], 2):
        for result in (one.value + other.value, one.value * other.value):
            if (third := values.get(result)) and third is not one and third is not other:
                lines = set.intersection(*({place.line for place in q.places} for q in (one, other, third)))
                worked |= {one.value, other.value, result} if lines or result > 20 else set()
    return worked


def _is_plain(source: AlignedDialogue, quantity: Quantity) -> bool:
    """Whether the numerals are all that says the value. One stays, since "a", "one" and the verbs around it do."""
    if quantity.value in (0, 1):
        return False
    for label in quantity.labels:
        own = [place for place in quantity.places if place.line == 2 * label.turn + 1]
        line, rivals = source.lines[2 * label.turn + 1], sum(x.turn == label.turn for x in quantity.labels)
        if (
            label.kind == "number"
            and quantity.value < 13
            and (len(own) < rivals and not (own and _SHARED.search(line)))
        ):
            return False
        if label.kind == "number" and quantity.value < 7 and _COMPANIONS.search(line):
            return False
    for place in quantity.places:
        glued = re.search(r"\d[:/.,]$|[A-Za-z]$", source.before(place)) or re.match(r"[:/,]\d", source.after(place))
        if glued or (quantity.value < 10 and _LISTING.search(source.lines[place.line])):
            return False
    return not any(_has_other_spelling(source, label, quantity.value) for label in quantity.labels)


def _has_other_spelling(source: AlignedDialogue, label: Label, value: Decimal) -> bool:
    """As "a fortnight" is of "2 weeks", or whether its numeral is part of another amount, as in "2 grand"."""
    sizes = set(map(size_of, readings_of(label.kind, label.spellings[0], SOME_DAY) or ()))
    for line in source.rest:
        for start, end, readings in expressions_in(label.kind, line):
            plain, equal = plain_value(label.kind, line[start:end]), not sizes.isdisjoint(map(size_of, readings))
            within = plain is None and readings and any(n.value == value for n in numerals_in(line[start:end]))
            if (equal and plain != value) or within:
                return True
    return False


def _options(source: AlignedDialogue, quantity: Quantity, limits: dict[str, list[object]]) -> Iterator[Decimal]:
    """`limits` are the labelled sizes of each kind. Those that no numeral shows must not be passed either."""
    sampler, labels = source.sampler, quantity.labels
    first = max(labels, key=lambda label: sampler.is_closed(label.slot))
    spelt = any(source.text(place)[0].isalpha() for place in quantity.places)
    hidden = {
        label: [size_of(size) for size in limits[label.kind] if label.kind == "duration" or not _is_shown(source, size)]
        for label in labels
    }
    for new in sampler.numbers_near(first.slot, quantity.value):
        if new not in (0, 1, quantity.value) and not (spelt and new % 1):
            forms = {label: with_number(label.spellings[0], new) for label in labels}
            if all(sampler.admits(x.slot, form) and _keeps_rank(x, form, hidden[x]) for x, form in forms.items()):
                yield new


def _is_shown(source: AlignedDialogue, reading: object) -> bool:
    return any(numeral.value == size_of(reading) for line in source.rest for numeral in numerals_in(line))


def _keeps_rank(label: Label, new: str, sizes: list[object]) -> bool:
    if not sizes:
        return True
    before, after = (readings_of(label.kind, text, SOME_DAY) for text in (label.spellings[0], new))
    if not before or not after:
        return not before
    old, size = size_of(before[0]), size_of(after[0])
    return all(other == old or (size != other and (size < other) == (old < other)) for other in sizes)
