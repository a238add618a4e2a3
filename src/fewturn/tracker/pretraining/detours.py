"""Changes of subject, made by joining two dialogues, so that a base learns which days, names and counts are whose."""

from dataclasses import replace
from random import Random

from fewturn.dialogues.model import Dialogue, name_of
from fewturn.dialogues.schema import Schema
from fewturn.tracker.pretraining.mix import Corpus, family

_TURNS = 3
_CANDIDATES = 10
_OPENING_WORDS = 6
"""A shorter first message seldom shows what it is about."""


class Detours:
    def __init__(self, corpus: Corpus) -> None:
        self._schemas = corpus.schemas
        self._openings = [
            replace(dialogue, turns=dialogue.turns[: _TURNS + 1])
            for dialogue in corpus.dialogues
            if len(dialogue.domains) == 1 and _shows_subject(dialogue)
        ]

    def add(self, dialogue: Dialogue, rng: Random) -> tuple[Dialogue, Schema | None]:
        """The dialogue after or before the start of one with like slots, and that one's schema."""
        drawn = rng.sample(self._openings, min(_CANDIDATES, len(self._openings)))
        others = [other for other in drawn if family(other.domains[0]) not in map(family, dialogue.domains)]
        if not others or len(dialogue.turns) < 2 or len(dialogue.domains) > 1:
            return dialogue, None
        own = _kinds(self._schemas[dialogue.domains[0]])
        other = max(others, key=lambda other: len(own & _kinds(self._filled(other))))
        schema = self._schemas[other.domains[0]]
        if _shows_subject(dialogue) and rng.random() < 0.4:
            return _joined(other, dialogue), schema
        return _joined(dialogue, replace(other, turns=other.turns[:_TURNS])), schema

    def _filled(self, opening: Dialogue) -> Schema:
        state = opening.turns[:_TURNS][-1].state or {}
        return Schema({name: slot for name, slot in self._schemas[opening.domains[0]].items() if name in state})


def _shows_subject(dialogue: Dialogue) -> bool:
    first = dialogue.turns[0]
    return len(dialogue.turns) > 1 and not first.system and len(first.user.split()) >= _OPENING_WORDS


def _kinds(schema: Schema) -> set[str]:
    return {slot.type or "open" for slot in schema.values()} - {"open", "categorical"} | set(map(name_of, schema))


def _joined(first: Dialogue, second: Dialogue) -> Dialogue:
    """The user answers the last thing that the system says in `first` by opening `second`."""
    *before, last = first.turns
    later = [replace(turn, state=(before[-1].state or {}) | (turn.state or {})) for turn in second.turns]
    later[0].system = last.system
    return replace(first, domains=first.domains + second.domains, turns=before + later)
