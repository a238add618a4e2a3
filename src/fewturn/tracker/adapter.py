"""One adapter: trained prompts with the schema they serve and the record of how they were made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from fewturn.dialogues.model import Turn
from fewturn.dialogues.schema import Schema
from fewturn.tracker.answers import SAID_BEFORE, interpret
from fewturn.tracker.model import PromptModel
from fewturn.tracker.queries import RECALL_WINDOW, Query, window

Changes = dict[str, str]
"""From slot to its new value; an empty value withdraws it."""


class Training(BaseModel):
    """How an adapter was made. It holds no text, id or value of the dialogues."""

    dialogues: int
    augment: list[str]
    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    seconds: float
    license: str
    credit: str
    digests: list[str]
    """Of the training dialogues and of the sources of synthetic ones, so that `evaluate` can refuse them."""


@dataclass
class Adapter:
    model: PromptModel
    schema: Schema
    """Holds the values of categorical slots alone."""
    typed: frozenset[str]
    """The slots whose type was declared and so binds the answers."""
    training: Training
    scores: list[dict[str, Any]] = field(default_factory=list)
    """What `evaluate` measured, for the card."""
    seen: dict[str, set[str]] | None = None
    """The training values. They are never saved, so a loaded adapter has none."""

    def changes(self, points: Sequence[tuple[Sequence[Turn], int]]) -> list[Changes]:
        """What changes at each (turns, index). No answer depends on another, so all are asked at once."""
        size = self.model.layout.options.window
        cells = [(place, slot) for place in range(len(points)) for slot in self.schema]
        windows = [window(turns, index, size) for turns, index in points]
        queries = {(place, slot): Query(slot, windows[place]) for place, slot in cells if windows[place]}
        answers = dict(zip(queries, self.model.answer(list(queries.values())), strict=True))
        recalls = {
            (place, slot): Query(slot, window(*points[place], RECALL_WINDOW))
            for (place, slot), answer in answers.items()
            if answer.text == SAID_BEFORE and SAID_BEFORE not in self.schema[slot].values
        }
        queries |= recalls
        answers |= zip(recalls, self.model.answer(list(recalls.values())), strict=True)
        found: list[Changes] = [{} for _ in points]
        for (place, slot), answer in answers.items():
            value = interpret(answer.text, self.schema[slot], queries[place, slot].window, declared=slot in self.typed)
            if value is not None:
                found[place][slot] = value
        return found
