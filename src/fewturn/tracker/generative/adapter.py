"""An adapter of the generative method: trained prompts, and the queries that they answer."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple, Self

from fewturn.dialogues.align import find
from fewturn.dialogues.model import domain_of
from fewturn.dialogues.normalize import normalize
from fewturn.modeling.backbone import Backbone
from fewturn.modeling.folder import Weights
from fewturn.tracker.adapter import Adapter, Engine
from fewturn.tracker.generative import terse
from fewturn.tracker.generative.answers import LONGEST_VALUE, interpret, refers_back
from fewturn.tracker.generative.cues import Cues, chance, log_odds
from fewturn.tracker.generative.model import Generation, PromptModel
from fewturn.tracker.generative.queries import RECALL_WINDOW, Point, Query, QueryUtterance, topic_of, window
from fewturn.tracker.generative.spelling import shown_for, without_day

log = logging.getLogger(__name__)

_UNLIKELY = -5.0
"""Below these log-odds of a change by the cues, a slot is not asked about."""
_LOOSEST = 0.8
"""No cue can outweigh this probability of "no change"."""
_CUE_WEIGHT = 0.75
_EVEN = -1.0
"""The log-odds at which the cues neither add to the model's own nor take from them."""


class Change(NamedTuple):
    value: str
    """Empty where the slot is withdrawn."""
    confidence: float


Changes = dict[str, Change]
Cell = tuple[int, str]
"""A point's place among those asked about, and a slot."""


@dataclass(kw_only=True)
class GenerativeAdapter(Adapter):
    method = "generative"

    model: PromptModel
    cues: Cues | None = None
    _warned: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    @property
    def base(self) -> Backbone:
        return self.model.backbone

    @classmethod
    def engine(cls, adapters: Sequence[Self]) -> Engine:
        from fewturn.tracker.generative.engine import GenerativeEngine

        return GenerativeEngine(adapters)

    def weights(self) -> Weights:
        cues = {"cues": self.cues.weights.numpy()} if self.cues else {}
        return {"prompt_embeddings": self.model.prompt_embeddings.detach().cpu().numpy(), **cues}

    def details(self) -> dict[str, Any]:
        return {"layout": self.model.layout.model_dump(mode="json")}

    def changes(self, points: Sequence[Point]) -> list[Changes]:
        """What changes at each point. No answer depends on the state, so all the points are asked at once."""
        windows = [window(*point, self.model.layout.options.window) for point in points]
        answers = self._answers(points, windows)
        recalls = {
            (place, slot): Query(slot, window(*points[place], RECALL_WINDOW))
            for (place, slot), answer in answers.items()
            if refers_back(answer.text, self.schema[slot], windows[place])
        }
        recalled = dict(zip(recalls, self.model.answer(list(recalls.values()), 1), strict=True))
        found: list[Changes] = [{} for _ in points]
        for cell in sorted(answers, key=lambda cell: -answers[cell].confidence):
            place, slot = cell
            shown = recalls[cell].window if cell in recalls else windows[place]
            text = recalled.get(cell, answers[cell]).text
            value = interpret(text, self.schema[slot], shown, declared=slot in self.typed)
            if value is not None and not self._taken(slot, value, found[place], shown):
                found[place][slot] = Change(value, answers[cell].confidence)
                self._warn_if_cut(slot, text)
        return [self._apart(changes, shown) for changes, shown in zip(found, windows, strict=True)]

    def _apart(self, changes: Changes, shown: Sequence[QueryUtterance]) -> Changes:
        """The changes in the schema's order, with no day as part of a name."""
        days = [normalize(change.value) for change in changes.values()]
        return {
            name: change._replace(value=without_day(change.value, days, shown)) if slot.type == "open" else change
            for name, slot in self.schema.items()
            if (change := changes.get(name))
        }

    def _answers(
        self, points: Sequence[Point], windows: Sequence[tuple[QueryUtterance, ...]]
    ) -> dict[Cell, Generation]:
        """The first answers, weighed with the cues. A terse reply that sets nothing gets a second, lenient look."""
        threshold = self.model.layout.options.threshold
        odds = self.cues.odds(points) if self.cues else []
        cells = self._worth_asking(points, windows, odds)

        def ask(some: Sequence[Cell], limit: float) -> dict[Cell, Generation]:
            found = self.model.answer(
                [Query(slot, shown_for(self.schema[slot], windows[place])) for place, slot in some], limit
            )
            return dict(zip(some, found, strict=True))

        def weighed(cell: Cell, answer: Generation) -> float:
            return chance(log_odds(answer.confidence) + _CUE_WEIGHT * (odds[cell[0]][cell[1]] - _EVEN))

        if not odds:
            return ask(cells, threshold)
        found = ask(cells, max(threshold, _LOOSEST)).items()
        likely = {cell: Generation(answer.text, weighed(cell, answer)) for cell, answer in found if answer.text}
        answers = {cell: answer for cell, answer in likely.items() if 1 - answer.confidence < threshold}
        answered, replies = {place for place, _ in answers}, [turns[index] for turns, index in points]
        doubted = [(place, slot) for place, slot in cells if place not in answered and terse.is_terse(replies[place])]
        for (place, slot), answer in sorted(ask(doubted, terse.THRESHOLD).items(), key=lambda item: -weighed(*item)):
            if place not in answered and terse.gives(replies[place].user, answer, self.schema[slot]):
                answers[place, slot] = Generation(answer.text, weighed((place, slot), answer))
                answered.add(place)
        return answers

    def _worth_asking(
        self,
        points: Sequence[Point],
        windows: Sequence[tuple[QueryUtterance, ...]],
        odds: Sequence[Mapping[str, float]],
    ) -> list[Cell]:
        cells: list[Cell] = []
        for domain in self.schema.domains:
            slots = list(self.schema.restricted([domain]))
            asked = {
                place: likely
                for place, shown in enumerate(windows)
                if shown and (likely := [slot for slot in slots if not odds or odds[place][slot] > _UNLIKELY])
            }
            on_topic = self._on_topic(domain, [points[place] for place in asked])
            cells += [(place, slot) for place in compress(asked, on_topic) for slot in asked[place]]
        return cells

    def _on_topic(self, domain: str, points: Sequence[Point]) -> list[bool]:
        options = self.model.layout.options
        if not options.topic_window:
            return [True] * len(points)
        windows = [window(*point, max(options.topic_window, terse.reach(*point))) for point in points]
        answers = self.model.answer([Query(topic_of(domain), shown) for shown in windows], 0)
        return [answer.confidence < options.topic_threshold for answer in answers]

    def _warn_if_cut(self, slot: str, answer: str) -> None:
        doubtful = self.schema[slot].type == "open" and slot not in self._warned and len(answer) >= LONGEST_VALUE
        if doubtful and len(self.model.backbone.tokens(answer)) >= LONGEST_VALUE:
            self._warned.add(slot)
            log.warning("A value of %s reached the limit of %d tokens, and may be cut.", slot, LONGEST_VALUE)

    def _taken(self, slot: str, value: str, surer: Changes, shown: Sequence[QueryUtterance]) -> bool:
        """Whether surer answers for the same domain have used up the mentions of `value`."""
        rivals = [
            other
            for other in surer
            if domain_of(other) == domain_of(slot) and normalize(surer[other].value) == normalize(value)
        ]
        mentions = max(len(find(value, utterance.text)) for utterance in shown)
        return 0 < mentions <= len(rivals)
