"""What the model is asked: one slot, and the last few utterances."""

from collections.abc import Sequence
from typing import NamedTuple

from fewturn.dialogues.model import Turn, domain_of

RECALL_WINDOW = 24
"""The utterances shown when a value refers back to something said before the usual window."""

_LONGEST = 4000
"""Characters. Of a longer utterance, the start and the end are shown."""

Point = tuple[Sequence[Turn], int]
"""The turns of a dialogue and the index of one."""


class QueryUtterance(NamedTuple):
    speaker: str
    text: str
    earlier: bool
    """Whether it comes before the latest exchange."""


class Query(NamedTuple):
    slot: str
    window: tuple[QueryUtterance, ...]


def topic_of(domain: str) -> str:
    """The name of the query that asks whether a turn is about `domain`. No slot has an empty name."""
    return f"{domain}-"


def is_topic(name: str) -> bool:
    return name == topic_of(domain_of(name))


def window(turns: Sequence[Turn], index: int, size: int) -> tuple[QueryUtterance, ...]:
    """The last `size` utterances up to the user's at turn `index`. An empty one takes its place but is not shown."""
    said = [
        QueryUtterance(speaker, _clipped(text), number < index)
        for number in range(max(0, index - size // 2), index + 1)
        for speaker, text in (("system", turns[number].system), ("user", turns[number].user))
    ][-size:]
    while len(said) > 4 and sum(len(utterance.text) for utterance in said) > _LONGEST // 2:
        del said[0]
    return tuple(utterance for utterance in said if utterance.text.strip())


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} ... {text[-_LONGEST // 2 :]}"
