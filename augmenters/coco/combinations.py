"""Which slots users say together, counted in the data."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

from fewturn.dialogues.align import find
from fewturn.dialogues.model import Dialogue, Turn, domain_of
from fewturn.dialogues.normalize import is_implicit
from fewturn.dialogues.schema import Schema
from fewturn.errors import unknown

COMBINATIONS = ("frequent", "neutral", "rare")

_FREQUENT = 0.15
"""The share of the turns that say a slot which must also say another, for that one to be its frequent partner."""
_ODD = 0.6
"""Two slots are an odd pair when they share fewer dialogues than this part of what chance would give them."""
_EVIDENCE = 8
"""The dialogues that chance must give to a pair before their absence means anything."""

Partners = dict[str, frozenset[str]]


def combination(name: str) -> str:
    if (kind := str(name).strip().lower()) not in COMBINATIONS:
        raise unknown("kind of combinations", name, COMBINATIONS)
    return kind


def _brings_up(turn: Turn, value: str) -> bool:
    return is_implicit(value) or bool(find(value, turn.user) and not find(value, turn.system))


def count_partners(schema: Schema, dialogues: Iterable[Dialogue]) -> dict[str, Partners]:
    """For each of `COMBINATIONS`, the slots that may join each slot in a turn.

    Neutral is the rest of the domain less its odd pairs: alternatives, such as a name and a cuisine, that users
    seldom give in one dialogue. Rare is neutral less frequent.
    """
    turns: Counter[tuple[str, str]] = Counter()
    whole: Counter[tuple[str, str]] = Counter()
    sizes: Counter[str] = Counter()
    for dialogue in dialogues:
        said = [
            {slot for slot, values in changed.items() if any(_brings_up(turn, value) for value in values)}
            for turn, changed in zip(dialogue.turns, dialogue.changes(), strict=True)
        ]
        anywhere = {slot for slots in said for slot in slots}
        turns.update(pair for slots in said[dialogue.context_turns :] for pair in product(slots, slots))
        whole.update(product(anywhere, anywhere))
        sizes.update(set(map(domain_of, anywhere)))

    def is_odd(one: str, other: str) -> bool:
        expected = whole[one, one] * whole[other, other] / max(sizes[domain_of(one)], 1)
        return expected >= _EVIDENCE and whole[one, other] < _ODD * expected

    frequent, neutral = {}, {}
    for slot in schema:
        others = [other for other in schema if other != slot and domain_of(other) == domain_of(slot)]
        frequent[slot] = frozenset(o for o in others if turns[slot, o] > _FREQUENT * turns[slot, slot])
        neutral[slot] = frequent[slot] | {other for other in others if not is_odd(slot, other)}
    return {"frequent": frequent, "neutral": neutral, "rare": {slot: neutral[slot] - frequent[slot] for slot in schema}}
