"""One adapter: trained prompts with the schema they serve and the record of how they were made."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel, FiniteFloat

from fewturn.dialogues.align import find
from fewturn.dialogues.model import DONTCARE, Turn, domain_of
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Schema
from fewturn.tracker.answers import LONGEST_VALUE, interpret, refers_back
from fewturn.tracker.dates import whole_date
from fewturn.tracker.model import PromptModel
from fewturn.tracker.names import whole_name
from fewturn.tracker.queries import RECALL_WINDOW, Query, Utterance, topic_of, window

log = logging.getLogger(__name__)

Point = tuple[Sequence[Turn], int]
"""The turns of a dialogue and the index of one."""


class Change(NamedTuple):
    value: str
    """Empty where the slot is withdrawn."""
    confidence: float


Changes = dict[str, Change]


class Origin(BaseModel):
    """An adapter whose prompts another started from."""

    domains: list[str]
    dialogues: int
    license: str
    credit: str


class Training(BaseModel):
    """How an adapter was made. It holds no text, id or value of the dialogues."""

    dialogues: int
    augment: list[str]
    copies: int | None = None
    drills: bool
    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    seconds: FiniteFloat
    license: str
    credit: str
    origins: list[Origin] = []
    digests: list[str]
    """Of all the dialogues behind the adapter, its origins' too, so that `evaluate` can refuse them."""


class CardScore(BaseModel):
    """What an adapter keeps of one evaluation."""

    data: str
    jga: FiniteFloat
    jga_interval: tuple[FiniteFloat, FiniteFloat]
    empty_jga: FiniteFloat
    turns: int
    signature: str

    @classmethod
    def entry(cls, data: str, figures: Mapping[str, Any]) -> dict[str, Any]:
        """An item of `Adapter.scores`, from `Scores.to_dict`."""
        return cls.model_validate({**figures, "data": data or "unnamed"}).model_dump(mode="json")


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
    dated: frozenset[str] = frozenset()
    """The open slots that were labelled with bare dates, so that an answer is kept to the date."""
    named: frozenset[str] = frozenset()
    """The open slots that were labelled with whole names, so that an answer which stops short is completed."""
    _warned: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def changes(self, points: Sequence[Point]) -> list[Changes]:
        """What changes at each point. No answer depends on the state, so all the points are asked at once."""
        options = self.model.layout.options
        windows = [window(*point, options.window) for point in points]
        queries = {
            (place, slot): Query(slot, windows[place])
            for domain in self.schema.domains
            for place in self._on_topic(domain, points)
            if windows[place]
            for slot in self.schema.restricted([domain])
        }
        answers = dict(zip(queries, self.model.answer(list(queries.values()), options.threshold), strict=True))
        recalls = {
            (place, slot): Query(slot, window(*points[place], RECALL_WINDOW))
            for (place, slot), answer in answers.items()
            if refers_back(answer.text, self.schema[slot], windows[place])
        }
        recalled = dict(zip(recalls, self.model.answer(list(recalls.values()), 1), strict=True))
        found: list[Changes] = [{} for _ in points]
        for cell in sorted(answers, key=lambda cell: -answers[cell].confidence):
            (place, slot), shown = cell, recalls.get(cell, queries[cell]).window
            text = recalled.get(cell, answers[cell]).text
            value = interpret(text, self.schema[slot], shown, declared=slot in self.typed)
            if value and slot in self.dated:
                value = whole_date(value, shown)
            if value and value != DONTCARE and slot in self.named:
                value = whole_name(slot, value, shown)
            if value is not None and not self._taken(slot, value, found[place], shown):
                found[place][slot] = Change(value, answers[cell].confidence)
                self._warn_if_cut(slot, text)
        return [{slot: changes[slot] for slot in self.schema if slot in changes} for changes in found]

    def _on_topic(self, domain: str, points: Sequence[Point]) -> list[int]:
        options = self.model.layout.options
        if not options.topic_window:
            return list(range(len(points)))
        answers = self.model.answer([Query(topic_of(domain), window(*p, options.topic_window)) for p in points], 0)
        return [place for place, answer in enumerate(answers) if answer.confidence < options.topic_threshold]

    def _warn_if_cut(self, slot: str, answer: str) -> None:
        doubtful = self.schema[slot].type == "open" and slot not in self._warned and len(answer) >= LONGEST_VALUE
        if doubtful and len(self.model.backbone.tokens(answer)) >= LONGEST_VALUE:
            self._warned.add(slot)
            log.warning("A value of %s reached the limit of %d tokens, and may be cut.", slot, LONGEST_VALUE)

    def _taken(self, slot: str, value: str, surer: Changes, shown: Sequence[Utterance]) -> bool:
        """Whether surer answers for the same domain have used up the mentions of `value`."""
        rivals = [
            other
            for other in surer
            if domain_of(other) == domain_of(slot) and normalize(surer[other].value) == normalize(value)
        ]
        mentions = max(len(find(value, utterance.text)) for utterance in shown)
        return 0 < mentions <= len(rivals)
