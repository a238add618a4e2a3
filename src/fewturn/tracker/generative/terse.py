"""Replies of a word or two. An adapter that learnt from many whole sentences copies them well, but doubts them."""

import re
from collections.abc import Sequence
from itertools import takewhile

from fewturn.dialogues.mentions import find
from fewturn.dialogues.model import Turn
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Slot
from fewturn.tracker.generative.model import Generation
from fewturn.tracker.generative.queries import RECALL_WINDOW

THRESHOLD = 0.9
"""The probability of "no change" at which even a terse reply sets nothing."""

_MOST_WORDS = 2
_SURE_IF_OPEN = 0.2
"""An open slot takes any words, "Goodbye" too, so it needs more of the model's own confidence."""


def is_terse(turn: Turn) -> bool:
    """Whether the user answers a question in a word or two."""
    return "?" in turn.system and "?" not in turn.user and 0 < len(turn.user.split()) <= _MOST_WORDS


def reach(turns: Sequence[Turn], index: int) -> int:
    """The utterances from the user's last whole reply before turn `index`, since terse ones do not name the topic."""
    earlier = turns[max(0, index - RECALL_WINDOW // 2) : index]
    passed = len(list(takewhile(is_terse, reversed(earlier))))
    return min(2 * passed + 3, RECALL_WINDOW) if passed else 0


def gives(reply: str, answer: Generation, slot: Slot) -> bool:
    """Whether a terse reply says the answer. For an open slot it must say nothing else."""
    if not find(answer.text, reply):
        return False
    if slot.type != "open":
        return True
    return answer.confidence >= _SURE_IF_OPEN and _words(answer.text) == _words(reply)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", normalize(text))
