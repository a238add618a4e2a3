"""What is too large to be tracked."""

from collections.abc import Iterable

from fewturn.dialogues.model import Dialogue
from fewturn.errors import FewturnError

MAX_UTTERANCE = 20_000
"""Characters that a user says in one turn. The system may say any amount, and a dialogue have any number of turns."""


def check_lengths(dialogues: Iterable[Dialogue]) -> int:
    """Refuse a user's utterance that is too long to be read whole, and return the number of turns."""
    count = 0
    for dialogue in dialogues:
        count += len(dialogue.turns)
        for number, turn in enumerate(dialogue.turns, 1):
            if len(turn.user) > MAX_UTTERANCE:
                raise FewturnError(
                    f"Dialogue {dialogue.id!r}, turn {number} has an utterance of {len(turn.user):,} characters; "
                    f"the limit is {MAX_UTTERANCE:,}. Shorten it, or split it over several turns."
                )
    return count
