"""`nshot`: new dialogues chained from the turn pairs of a few real ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Any

from datasets import Dataset

from fewturn.augmentation.chunks import Chunk, Notation
from fewturn.augmentation.contract import Augmenter, Origin, for_domain
from fewturn.augmentation.delexicalize import cut, digressions
from fewturn.augmentation.invent import pick
from fewturn.augmentation.realize import Realizer
from fewturn.augmentation.sampler import ValueSampler
from fewturn.dialogues.model import Dialogue, name_of

_WALKS = 5
Slots = frozenset[str]


@dataclass(frozen=True, slots=True)
class Link:
    """A turn pair, or several that must stay together, and its function: the slots filled around it.

    `past` and `first` are those before and after its first pair, and `current` and `next` those after its last pair
    and after the following one. `past` is None at the start of a dialogue and `next` at its end, since an empty state
    marks neither.
    """

    number: int
    chunk: Chunk
    origin: Origin
    kinds: tuple[tuple[str, ...], ...]
    digresses: bool
    past: Slots | None
    first: Slots
    current: Slots
    next: Slots | None


class Chains:
    """The turn pairs of one domain. B may follow A when B's past and current slots are A's current and next."""

    def __init__(self, dialogues: Sequence[Dialogue], domain: str, pool: ValueSampler) -> None:
        self.domain = domain
        self.longest = 2 * max(len(dialogue.turns) for dialogue in dialogues)
        self.starts: list[Link] = []
        self.followers: dict[tuple[Slots, Slots], list[Link]] = defaultdict(list)
        self.real: set[int] = set()
        notation = Notation({name_of(slot): slot for slot in pool.schema.restricted([domain])})
        numbers: dict[tuple[object, ...], int] = {}
        for dialogue in dialogues:
            chain, origin = [], Origin.of(dialogue)
            for kinds, key in _functions(dialogue, pool):
                if key not in numbers:
                    numbers[key] = len(numbers)
                    for chunk in notation.read(key[0], f"Dialogue {dialogue.id!r}"):
                        link = Link(numbers[key], chunk, origin, kinds, *key[1:])
                        (self.starts if link.past is None else self.followers[link.past, link.first]).append(link)
                chain.append(numbers[key])
            self.real.add(hash(tuple(chain)))

    def walk(self, rng: Random) -> list[Link] | None:
        """A random path from a real start to a real end that uses no pair twice, or None at a dead end."""
        chain: list[Link] = []
        used: set[int] = set()
        choices, flags = self.starts, 0
        while len(chain) < self.longest:
            link = _pick(choices, used, flags, rng)
            if link is None or (link.digresses and any(x.digresses and x.origin != link.origin for x in chain)):
                break
            chain.append(link)
            if link.next is None:
                return chain
            used.add(link.number)
            choices, flags = self.followers.get((link.current, link.next), []), link.chunk.effect.after(flags)
        return None


def _functions(dialogue: Dialogue, pool: ValueSampler) -> Iterator[tuple[tuple[tuple[str, ...], ...], tuple[Any, ...]]]:
    """The kinds of each link's turns, and its text with the last five fields of `Link`."""
    pairs = cut(dialogue, pool)
    filled = [None, *(frozenset(turn.state or ()) for turn in dialogue.turns), None]
    asides = {number for turns in digressions(pairs) for number in turns[1:]}
    inside = asides.union(*(range(pair.tied + 1, number + 1) for number, pair in enumerate(pairs)))
    for start, stop in pairwise(number for number in range(len(pairs) + 1) if number not in inside):
        text, digresses = "\n".join(map(str, pairs[start:stop])), not asides.isdisjoint(range(start, stop))
        kinds = tuple(turn.kinds for turn in dialogue.turns[start:stop])
        yield kinds, (text, digresses, *filled[start : start + 2], *filled[stop : stop + 2])


def _pick(choices: list[Link], used: set[int], flags: int, rng: Random) -> Link | None:
    if choices:  # the first try nearly always fits, which spares a pass over all choices
        link = pick(choices, rng)
        if link.number not in used and link.chunk.effect.allows(flags):
            return link
    fitting = [link for link in choices if link.number not in used and link.chunk.effect.allows(flags)]
    return rng.choice(fitting) if fitting else None


class NShot(Augmenter):
    """Samples a chain of compatible turn pairs, fills in values, and rebuilds the states from each pair's changes."""

    name = "nshot"

    def __init__(self, dataset: Dataset, **settings: Any) -> None:
        super().__init__(dataset, **settings)
        self.realizer = Realizer(self.pool)
        self.chains = {name.casefold(): Chains(own, name, self.pool) for name, own in self.by_domain().items()}
        self.real_chains = frozenset(chain for chains in self.chains.values() for chain in chains.real)

    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        chains = for_domain(self.chains, source, rng)
        if chains is None:
            return None
        for _ in range(_WALKS):
            chain = chains.walk(rng)
            if chain and (filled := self.realizer.fill([link.chunk for link in chain], rng)):
                for turn, kinds in zip(filled.turns, (own for link in chain for own in link.kinds), strict=True):
                    turn.kinds = kinds
                donors = [donor for drawn in filled.drawn if (donor := self.pool.donor(*drawn))]
                made = self.synthetic(filled.turns, (chains.domain,), [*(link.origin for link in chain), *donors])
                made.spans, made.chain = filled.spans, hash(tuple([link.number for link in chain]))
                return made
        return None
