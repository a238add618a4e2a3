"""One browser tab's conversation: what was said, what the chosen adapters made of it, and the corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fewturn.dialogues.align import find
from fewturn.dialogues.model import Dialogue, Turn
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.errors import FewturnError
from fewturn.tracker.adapter import Adapter
from fewturn.tracker.tracker import Tracker


class Session:
    def __init__(self, adapters: Mapping[str, Adapter]) -> None:
        """Starts with every adapter on, and with the first of those that share a domain."""
        self._adapters = adapters
        self._corrections: dict[tuple[int, str], str] = {}
        self.chosen: list[str] = []
        self._replay(self._compatible(list(adapters)), [])

    @property
    def dialogue(self) -> Dialogue:
        return self.conversation.to_dialogue()

    def choose(self, names: Sequence[str]) -> None:
        """Track the conversation again with these adapters. A new one takes the place of another of its domain."""
        if not names:
            raise FewturnError("One adapter has to stay on. Switch another on first.")
        self._replay(self._compatible(sorted(names, key=self.chosen.__contains__)), self.dialogue.turns)

    def say(self, system: str, user: str) -> None:
        if not user.strip():
            raise FewturnError("Type what the user says.")
        self.conversation.update(user=user.strip(), system=system.strip())

    def undo(self) -> Turn:
        """Take back the last turn with its corrections, and return it."""
        *kept, last = self._turns("take back")
        self._corrections = {key: value for key, value in self._corrections.items() if key[0] < len(kept)}
        self._replay(self.chosen, kept)
        return last

    def clear(self) -> None:
        self._corrections = {}
        self._replay(self.chosen, [])

    def correct(self, slot: str, value: str, turn: int | None = None) -> int:
        """Give `slot` this value, or none if it is blank, and return the index of the turn from which that holds.

        At a given `turn` it holds until the slot next changes. Without one it mends the latest state and every turn
        back to where the value came up, so that the saved row does not keep the mistake in its earlier labels.
        """
        count = len(self._turns("correct"))
        start = self._origin(slot, value) if turn is None else turn
        self._set(slot, value, start)
        for later in range(start + 1, count) if turn is None else ():
            if normalize(self.conversation.states[later].get(slot, "")) != normalize(value):
                self._set(slot, value, later)
        return start

    def is_corrected(self, slot: str, value: str, turn: int) -> bool:
        """Whether `value` comes from the slot's last correction up to `turn`."""
        made = [given for (at, name), given in sorted(self._corrections.items()) if name == slot and at <= turn]
        return bool(made) and normalize(made[-1]) == normalize(value)

    def training_row(self) -> Dialogue:
        """The conversation as it stands. One without any value is an example of the chosen domains all the same."""
        self._turns("use")
        return replace(self.dialogue, domains=self.dialogue.domains or self.tracker.domains)

    def _turns(self, verb: str) -> list[Turn]:
        if not (turns := self.dialogue.turns):
            raise FewturnError(f"There is no conversation to {verb} yet. Send a turn first.")
        return turns

    def _origin(self, slot: str, value: str) -> int:
        """The first mention since the slot last changed, else the last one before, else that change, else now."""
        dialogue = self.dialogue
        changed = [index for index, changes in enumerate(dialogue.changes()) if slot in changes]
        turns = [] if is_implicit(value) else list(enumerate(dialogue.turns))
        said = [n for n, turn in turns if find(value, turn.user)] or [n for n, t in turns if find(value, t.system)]
        since = [index for index in said if index >= max(changed, default=0)]
        return (since[:1] or said or changed or [len(dialogue.turns) - 1])[-1]

    def _set(self, slot: str, value: str, turn: int) -> None:
        self.conversation.correct({slot: value}, turn)
        self._corrections[turn, slot] = value

    def _compatible(self, names: Sequence[str]) -> list[str]:
        kept: dict[str, set[str]] = {}
        for name in names:
            domains = {domain.casefold() for domain in self._adapters[name].schema.domains}
            if all(map(domains.isdisjoint, kept.values())):
                kept[name] = domains
        return [name for name in self._adapters if name in kept]

    def _replay(self, names: list[str], turns: Sequence[Turn]) -> None:
        tracker = Tracker([self._adapters[name] for name in names])
        conversation = tracker.start()
        for turn in turns:
            conversation.update(user=turn.user, system=turn.system)
        for (index, slot), value in self._corrections.items():
            if slot in tracker.schema:
                conversation.correct({slot: value}, index)
        self.chosen, self.tracker, self.conversation = names, tracker, conversation
