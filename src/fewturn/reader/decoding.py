"""From the model's token scores to an answer, helped by what holds for any task-oriented dialogue."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable

from fewturn.dialogues.contexts import read_context, without_ending
from fewturn.dialogues.model import domain_of
from fewturn.dialogues.normalize import is_day, is_number, is_time, normalize
from fewturn.dialogues.schema import Schema, Slot
from fewturn.reader.metrics import squad_words
from fewturn.reader.windows import Window

MAX_ANSWER_TOKENS = 30
_CANDIDATES = 20
_INSIDE_WORD = re.compile(r"(?<=[A-Za-z])[a-z]")

# Added to a span's logit. Chosen on MRCWOZ's validation split.
_OF_SLOT_TYPE = 10.0
_SAID_BY_USER = 2.0
_PER_UTTERANCE = 0.5
_FIRST_TO_LAST = 8.0
"""The most that coming later can add, so that the start of a long dialogue stays within reach."""


class Candidates:
    """The best spans for one question, gathered over its windows."""

    def __init__(self, context: str) -> None:
        self._context = context
        self._scores: dict[tuple[int, int], float] = {}
        self._null = math.inf

    def add(self, window: Window, starts: list[float], ends: list[float]) -> None:
        self._null = min(self._null, starts[window.null] + ends[window.null])
        tokens = {i: span for i, span in enumerate(window.spans) if span}
        lasts = sorted(tokens, key=lambda i: -ends[i])[:_CANDIDATES]
        firsts = [i for i, (start, _) in tokens.items() if not _INSIDE_WORD.match(self._context, start)]
        for first in sorted(firsts, key=lambda i: -starts[i])[:_CANDIDATES]:
            for last in lasts:
                if 0 <= last - first < MAX_ANSWER_TOKENS:
                    span = tokens[first][0], tokens[last][1]
                    self._scores[span] = max(self._scores.get(span, -math.inf), starts[first] + ends[last])

    def best(self, name: str, schema: Schema, allow_empty: bool, hints: bool) -> str:
        """The likeliest answer. A dialogue repeats its values, so mentions of one value pool their odds.

        With `hints`, a span gains if it fits the declared type of the slot, if the user said it, and by coming later.
        """
        top = max(self._scores.values(), default=-math.inf)
        if allow_empty and self._null > top:
            return ""
        slot, others = schema.get(name, Slot()), schema.restricted([domain_of(name)]).values()
        utterances = read_context(self._context)
        step = min(_PER_UTTERANCE, _FIRST_TO_LAST / max(len(utterances), 1))
        odds: dict[str, float] = defaultdict(float)
        spellings: dict[str, list[str]] = defaultdict(list)
        for (start, end), score in sorted(self._scores.items(), key=lambda item: -item[1]):
            text = self._context[start:end].strip()
            place = bisect(utterances, end - 1, key=lambda utterance: utterance.start) - 1
            within = place >= 0 and text in self._context[utterances[place].start : utterances[place].end]
            if not within or not squad_words(text):
                continue
            if hints:
                text = without_ending(text, slot.values)
                score += _OF_SLOT_TYPE * _fit(text, slot, others) + step * place
                score += _SAID_BY_USER * (utterances[place].speaker == "user")
            value = normalize(text) if is_number(text) else " ".join(squad_words(text))
            odds[value] += math.exp(score - top)
            spellings[value].append(text)
        if not odds:
            return ""
        value = max(odds, key=odds.__getitem__)
        return value if is_number(value) and value in spellings[value] else spellings[value][0]


def _fit(text: str, slot: Slot, others: Iterable[Slot]) -> int:
    """1 for a value of the slot's type. -1 for another slot's category in an open slot: "hotel" is no hotel's name."""
    if slot.type == "open":
        return -any(_fit(text, other, ()) for other in others if other.type == "categorical" and not is_number(text))
    if slot.type == "categorical":
        return normalize(text) in map(normalize, slot.values)
    test = {"time": is_time, "number": is_number, "day": is_day}.get(slot.type or "")
    return test is not None and test(text)
