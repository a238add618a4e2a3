"""Choosing the chunks of a dialogue: an opening, middles up to a target length, and a closing."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Generic, NamedTuple, TypeVar

from fewturn.augmentation.chunks import Chunk, Effect, Mark, Notation, expand, is_silent, utterances
from fewturn.augmentation.contract import Origin
from fewturn.augmentation.invent import pick
from fewturn.dialogues.model import name_of
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError

from .pack import KINDS, MAX_TURNS, Entry, Pack
from .slots import declared_by, full_names, named, realizer_of

_T = TypeVar("_T")
_DETOURS = (0, 1, 1, 2)
"""How many chunks of a dialogue may fill no new slot, as drift does. Long dialogues get more."""
_MAX_CHANGES = 3
_MAX_MENUS = 20_000


class ChunkOption(NamedTuple):
    chunk: Chunk
    origin: Origin
    entry: int


class Menu(Generic[_T]):
    """A weighted choice."""

    def __init__(self, weighted: Sequence[tuple[_T, float]]) -> None:
        self.items = [item for item, _ in weighted]
        self.sums = list(accumulate(weight for _, weight in weighted))
        self.total, self.last = self.sums[-1] if weighted else 0.0, len(weighted) - 1

    def pick(self, rng: Random) -> _T:
        return self.items[bisect(self.sums, rng.random() * self.total, 0, self.last)]


class Grammar:
    """A checked pack, ready to draw from. `data` is the schema of the rows at hand, and `place` names the pack."""

    def __init__(self, pack: Pack, domain: str, data: Schema, place: str, credit: str = "") -> None:
        self.domain, self.length, self.mind_changes = domain, pack.length, pack.mind_changes
        names = full_names(pack, domain, data)
        self.realizer = realizer_of(pack, names, data, place)
        self.notation = Notation(names, pack.fillers)
        self.donors = {
            (names[name], value): Origin(example.sources, example.digests)
            for name, slot in pack.slots.items()
            for example in slot.examples
            for value in (expand(example.text, place) if example.sources else ())
        }
        """The dialogue that each example came from."""
        self.declared = declared_by(pack, names)

        def bits(slots: Sequence[str]) -> int:
            return self.notation.flags.of(named(names, slots, f"{place}, rules"))

        self.filled = bits(list(names))
        self.required = bits(pack.rules.required)
        self.together = [bits(group) for group in pack.rules.together]
        self.exclusive = [bits(group) for group in pack.rules.exclusive]
        self.not_after = [(bits([slot]), bits(others)) for slot, others in pack.rules.not_after.items()]
        self.choices = {kind: self._choices(kind, getattr(pack, kind), place, credit) for kind in KINDS}
        self._menus: dict[tuple[str, int, int], Menu[tuple[Effect, Menu[ChunkOption]]]] = {}
        if not self._menu("openings", 0, 0).items:
            raise FewturnError(
                f"{place}: every opening needs an earlier value or breaks a rule. Add one that does not."
            )

    def _choices(self, kind: str, entries: Sequence[Entry], place: str, credit: str) -> dict[Effect, Menu[ChunkOption]]:
        """The chunks of one kind, grouped by their effect under the rules."""
        groups: dict[Effect, list[tuple[ChunkOption, float]]] = defaultdict(list)
        for number, entry in enumerate(entries):
            here = f"{place}, {kind[:-1]} {number + 1}"
            speakers = [speaker for speaker, _ in utterances(entry.text, here)]
            if kind != "openings" and speakers[0] != "system":
                raise FewturnError(f"{here} must start with the system. Put an S: line first.")
            if kind != "closings" and speakers[-1] != "user":
                raise FewturnError(f"{here} must end with the user. Put a U: line last.")
            chunks = self.notation.read(entry.text, here)
            if not chunks:
                raise FewturnError(f"{here} can never be used, as its placeholders contradict each other. Mend them.")
            origin = Origin(entry.sources or ((credit,) if credit else ()), entry.digests)
            for chunk in chunks:
                self._check_values(chunk, here)
                if effect := self._ruled(chunk.effect):
                    groups[effect].append((ChunkOption(chunk, origin, number), chunk.share * entry.weight))
        return {effect: Menu(options) for effect, options in groups.items()}

    def _check_values(self, chunk: Chunk, place: str) -> None:
        pool = self.realizer.sampler
        for mark in (part for turn in chunk.turns for line in turn for part in line[0] if isinstance(part, Mark)):
            if mark.op not in ("fill", "code") and not is_silent(mark) and not pool.can_draw(mark.slot):
                name = name_of(mark.slot)
                raise FewturnError(f"{place}: {name} has no value to say. List some, or write [{name}=yes].")

    def _ruled(self, effect: Effect) -> Effect | None:
        forbids = effect.forbids
        for slot, others in self.not_after:
            forbids |= others if effect.on & slot else 0
        for group in self.exclusive:
            if (effect.on & group).bit_count() > 1:
                return None
            forbids |= group & ~effect.on if effect.on & group else 0
        return effect._replace(forbids=forbids)

    def _menu(self, kind: str, flags: int, wanted: int) -> Menu[tuple[Effect, Menu[ChunkOption]]]:
        """The chunks that may come next; if any slots are `wanted`, those that fill one of them."""
        menu = self._menus.get((kind, flags, wanted))
        if menu is None:
            if len(self._menus) > _MAX_MENUS:
                self._menus.clear()
            fitting = [
                ((effect, options), options.total)
                for effect, options in self.choices[kind].items()
                if effect.allows(flags) and (not wanted or effect.on & wanted)
            ]
            menu = self._menus[kind, flags, wanted] = Menu(fitting)
        return menu

    def sample(self, rng: Random) -> list[ChunkOption] | None:
        """A skeleton, or None if the slots that the rules ask for cannot be filled from where it started."""
        chosen: list[ChunkOption] = []
        used: set[int] = set()
        flags = turns = 0
        target = pick(range(self.length[0], self.length[1] + 1), rng)
        detours, changes = pick(_DETOURS, rng) + target // 8, _MAX_CHANGES
        menu = self._menu("openings", 0, 0)
        while menu.items and turns < MAX_TURNS:
            effect, options = menu.pick(rng)
            option, fills = options.pick(rng), effect.on & self.filled & ~flags
            detours -= bool(chosen) and not fills
            if fills or option.entry not in used:
                if chosen:
                    used.add(option.entry)
                chosen.append(option)
                flags, turns = effect.after(flags), turns + len(option.chunk.turns)
            # A chunk that fills a slot which is filled already is a change of mind.
            while changes and (fresh := effect.on & flags & self.filled) and rng.random() < self.mind_changes:
                if not (menu := self._menu("middles", flags, fresh)).items:
                    break
                effect, options = menu.pick(rng)
                chosen.append(options.pick(rng))
                flags, changes = effect.after(flags), changes - 1
            wanted = self._due(flags, turns >= target)
            if not wanted and (turns >= target or detours <= 0):
                wanted = self.filled & ~flags
                if turns >= target or not wanted:
                    break
            menu = self._menu("middles", flags, wanted)
        if self._due(flags, True):
            return None
        if (menu := self._menu("closings", flags, 0)).items:
            chosen.append(menu.pick(rng)[1].pick(rng))
        return chosen

    def _due(self, flags: int, ending: bool) -> int:
        """The empty slots that the rules ask for now."""
        due = self.required if ending else 0
        for group in self.together:
            due |= group if flags & group else 0
        return due & ~flags
