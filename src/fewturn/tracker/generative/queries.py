"""What the model is asked: one slot, and the last few utterances."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fewturn.dialogues.model import Dialogue, Turn, domain_of
from fewturn.errors import FewturnError

RECALL_WINDOW = 24
"""The utterances shown when a value refers back to something said before the usual window."""

MAX_UTTERANCE = 4000
"""In characters. A dialogue may have any number of turns."""

Point = tuple[Sequence[Turn], int]
"""The turns of a dialogue and the index of one."""


class Utterance(NamedTuple):
    speaker: str
    text: str
    earlier: bool
    """Whether it comes before the latest exchange."""


class Query(NamedTuple):
    slot: str
    window: tuple[Utterance, ...]


def topic_of(domain: str) -> str:
    """The name of the query that asks whether a turn is about `domain`. No slot has an empty name."""
    return f"{domain}-"


def is_topic(name: str) -> bool:
    return name == topic_of(domain_of(name))


def window(turns: Sequence[Turn], index: int, size: int) -> tuple[Utterance, ...]:
    """The last `size` utterances up to the user's at turn `index`. An empty one takes its place but is not shown."""
    said = [
        Utterance(speaker, text, number < index)
        for number in range(max(0, index - size // 2), index + 1)
        for speaker, text in (("system", turns[number].system), ("user", turns[number].user))
    ][-size:]
    while len(said) > 4 and sum(len(utterance.text) for utterance in said) > MAX_UTTERANCE // 2:
        del said[0]
    return tuple(utterance for utterance in said if utterance.text.strip())


def check_lengths(dialogues: Iterable[Dialogue]) -> int:
    """Refuse an utterance that is too long to be read whole, and return the number of turns."""
    count = 0
    for dialogue in dialogues:
        count += len(dialogue.turns)
        for number, turn in enumerate(dialogue.turns, 1):
            if (length := max(len(turn.system), len(turn.user))) > MAX_UTTERANCE:
                raise FewturnError(
                    f"Dialogue {dialogue.id!r}, turn {number} has an utterance of {length:,} characters; "
                    f"the limit is {MAX_UTTERANCE:,}. Shorten it, or split it over several turns."
                )
    return count
