"""A dialogue laid out for swapping: its utterances, its labelled values, and the text that is accounted for."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from fewturn.augmentation.kinds import words_in
from fewturn.augmentation.sampler import ValueSampler
from fewturn.dialogues.model import Dialogue, State
from fewturn.dialogues.normalize import is_implicit, normalize, split_items


class Place(NamedTuple):
    """Characters of one utterance. Turn `t` has the lines `2t`, the system's, and `2t + 1`, the user's."""

    line: int
    start: int
    end: int


@dataclass(eq=False)
class Label:
    """One value of a slot, or one item of its list, for as long as it is held."""

    slot: str
    turn: int
    kind: str
    spellings: list[str]
    dropped: int | None = None
    """The turn that takes it out of a list which goes on."""


@dataclass
class Draw:
    """What the variables of one new dialogue share."""

    rng: Random
    taken: set[str] = field(default_factory=set)
    """The words of the values drawn so far."""
    donors: list[Dialogue] = field(default_factory=list)


class Variable(ABC):
    """Mentions and labels that change together. `forms` are their distinct spellings."""

    def __init__(self, source: "AlignedDialogue", places: Iterable[Place], labels: Sequence[Label]) -> None:
        self.places, self.labels = list(places), labels
        spellings = (spelling for label in labels for spelling in label.spellings)
        self.forms = list(dict.fromkeys([*map(source.text, self.places), *spellings]))

    @abstractmethod
    def draw(self, draw: Draw) -> Sequence[str]:
        """What each of `forms` becomes."""


class AlignedDialogue:
    def __init__(self, dialogue: Dialogue, sampler: ValueSampler) -> None:
        self.dialogue, self.sampler = dialogue, sampler
        self.lines = [line for turn in dialogue.turns for line in (turn.system, turn.user)]
        self.labels = list(_labels(dialogue, sampler))
        self.words = {word for line in self.lines for word in words_in(line)}
        self.words.update(word for label in self.labels for word in words_in(" ".join(label.spellings)))
        self.rest = list(self.lines)
        """The lines, with a NUL for each character that is claimed."""
        self.mentions: dict[Label, list[Place]] = {}
        """All that may say a label, for those labels whose place any other value of their slot could take."""

    def account(self, label: Label, places: list[Place], rivals: Sequence[Place] = ()) -> None:
        """Note a label's mentions, unless the user picks it from among `rivals` without naming it."""
        last = max((place.line for place in places if place.line // 2 <= label.turn), default=-1)
        chosen = any(last <= place.line <= 2 * label.turn + 1 for place in rivals)
        if last == 2 * label.turn + 1 or (last >= 0 and not chosen):
            self.mentions[label] = places

    def text(self, place: Place) -> str:
        return self.lines[place.line][place.start : place.end]

    def before(self, place: Place) -> str:
        return self.lines[place.line][max(0, place.start - 40) : place.start]

    def after(self, place: Place) -> str:
        return self.lines[place.line][place.end : place.end + 40]

    def is_free(self, place: Place) -> bool:
        return "\0" not in self.rest[place.line][place.start : place.end]

    def claim(self, places: Iterable[Place]) -> None:
        for place in places:
            self.rest[place.line] = blanked(self.rest[place.line], place)

    def without(self, places: Iterable[Place]) -> list[str]:
        """The lines with only those places blanked."""
        lines = list(self.lines)
        for place in places:
            lines[place.line] = blanked(lines[place.line], place)
        return lines

    def search(self, pattern: re.Pattern[str]) -> Iterator[tuple[Place, re.Match[str]]]:
        """The matches in the text that is not claimed."""
        for number, line in enumerate(self.rest):
            yield from ((Place(number, *match.span()), match) for match in pattern.finditer(line))

    def of_kind(self, *kinds: str) -> list[Label]:
        return [label for label in self.labels if label.kind in kinds]


def blanked(line: str, place: Place) -> str:
    return line[: place.start] + "\0" * (place.end - place.start) + line[place.end :]


def is_said(label: Label, places: Iterable[Place]) -> bool:
    """Whether one of the places comes no later than the turn that sets the label."""
    return any(place.line // 2 <= label.turn for place in places)


def grouped(labels: Iterable[Label], keys_of: dict[Label, set[str]] | None = None) -> list[list[Label]]:
    """Labels that share a key, by default a spelling, directly or through others."""
    groups: list[tuple[set[str], list[Label]]] = []
    for label in labels:
        keys = set(keys_of[label] if keys_of else map(normalize, label.spellings))
        linked = [group for group in groups if not keys.isdisjoint(group[0])]
        groups = [group for group in groups if keys.isdisjoint(group[0])]
        groups.append((keys.union(*(group[0] for group in linked)), [*(x for g in linked for x in g[1]), label]))
    return [members for _, members in groups]


def _labels(dialogue: Dialogue, sampler: ValueSampler) -> Iterator[Label]:
    held: dict[str, list[Label]] = {}
    before: State = {}
    for number, turn in enumerate(dialogue.turns):
        state = turn.state or {}
        held = {slot: labels for slot, labels in held.items() if slot in state}
        for slot, values in state.items():
            if before.get(slot) == values or not values or slot not in sampler.schema:
                continue
            items = [split_items(value) for value in values]
            single = all(len(parts) == 1 for parts in items)
            earlier, held[slot] = held.get(slot, []), []
            for spellings in [[parts[0] for parts in items]] if single else [[x] for parts in items for x in parts]:
                keys = set(map(normalize, spellings))
                same = (x for x in earlier + held[slot] if not keys.isdisjoint(map(normalize, x.spellings)))
                if label := next(same, None):
                    label.spellings += [spelling for spelling in spellings if spelling not in label.spellings]
                elif not is_implicit(spellings[0]):
                    yield (label := Label(slot, number, sampler.kind(slot, spellings[0]), spellings))
                held[slot] += [label] if label else []
            for label in earlier if len(earlier) > 1 else ():
                label.dropped = None if label in held[slot] else number
        before = state
