"""A dialogue that is being labelled: the tracker's updates, and the user's over them. Each change makes a new one."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from math import prod
from typing import Self

from pydantic import BaseModel, ConfigDict

from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.model import DONTCARE, Dialogue, Turn, domain_of, domains_in
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Slot
from fewturn.errors import FewturnError
from fewturn.formats.cells import DECLINED, WITHDRAWN
from fewturn.tracker.tracker import Tracker
from fewturn.tracker.updates import Held, Update, applied, labelled
from fewturn.values import checked_value, split_items


class DraftTurn(BaseModel):
    model_config = ConfigDict(frozen=True)

    system: str
    user: str
    predicted: list[Update] = []
    corrected: dict[str, list[Update]] = {}
    """By slot, in place of the predicted updates. An empty list leaves the slot as it was before this turn."""

    @property
    def updates(self) -> list[Update]:
        kept = [update for update in self.predicted if update.slot not in self.corrected]
        return kept + [update for own in self.corrected.values() for update in own]


class Draft(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    turns: list[DraftTurn] = []
    domains: tuple[str, ...] = ()
    """Those that were tracked. A dialogue without any value is an example of them all the same."""
    given: bool = False
    """Whether the labels came with the dialogue, so that no tracker's replace them."""
    saved: bool = False
    """Whether the training file has a row for it, which saving replaces."""
    skipped: bool = False

    @classmethod
    def of(cls, dialogue: Dialogue) -> Self:
        """With the dialogue's labels if they are checked ones, and otherwise with none."""
        given = dialogue.labelled and not dialogue.draft
        turns = []
        for turn, changed in zip(dialogue.turns, dialogue.changes(), strict=True):
            updates = [Update(slot, "set", v[0]) if v else Update(slot, "withdraw") for slot, v in changed.items()]
            updates += [Update(slot, "decline") for slot in turn.declined if slot not in (turn.state or {})]
            turns.append(DraftTurn(system=turn.system, user=turn.user, predicted=updates if given else []))
        return cls(id=dialogue.id, turns=turns, domains=dialogue.domains, given=given)

    @property
    def dialogue(self) -> Dialogue:
        """Exactly what is saved."""
        said = Dialogue(self.id, (), [Turn(turn.system, turn.user) for turn in self.turns])
        turns = labelled(said, [turn.updates for turn in self.turns]).turns
        return Dialogue(self.id, domains_in(turns) or self.domains, turns)

    @property
    def version(self) -> str:
        return hashlib.sha256(repr(self.dialogue.turns).encode()).hexdigest()[:16]

    @property
    def held(self) -> list[Held]:
        """Before the first turn, and after each."""
        return list(accumulate((turn.updates for turn in self.turns), applied, initial=Held()))

    @property
    def certainty(self) -> float:
        """The chance that every drafted label is right. It knows nothing of labels that were missed."""
        return prod(update.confidence for turn in self.turns for update in turn.updates)

    def but(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def tracked(self, tracker: Tracker, start: int = 0) -> Self:
        """With new predictions from turn `start` on. Corrections stay, as do labels of domains that it lacks."""
        [conversation] = tracker.conversations([self.dialogue.turns])
        turns = self.turns[:start]
        for turn, found in zip(self.turns[start:], list(_changing(conversation.updates))[start:], strict=True):
            others = [u._replace(source=None) for u in turn.predicted if domain_of(u.slot) not in tracker.domains]
            turns.append(turn.model_copy(update={"predicted": others + found}))
        return self.but(turns=turns, domains=tracker.domains)

    def with_turn(self, index: int, system: str, user: str) -> Self:
        """With other words at that turn, or with a new turn if `index` is past the last."""
        if not user.strip():
            raise FewturnError("Type what the user says.")
        earlier = DraftTurn(system="", user="") if index == len(self.turns) else self._turn(index)
        changed = self._replacing(index, earlier.model_copy(update={"system": system.strip(), "user": user.strip()}))
        check_lengths([changed.dialogue])
        return changed

    def without_turn(self, index: int) -> Self:
        self._turn(index)
        later = [
            turn.model_copy(update={"predicted": [update._replace(source=None) for update in turn.predicted]})
            for turn in self.turns[index + 1 :]
        ]
        return self.but(turns=self.turns[:index] + later)

    def without_domain(self, domain: str) -> Self:
        turns = [
            DraftTurn(
                system=turn.system,
                user=turn.user,
                predicted=[update for update in turn.predicted if domain_of(update.slot) != domain],
                corrected={slot: own for slot, own in turn.corrected.items() if domain_of(slot) != domain},
            )
            for turn in self.turns
        ]
        return self.but(turns=turns)

    def origin(self, index: int, name: str) -> int | None:
        """The last turn up to `index` that has a label for the slot."""
        return next((n for n in range(index, -1, -1) if any(u.slot == name for u in self.turns[n].updates)), None)

    def with_label(self, index: int, name: str, slot: Slot, text: str) -> Self:
        """`text` is a value from that turn on, or `-` or `?` as in a sheet.

        Blank removes the label in force, at the turn that has it, so that no earlier state keeps a false value.
        """
        self._turn(index)
        if text := text.strip():
            updates = _updates(name, slot, text, self.held[index].get(name, ()))
        elif (origin := self.origin(index, name)) is None:
            raise FewturnError(f"{name} has no label to remove. Type its value.")
        else:
            index, updates = origin, []
        turn = self.turns[index]
        return self._replacing(index, turn.model_copy(update={"corrected": turn.corrected | {name: updates}}))

    def _turn(self, index: int) -> DraftTurn:
        if not 0 <= index < len(self.turns):
            raise FewturnError(f"The dialogue has no turn {index + 1}. Reload the page.")
        return self.turns[index]

    def _replacing(self, index: int, turn: DraftTurn) -> Self:
        return self.but(turns=[*self.turns[:index], turn, *self.turns[index + 1 :]])


def _updates(name: str, slot: Slot, text: str, before: Sequence[Update]) -> list[Update]:
    held = [update.value for update in before if update.value]
    if text == DECLINED:
        return [Update(name, "decline")]
    if text == WITHDRAWN:
        if not held:
            raise FewturnError(f"{name} has no value before this turn to withdraw. Remove the label if it is false.")
        return [Update(name, "withdraw")]
    value = checked_value(slot, text).text
    if not normalize(value) and value not in slot.values:
        raise FewturnError(f"{text!r} would be read as no value. Remove the label, or type the words that were said.")
    if not slot.many or value == DONTCARE:
        return [Update(name, "set", value)]
    # A list is corrected by its difference, so that mending an earlier turn still reaches this one.
    items = split_items(value)
    if any(len(split_items(item)) > 1 for item in held):
        return [Update(name, "set", value)]
    gone = [Update(name, "remove", item) for item in held if item not in items and item != DONTCARE]
    return gone + [Update(name, "add", item) for item in items if item not in held]


def _changing(turns: Iterable[Sequence[Update]]) -> Iterator[list[Update]]:
    """Without the updates that only repeat the state, which would bring a removed value back unseen."""

    def values(held: Held, slot: str) -> list[str]:
        return [normalize(update.value) for update in held.get(slot, ())]

    before = Held()
    for updates in turns:
        after = applied(before, updates)
        yield [update for update in updates if values(before, update.slot) != values(after, update.slot)]
        before = after
