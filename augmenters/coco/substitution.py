"""Value substitution: the user's own words with other values in them."""

from random import Random

from fewturn.augmentation.surface import spell, splice
from fewturn.dialogues.mentions import Range
from fewturn.dialogues.model import Turn

from .goals import keeps_constraints
from .sites import Site
from .values import NewValues

_ATTEMPTS = 20


def substitute(site: Site, source: NewValues, rng: Random) -> Turn | None:
    """The turn with each value redrawn that the user says and the system does not, or None if there is none."""
    text, state = site.turn.user, site.turn.state or {}
    groups = _groups(site)
    for _ in range(_ATTEMPTS if groups else 0):
        new: dict[str, str] = {}
        pieces: dict[Range, str] = {}
        for slots in groups:
            old = [value for slot in slots for value in (*state[slot], *site.before.get(slot, ()))]
            value = source.draw(max(slots, key=source.pool.is_closed), rng, [*old, *new.values()], old[0])
            if value is not None and all(source.pool.admits(slot, value) for slot in slots):
                new |= dict.fromkeys(slots, value)
                pieces |= {(a, b): spell(value, text[a:b]) for slot in slots for a, b in site.said(slot)}
        if new and keeps_constraints(state, new, source):
            return Turn(site.turn.system, splice(text, pieces)[0], state | {slot: (v,) for slot, v in new.items()})
    return None


def _groups(site: Site) -> list[list[str]]:
    """The slots to redraw. Those that share a mention, as in "make both 2", change together or not at all."""
    groups: list[list[str]] = []
    for slot in filter(site.said, site.updates):
        linked = [group for group in groups if any(set(site.said(slot)) & set(site.said(other)) for other in group)]
        groups = [*(group for group in groups if group not in linked), [*(s for group in linked for s in group), slot]]
    return [group for group in groups if not any(map(site.is_protected, group))]
