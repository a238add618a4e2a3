"""What a turn does to a slot, and the state that a run of such updates gives."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from fewturn.dialogues.align import Span
from fewturn.dialogues.model import DONTCARE, Dialogue, Turn
from fewturn.dialogues.normalize import normalize
from fewturn.values import join_items

Action = Literal["set", "add", "remove", "withdraw", "decline", "doubt"]
"""A doubt is a change that lost to "no change". It leaves the value, and takes its own chance off the confidence."""

SURE = 0.9
"""A value with a lower confidence is one to confirm."""


class Update(NamedTuple):
    slot: str
    action: Action
    value: str = ""
    """The slot's value, or one item of its list."""
    confidence: float = 1.0
    source: Span | None = None
    words: str = ""
    """What the value was read from, where that says more than it does, as "10 am" does for 10:00."""


Held = dict[str, tuple[Update, ...]]
"""For each slot the updates that stand: one for its value or for each item, or the one that declined it."""


def applied(held: Held, updates: Iterable[Update]) -> Held:
    """What stands after a turn, for live and batch tracking alike."""
    held = dict(held)
    for update in updates:
        items = tuple(item for item in held.get(update.slot, ()) if item.value not in ("", DONTCARE))
        key = normalize(update.value)
        if update.action == "add":
            held[update.slot] = items if any(normalize(item.value) == key for item in items) else (*items, update)
        elif update.action == "remove":
            if gone := _named(items, key):
                held[update.slot] = tuple(item for item in items if item is not gone)
        elif update.action == "doubt":
            if update.slot in held and not any(normalize(item.value) == key for item in items):
                held[update.slot] = tuple(_doubted(item, update.confidence) for item in held[update.slot])
        elif update.action == "withdraw":
            held[update.slot] = ()
        else:
            earlier = (item.confidence for item in items if normalize(item.value) == key)
            held[update.slot] = (update._replace(confidence=max([update.confidence, *earlier])),)
    return {slot: items for slot, items in held.items() if items}


def _doubted(item: Update, chance: float) -> Update:
    """A correction stays certain."""
    return item if item.confidence == 1 else item._replace(confidence=item.confidence * (1 - chance))


def changes(updates: Iterable[Update]) -> list[Update]:
    return [update for update in updates if update.action != "doubt"]


def _named(items: Iterable[Update], key: str) -> Update | None:
    """The item that `key` is, or else a longer or shorter wording of."""
    words = {item: set(normalize(item.value).split()) for item in items}
    asked = set(key.split())
    nested = [item for item, own in words.items() if own <= asked or asked <= own]
    return min(nested, key=lambda item: len(words[item] ^ asked), default=None)


def texts(held: Mapping[str, tuple[Update, ...]]) -> dict[str, str]:
    """The state as text."""
    return {
        slot: join_items([item.value for item in items]) if len(items) > 1 else items[0].value
        for slot, items in held.items()
        if items[0].action != "decline"
    }


def labelled(dialogue: Dialogue, updates: Iterable[Sequence[Update]]) -> Dialogue:
    """The dialogue with the states that these updates of its turns give, in place of any labels."""
    held: Held = {}
    turns = []
    for turn, own in zip(dialogue.turns, updates, strict=True):
        held = applied(held, own)
        declined = tuple(update.slot for update in own if update.action == "decline")
        turns.append(Turn(turn.system, turn.user, {s: (text,) for s, text in texts(held).items()}, declined=declined))
    return replace(dialogue, turns=turns)


def drafted(dialogue: Dialogue, updates: Sequence[Sequence[Update]]) -> Dialogue:
    """As `labelled`, and marked as a tracker's unchecked work."""
    unsure = frozenset(
        (index, u.slot) for index, own in enumerate(updates) for u in changes(own) if u.confidence < SURE
    )
    return replace(labelled(dialogue, updates), draft=True, unsure=unsure)
