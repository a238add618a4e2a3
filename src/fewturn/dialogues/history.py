"""Counting once the history that several rows repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fewturn.dialogues.model import Dialogue


def count_history_once(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    """The dialogues, with only those turns left as context that another of them teaches.

    Beside their source, rows with a rewritten last turn teach that turn alone. Without it, the first row that holds a
    turn of the history teaches it.
    """
    if not any(dialogue.context_turns for dialogue in dialogues):
        return list(dialogues)
    taught = {
        key for dialogue in dialogues if not dialogue.context_turns for keys in _openings(dialogue) for key in keys
    }
    counted = []
    for dialogue in dialogues:
        openings = list(_openings(dialogue))
        counted.append(replace(dialogue, context_turns=sum(o <= taught for o in openings[: dialogue.context_turns])))
        taught.update(*openings)
    return counted


def _openings(dialogue: Dialogue) -> Iterator[set[tuple[str, int]]]:
    """Keys for the dialogue up to each turn: one for each domain whose labels it has."""
    key = 0
    for turn in dialogue.turns:
        key = hash((key, turn.system, turn.user))
        yield {(domain.casefold(), key) for domain in dialogue.domains}
