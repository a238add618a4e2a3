"""A dialogue in memory."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from fewturn.errors import FewturnError, unknown

DONTCARE = "dontcare"

Values = tuple[str, ...]
"""The accepted spellings of one value. The first is the main one."""

State = dict[str, Values]
"""From `domain-name` to its value. An absent slot is left out."""


@dataclass(slots=True)
class Turn:
    """What the system said, the user's reply, and the cumulative state after it (None when unlabelled)."""

    system: str
    user: str
    state: State | None = None
    kinds: tuple[str, ...] = ()
    """Tags, such as `correction`, by which scores are broken down."""
    declined: tuple[str, ...] = ()
    """The slots that the user cannot or will not answer at this turn. They are not in the state."""


@dataclass(slots=True)
class Dialogue:
    """Turns, and for a synthetic dialogue the method and the ids and digests of the real ones behind it."""

    id: str
    domains: tuple[str, ...]
    turns: list[Turn]
    method: str = ""
    sources: tuple[str, ...] = ()
    source_digests: tuple[str, ...] = ()
    method_path: str = ""
    """Which way the method took, where it has several."""
    context_turns: int = 0
    """The leading turns that only repeat a source, as the context of what is new. Training does not count them."""
    draft: bool = False
    """Whether a tracker wrote the states and nobody has checked them. They then count as predictions alone."""
    unsure: frozenset[tuple[int, str]] = field(default=frozenset(), compare=False)
    """The turn and slot of each doubtful change in a fresh draft, for a sheet to mark. Rows do not keep them."""

    @property
    def labelled(self) -> bool:
        return all(turn.state is not None for turn in self.turns)

    def digest(self) -> str:
        """Identifies the wording, whatever the id, labels, case, spacing and punctuation. Never publish it."""
        return text_digest(" ".join(f"{turn.system} {turn.user}" for turn in self.turns))

    def involves(self, domain: str) -> bool:
        return domain.casefold() in (name.casefold() for name in self.domains)

    def restricted(self, domains: Collection[str]) -> "Dialogue":
        """The same text with the labels of `domains` alone."""
        keep = {domain.casefold() for domain in domains}

        def part(state: State | None) -> State | None:
            return state and {slot: value for slot, value in state.items() if domain_of(slot).casefold() in keep}

        def kept(slots: tuple[str, ...]) -> tuple[str, ...]:
            return slots and tuple(slot for slot in slots if domain_of(slot).casefold() in keep)

        turns = [Turn(t.system, t.user, part(t.state), t.kinds, kept(t.declined)) for t in self.turns]
        return replace(self, domains=tuple(d for d in self.domains if d.casefold() in keep), turns=turns)

    def changes(self) -> Iterator[State]:
        """For each turn, the slots that it sets or changes. A withdrawn slot has no values."""
        before: State = {}
        for turn in self.turns:
            after = turn.state or {}
            changed = {slot: values for slot, values in after.items() if not _same(values, before.get(slot, ()))}
            yield changed | {slot: () for slot in before if slot not in after}
            before = after


def _same(values: Values, earlier: Values) -> bool:
    return values == earlier or not set(map(_folded, values)).isdisjoint(map(_folded, earlier))


def _folded(value: str) -> str:
    return unicodedata.normalize("NFC", value.casefold())


def text_digest(text: str) -> str:
    letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
    return hashlib.sha256((letters or text).encode()).hexdigest()[:16]


def domain_of(slot: str) -> str:
    return slot.partition("-")[0]


def name_of(slot: str) -> str:
    return slot.partition("-")[2]


def domains_in(turns: Iterable[Turn]) -> tuple[str, ...]:
    """The domains that the states name, in order of appearance."""
    return tuple(dict.fromkeys(domain_of(slot) for turn in turns for slot in turn.state or ()))


def find_domain(name: str, known: Iterable[str]) -> str:
    """`name` as `known` spells it."""
    spellings = {domain.casefold(): domain for domain in known}
    if name.casefold() not in spellings:
        raise unknown("domain", name, spellings.values())
    return spellings[name.casefold()]


HOW_TO_CHECK = (
    "Check the labels in `fewturn demo --data FILE`, or say that you have: in a sheet, type yes over the no under "
    '"labels checked"; in JSON, remove "draft".'
)


def require_labels(dialogues: Iterable[Dialogue], job: str, *, drafts: bool = False) -> None:
    """Refuse a turn with no state and, unless `drafts` will do, states that nobody has checked."""
    for dialogue in dialogues:
        if dialogue.draft and not drafts:
            raise FewturnError(
                f"Dialogue {dialogue.id!r} is a tracker's draft, and {job} needs checked labels. {HOW_TO_CHECK}"
            )
        for number, turn in enumerate(dialogue.turns, 1):
            if turn.state is None:
                raise FewturnError(
                    f"Dialogue {dialogue.id!r}, turn {number} has no state, and {job} needs labels. "
                    'Add "state" to every turn; {} means that nothing is set yet.'
                )
