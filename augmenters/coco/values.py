"""Values for a counterfactual turn: the data's own, or unseen ones from a pool for training or one for testing."""

import zlib
from collections.abc import Collection, Sequence
from random import Random
from typing import Literal

from fewturn.augmentation.invent import EXAMPLES
from fewturn.augmentation.lexicon import PLACE_WORDS
from fewturn.augmentation.sampler import ValueSampler
from fewturn.augmentation.surface import cased_like
from fewturn.dialogues.inference import is_yes_no, seen_values
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.normalize import BOOLEANS, is_number, normalize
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
    """An unseen value stands in none of the `dialogues`. Closed sets and weekdays keep their usual values.

    So do common words, unless all values are to be `unseen`: then a name takes their place.
    """

    def __init__(self, schema: Schema, dialogues: Sequence[Dialogue], values: str, side: Side) -> None:
        self.schema, self.side, self.unseen = schema, side, unseen_share(values)
        self.pool = ValueSampler(schema, dialogues, invented=0)
        listed = (*seen_values(dialogues).values(), *(slot.values for slot in schema.values()))
        self._seen = {normalize(value) for values in listed for value in values}

    def draw(self, slot: str, rng: Random, avoid: Collection[str] = (), like: str = "") -> str | None:
        """A value other than those to `avoid`. A yes/no slot is only ever affirmed, since a "no" reads as dontcare."""
        taken, kind = set(map(normalize, avoid)), self.pool.kind_of_slot(slot)
        if is_yes_no(self.schema[slot]):
            return next((v for v in self.schema[slot].values if is_yes(v) and not any(map(is_yes, taken))), None)
        closed = self.pool.is_closed(slot)
        usual = closed or self.schema[slot].type == "day" or (kind == "words" and self.unseen < 1)
        unseen = not usual and rng.random() < self.unseen
        if not (unseen or self.pool.known[slot] or kind != "words"):
            return None
        for _ in range(_ATTEMPTS):
            value = self._invent(slot, kind, rng) if unseen else self.pool.draw(slot, rng, "" if closed else like)
            fresh = value is not None and normalize(value) not in taken
            if value and fresh and (not unseen or (self.is_unseen(value) and self.pool.admits(slot, value))):
                return value
        return None

    def is_unseen(self, value: str) -> bool:
        return side_of(value) == self.side and normalize(value) not in self._seen

    def _invent(self, slot: str, kind: str, rng: Random) -> str:
        """Times fall on odd minutes, small counts in the twenties or thirties, and names have words of their own."""
        example = rng.choice(self.pool.known[slot] or [EXAMPLES.get(kind, "name")])
        if kind == "time":
            return f"{rng.randrange(6, 24):02}:{5 * rng.randrange(12) + rng.randint(1, 4):02}"
        if kind == "number" and not (is_number(example) and float(normalize(example)) >= 20):
            return str(rng.randrange(20, 40))
        if kind not in ("words", "venue"):
            return self.pool.invent(slot, example, kind, rng)
        last = [word for word in example.lower().split()[1:][-1:] if word in PLACE_WORDS]
        return cased_like(example, " ".join([*rng.sample(_WORDS.split(), rng.choice((1, 2, 2))), *last]))


def is_yes(value: str) -> bool:
    return BOOLEANS.get(normalize(value), False)
