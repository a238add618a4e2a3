"""From a readout's scores to updates. The likeliest outcome wins, among those that the slot's type allows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewturn.dialogues.align import Span
from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.model import DONTCARE, Turn
from fewturn.dialogues.normalize import BOOLEANS, normalize
from fewturn.dialogues.schema import Slot
from fewturn.tracker.onepass import outcomes
from fewturn.tracker.onepass.layout import USER, Tokens, choices_of
from fewturn.tracker.onepass.outcomes import LONGEST_VALUE
from fewturn.tracker.onepass.spans import value_spans
from fewturn.tracker.updates import Action, Update
from fewturn.values import read_value

Scores = NDArray[np.float32]

LEAST_DOUBT = 0.03
_STARTS = 6
_MOST_ITEMS = 32
_NEGLIGIBLE = 0.02
"""Starts and ends this much less likely than the best are not tried."""


class Question(NamedTuple):
    """One readout, with all that its answer is read from."""

    name: str
    slot: Slot
    strict: bool
    """Whether the slot's type was declared. An inferred type lets other words through."""
    keys: Tokens
    turns: Sequence[Turn]
    now: datetime | None


class _Value(NamedTuple):
    text: str
    chance: float
    source: Span | None = None
    covers: range = range(0)
    words: str = ""


def softmax(logits: Scores) -> Scores:
    chances = np.exp(logits - logits.max(-1, keepdims=True))
    return chances / chances.sum(-1, keepdims=True)


def decode(question: Question, chances: Scores, inside: Scores) -> list[Update]:
    """`chances` and `inside` are the readout's rows of the network's output, the former after a softmax."""
    setting, removing = chances[outcomes.FIXED :].reshape(2, -1)
    stay = float(chances[outcomes.NO_CHANGE])
    candidates = [
        Update(question.name, "set", DONTCARE, float(chances[outcomes.DONTCARE])),
        Update(question.name, "withdraw", "", float(chances[outcomes.WITHDRAWN])),
        Update(question.name, "decline", "", float(chances[outcomes.DECLINED])),
    ]
    if question.slot.many:
        items = [*_items(question, "remove", removing, inside, stay), *_items(question, "add", setting, inside, stay)]
        won = [item for item in items if item.confidence > 0.5]
        whole = max(candidates, key=lambda update: update.confidence)
        if whole.confidence > stay and (whole.action == "withdraw" or not won):
            return [whole, *(item for item in won if item.action == "add")]
        return [*won, *_doubt([whole, *(item for item in items if item not in won)])]
    likeliest = np.argsort(-setting)[:_STARTS]
    starts = likeliest[setting[likeliest] > _NEGLIGIBLE * chances.max()]
    values = [
        *_unspoken(question, chances),
        *(v for start in starts for v in _values(question, start, setting, inside)),
    ]
    candidates += [
        Update(question.name, "set", value.text, value.chance, value.source, value.words) for value in _pooled(values)
    ]
    best = max(candidates, key=lambda update: update.confidence)
    return [best] if best.confidence > stay else _doubt([best])


def _doubt(lost: Sequence[Update]) -> list[Update]:
    best = max(lost, key=lambda update: update.confidence)
    rival = "" if best.action == "remove" else best.value
    return [Update(best.slot, "doubt", rival, best.confidence)] if best.confidence > LEAST_DOUBT else []


def _items(question: Question, action: Action, chances: Scores, inside: Scores, stay: float) -> Iterator[Update]:
    """Each item competes with "no change" alone."""
    taken: set[int] = set()
    found = []
    for start in np.argsort(-chances)[:_MOST_ITEMS]:
        if chances[start] <= max(stay * _NEGLIGIBLE, 1e-6):
            break
        best = max(_values(question, start, chances, inside), key=lambda value: value.chance, default=None)
        if best and taken.isdisjoint(best.covers):
            taken.update(best.covers)
            found.append(best._replace(chance=float(chances[start])))
    for value in sorted(_pooled(found), key=lambda value: value.covers.start):
        yield Update(question.name, action, value.text, value.chance / (value.chance + stay), value.source, value.words)


def _pooled(values: Sequence[_Value]) -> Iterator[_Value]:
    """A value's mentions share their chances, and the likeliest that is quoted stands for them."""
    alike: dict[str, list[_Value]] = defaultdict(list)
    for value in values:
        alike[normalize(value.text)].append(value)
    for key, group in alike.items():
        if key:
            best = max(group, key=lambda value: (value.source is not None, value.chance))
            yield best._replace(chance=min(1.0, sum(value.chance for value in group)))


def _unspoken(question: Question, chances: Scores) -> Iterator[_Value]:
    slot = question.slot
    if is_yes_no(slot):
        spelled = {True: "yes", False: "no"} | {
            BOOLEANS[normalize(v)]: v for v in slot.values if normalize(v) in BOOLEANS
        }
        yield _Value(spelled[True], float(chances[outcomes.YES]))
        yield _Value(spelled[False], float(chances[outcomes.NO]))
    elif slot.type == "number":
        counts = chances[outcomes.FIRST_COUNT : outcomes.FIXED]
        for count in np.flatnonzero(counts > _NEGLIGIBLE * chances.max()):
            if read_value(slot, str(count)):
                yield _Value(str(count), float(counts[count]))


def _values(question: Question, start: int, chances: Scores, inside: Scores) -> list[_Value]:
    """The values that begin at one token, which share its chance by where they end."""
    keys, slot, chance = question.keys, question.slot, float(chances[start])
    first = keys[start]
    if first["choice"] >= 0:
        return [_Value(choices_of(slot)[first["choice"]], chance, None, range(start, start + 1))]
    if first["start"] < 0 or is_yes_no(slot):
        return []
    following = keys["start"][start + 1 : start + LONGEST_VALUE] >= 0
    length = int(np.argmin(np.append(following, False)))
    runs_on = 1 / (1 + np.exp(-np.clip(inside[start + 1 : start + 1 + length], -30, 30)))
    ends = np.append(1, np.cumprod(runs_on)) * np.append(1 - runs_on, 1)
    turn = question.turns[first["turn"]]
    text = turn.user if first["role"] == USER else turn.system
    asked = turn.system if first["role"] == USER else ""
    allowed, others = [], []
    for extent in np.flatnonzero(ends > _NEGLIGIBLE * ends.max()):
        found = []
        for begin, end in value_spans(text, int(first["start"]), int(keys["end"][start + extent])):
            words = text[begin:end]
            source = Span(int(first["turn"]), "user" if first["role"] == USER else "system", begin, end)
            found.append(_Value(words, float(ends[extent]), source, range(start, start + extent + 1), words))
            reading = read_value(
                slot, words, before=text[:begin], after=text[end:], asked=asked, name=question.name, now=question.now
            )
            if reading:
                allowed.append(found[-1]._replace(text=reading.text))
                break
        else:
            others += found[:1]
    values = allowed or ([] if question.strict else others)
    return [value._replace(chance=chance * value.chance / sum(v.chance for v in values)) for value in values]
