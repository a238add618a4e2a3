"""Values for a counterfactual turn: the data's own, or unseen ones from a pool for training or one for testing."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from random import Random
from typing import Literal

from fewturn.augmentation.pool import ValuePool
from fewturn.dialogues import generators
from fewturn.dialogues.align import find
from fewturn.dialogues.inference import is_yes_no, seen_values
from fewturn.dialogues.model import Dialogue, name_of
from fewturn.dialogues.normalize import BOOLEANS, is_implicit, is_number, is_time, normalize
from fewturn.dialogues.schema import Schema
from fewturn.errors import unknown

Side = Literal["train", "test"]
UNSEEN_SHARES = {"in-domain": 0.0, "mixed": 0.5, "unseen": 1.0}
_ATTEMPTS = 40

# Model-written. No other generator of values in fewturn uses these words.
_WORDS = """acacia alder alpine antler arbor aspen atlas aurora avalon bamboo banner basil bayside beaumont bellamy
    bishop blossom bramble bristow buckley cactus calloway camden canyon carlisle cascade chandler cherry chestnut
    cinnamon clayton cobalt comet conway coral cypress dakota delta denver dover drake dunmore eagle eastman elmwood
    ember everest fairfax fenwick finch fletcher fremont galaxy garnet ginger glacier goodwin griffin hadley hamilton
    hawthorne hazel hickory holloway horizon hudson indigo jasmine jasper juniper kendall kestrel kingsley lagoon
    langdon laurel lexington lincoln linden lotus madison magnolia marlow mercer mirage monarch monroe montana mosaic
    napa nectar norwood oasis onyx orchid osprey panther pelican pepper phoenix pioneer poplar prairie preston quartz
    radcliffe redwood remington riviera rowan saffron sapphire sequoia sheldon sierra sparrow spencer sterling sycamore
    tamarind thornton timber topaz trident tucson vanilla vernon vista walnut warwick whitman windsor yukon zephyr"""


def side_of(value: str) -> Side:
    """The one pool that may hold `value`, whatever the slot, the data or the seed."""
    key = normalize(value)
    return (
        "test" if (int(key) // 10 if key.isdecimal() and is_number(key) else zlib.crc32(key.encode())) % 2 else "train"
    )


def unseen_share(values: str) -> float:
    if (kind := str(values).strip().lower()) not in UNSEEN_SHARES:
        raise unknown("kind of values", values, UNSEEN_SHARES)
    return UNSEEN_SHARES[kind]


class NewValues:
    """An unseen value stands in none of the `dialogues`. Closed sets and weekdays keep their usual values."""

    def __init__(self, schema: Schema, dialogues: Sequence[Dialogue], values: str, side: Side) -> None:
        self.schema, self.side, self.unseen = schema, side, unseen_share(values)
        self.pool = ValuePool(schema, _spoken(dialogues), invented=0)
        listed = (*seen_values(dialogues).values(), *(slot.values for slot in schema.values()))
        self._seen = {normalize(value) for values in listed for value in values}
        self._words = [word for word in _WORDS.split() if side_of(word) == side]

    def draw(self, slot: str, rng: Random, avoid: Collection[str] = ()) -> str | None:
        """A value other than those to `avoid`. A yes/no slot is only ever affirmed, since a "no" reads as dontcare."""
        taken = set(map(normalize, avoid))
        if is_yes_no(self.schema[slot]):
            return next((v for v in self.schema[slot].values if is_yes(v) and not any(map(is_yes, taken))), None)
        usual = self.pool.is_closed(slot) or self.schema[slot].type == "day"
        unseen = not usual and rng.random() < self.unseen
        for _ in range(_ATTEMPTS):
            value = self._invent(slot, rng) if unseen else self._usual(slot, rng)
            if value is not None and normalize(value) not in taken and (not unseen or self.is_unseen(value)):
                return value
        return None

    def is_unseen(self, value: str) -> bool:
        return side_of(value) == self.side and normalize(value) not in self._seen

    def _usual(self, slot: str, rng: Random) -> str | None:
        return self.pool.draw(slot, rng) if self.pool.known[slot] or self.schema[slot].type != "open" else None

    def _invent(self, slot: str, rng: Random) -> str:
        """A time at an odd minute, a count in the twenties or thirties, a date, a code or a name."""
        kind, example = self.schema[slot].type, rng.choice(self.pool.known[slot] or [""])
        if kind == "time" or is_time(example):
            return f"{rng.randrange(6, 24):02}:{5 * rng.randrange(12) + rng.randint(1, 4):02}"
        if kind == "number":
            large = is_number(example) and not 0 <= float(normalize(example)) < 20
            return generators.number_like(normalize(example), rng) if large else str(rng.randrange(20, 40))
        if generators.is_date(example) or any(map(str.isdigit, example)):
            return generators.value_like(example, rng)
        words = example.split()
        if len(words) == 1 and "name" not in name_of(slot):  # with its ending, it looks like a word of the same kind
            return generators.cased_like(example, rng.choice(self._words)[:5].rstrip("aeiouy") + _ending(example))
        name = rng.sample(self._words, rng.choice((1, 2, 2)))
        last = words[-1:] if len(words) > 1 and rng.random() < 0.4 else []
        return generators.cased_like(example, " ".join([*name, *last]).lower())


def is_yes(value: str) -> bool:
    return BOOLEANS.get(normalize(value), False)


def _ending(word: str) -> str:
    return word[-4:].lower().lstrip("bcdfghjklmnpqrstvwxz")


def _spoken(dialogues: Iterable[Dialogue]) -> dict[str, list[str]]:
    """Each slot's values that their own turn says. That leaves out most misspelt labels."""
    spoken: dict[str, dict[str, str]] = defaultdict(dict)
    for dialogue in dialogues:
        for turn, changed in zip(dialogue.turns, dialogue.changes(), strict=True):
            for slot, value in ((slot, values[0]) for slot, values in changed.items() if values):
                new = not is_implicit(value) and normalize(value) not in spoken[slot]
                if new and (find(value, turn.user) or find(value, turn.system)):
                    spoken[slot][normalize(value)] = value
    return {slot: list(values.values()) for slot, values in spoken.items()}
