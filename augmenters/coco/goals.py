"""A counterfactual goal for a turn: drop a slot, change the values, add slots."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from random import Random

from fewturn.dialogues.align import find
from fewturn.dialogues.model import State, Values
from fewturn.dialogues.normalize import is_implicit, is_time, join_items, normalize, split_items
from fewturn.dialogues.schema import Schema

from .combinations import Partners
from .cues import Cue
from .sites import Site
from .values import NewValues, is_yes

_ATTEMPTS = 20
MOST_ADDED = 2
_FULL = 3
_MINUTES_APART = (10, 30)


@dataclass(frozen=True)
class Goal:
    """What the user is to say in reply to `system`."""

    system: str
    values: dict[str, str]
    accepted: frozenset[str] = frozenset()
    """The slots whose values only the system said. The user may accept them without repeating them."""
    others: tuple[str, ...] = ()
    """The dialogue's values. Those that are not the goal's must not come up."""
    topics: tuple[tuple[str, ...], ...] = ()
    """Groups of words that show a domain. The user must say one of each."""
    held: State = field(default_factory=dict)
    """The history's values. To agree to one again changes nothing."""
    history: tuple[tuple[str, str], ...] = ()
    """What the system and the user said in each earlier turn."""
    cues: dict[str, Cue] = field(default_factory=dict)


def goal_at(site: Site, values: dict[str, str]) -> Goal:
    accepted = (slot for slot in values if slot in site.updates and site.is_protected(slot) and not site.said(slot))
    labels = (item for turn in site.dialogue.turns for own in (turn.state or {}).values() for item in _items(own))
    others = tuple(dict.fromkeys(labels))
    return Goal(site.turn.system, values, frozenset(accepted), others, held=site.held, history=site.history)


def _items(values: Values) -> list[str]:
    return [item for value in values[:1] if not is_implicit(value) for item in split_items(value)]


def state_after(site: Site, goal: Goal, schema: Schema) -> State:
    """The history's state with the goal on top, so that a dropped slot goes back to its earlier value. A list grows."""
    kept = {slot: update.values for slot, update in site.updates.items() if goal.values.get(slot) == update.values[0]}
    new = {
        slot: (join_items([*_items(site.before.get(slot, ())), value]) if schema[slot].many else value,)
        for slot, value in goal.values.items()
    }
    return site.before | new | kept


def draw_goal(
    site: Site, partners: Partners, compatible: Partners, source: NewValues, rng: Random, most: int = MOST_ADDED
) -> Goal | None:
    """A goal that differs from the turn's own and keeps the schema's constraints, or None.

    Up to `most` slots are added. Each is among the `partners` of every slot kept, and `compatible` with the others.
    """
    original = {slot: update.values[0] for slot, update in site.updates.items()}
    for _ in range(_ATTEMPTS):
        values = _values(site, _slots(site, partners, compatible, source, rng, most), source, rng)
        if values and values != original and keeps_constraints(site.before, values, source):
            return goal_at(site, values)
    return None


def keeps_constraints(state: State, new: Mapping[str, str], source: NewValues) -> bool:
    """Whether `new` fits into `state`. What the real labels break among themselves is not its doing."""
    whole = {slot: values[0] for slot, values in state.items() if values} | dict(new)
    return not any(one in new or other in new for one, other in source.pool.constraints.violations(whole))


def _slots(
    site: Site, partners: Partners, compatible: Partners, source: NewValues, rng: Random, most: int
) -> list[str]:
    kept = list(site.updates)
    loose = [slot for slot in kept if not site.is_protected(slot) and not site.is_foretold(slot)]
    dropped = [rng.choice(loose)] if loose and len(kept) > 1 else []
    kept = [slot for slot in kept if slot not in dropped]
    offered = any(map(site.is_protected, kept))
    added: list[str] = []
    for slot in rng.sample(list(source.schema), len(source.schema)):
        if len(added) == most or len(kept) + len(added) >= _FULL:
            break
        free = slot in dropped or (slot not in site.before and slot not in kept)
        if not (free and all(slot in partners[k] for k in kept) and all(slot in compatible[a] for a in added)):
            continue
        # To take the system's offer and ask for something that it has just said otherwise would be a contradiction.
        if not (offered and any(find(value, site.turn.system) for value in source.pool.known[slot])):
            added.append(slot)
    return kept + (added or dropped)


def _values(site: Site, slots: Iterable[str], source: NewValues, rng: Random) -> dict[str, str] | None:
    values = {slot: site.updates[slot].values[0] for slot in slots if slot in site.updates and site.is_protected(slot)}
    drawn = [slot for slot in slots if slot not in values]
    for slot in drawn:
        old = site.updates[slot].values if slot in site.updates else ()
        held, taken = site.before.get(slot, ()), (value for value in values.values() if not is_implicit(value))
        value = source.draw(slot, rng, [*held, *_items(held), *taken, *old])
        if value is None and old and (is_yes(old[0]) or not is_implicit(old[0])):
            value = old[0]
        if value is not None:
            values[slot] = value
        elif old:
            return None
    for first, second in source.pool.constraints.ordered:
        if first in drawn and second in drawn and not _bring_together(values, first, second, source, rng):
            return None
    return {slot: values[slot] for slot in rng.sample(list(values), len(values))}


def _bring_together(values: dict[str, str], first: str, second: str, source: NewValues, rng: Random) -> bool:
    """Put the `second` time shortly after the `first`, unless it must come from a closed set."""
    if not is_time(values.get(first, "")) or source.pool.is_closed(second):
        return True
    hour, minute = map(int, normalize(values[first]).split(":"))
    later = (60 * hour + minute + gap for gap in range(_MINUTES_APART[0], _MINUTES_APART[1] + 1))
    times = [f"{minutes // 60:02}:{minutes % 60:02}" for minutes in later if minutes < 24 * 60]
    times = [
        time for time in times if (int(time[3:]) % 5 and source.is_unseen(time) if minute % 5 else time[4] in "05")
    ]
    if times:
        values[second] = rng.choice(times)
    return bool(times)
