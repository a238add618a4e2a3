"""Which values of a dialogue can give way to any other, and which turns must stay together because theirs cannot."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fewturn.augmentation.kinds import QUANTITIES, words_in
from fewturn.augmentation.lexicon import FUNCTION_WORDS
from fewturn.augmentation.numerals import expressions_in, numerals_in
from fewturn.augmentation.sampler import ValueSampler
from fewturn.augmentation.swap.codes import Code, Email
from fewturn.augmentation.swap.source import AlignedDialogue, Label, Place
from fewturn.augmentation.swap.swapper import variables_of
from fewturn.dialogues.align import SPEAKERS, SlotUpdate, Span, align
from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import Dialogue, domain_of
from fewturn.dialogues.normalize import is_implicit, is_number, normalize, split_items
from fewturn.dialogues.spellings import times_in


@dataclass
class Analysis:
    updates: list[SlotUpdate]
    """One whose value must keep its words has no `source` and no `spans`."""
    ties: list[range]
    """For each such value, the turns from its first trace to its last."""
    codes: list[Span]
    """The phone numbers, references and e-mail addresses that are no label."""


def analyse(dialogue: Dialogue, sampler: ValueSampler) -> Analysis:
    source = AlignedDialogue(dialogue, sampler)
    unlabelled = [v for v in variables_of(source) if isinstance(v, Code | Email) and not v.labels]
    codes = [_span(place) for v in unlabelled if len(v.forms) == 1 for place in v.places]
    updates = align(dialogue, sampler.schema)
    labels = {(label.slot, label.turn): label for label in source.labels}
    lists = {update.slot for update in updates if len(split_items(update.values[0])) > 1}
    spoken = [update for update in updates if not is_implicit(update.values[0])]
    said = [span for update in spoken for span in update.spans]
    kept = []
    for update in spoken:
        label = labels.get((update.slot, update.turn))
        equal = [other for other in spoken if normalize(other.values[0]) == normalize(update.values[0])]
        echoed = len({span for other in equal for span in other.spans}) > len(equal)
        unclear = echoed and len({other.slot for other in equal}) > 1 and not is_number(update.values[0])
        if unclear or not (label and update.slot not in lists and _mend(update, label, source, said)):
            kept += [other for other in equal if other not in kept]
    traces: dict[object, set[int]] = {}
    for update in kept:
        turns = traces.setdefault(update.slot if update.slot in lists else id(update), set())
        own = [x for x in source.labels if x.slot == update.slot and (update.slot in lists or x.turn == update.turn)]
        turns.update([update.turn], (span.turn for span in update.spans), (t for x in own for t in _traces(x, source)))
        update.source, update.spans = None, []
    return Analysis(updates, [range(min(turns), max(turns) + 1) for turns in traces.values()], codes)


def _span(place: Place) -> Span:
    return Span(place.line // 2, SPEAKERS[place.line % 2], place.start, place.end)


def _holds(outer: Span, inner: Span) -> bool:
    return outer[:2] == inner[:2] and outer.start <= inner.start and inner.end <= outer.end


def _mend(update: SlotUpdate, label: Label, source: AlignedDialogue, said: list[Span]) -> bool:
    """Make the update's spans all the mentions of its value. False if some mention is more or less than the value."""
    if label not in source.mentions:
        return False
    places = list(map(_span, source.mentions[label]))
    spans = [span for span in update.spans if any(_holds(span, place) or _holds(place, span) for place in places)]
    if len(spans) < len(update.spans) and not (is_number(update.values[0]) or label.kind == "time"):
        return False
    missing = [place for place in places if not any(_holds(span, place) for span in said)]
    if missing and label.kind in (*QUANTITIES, "date"):
        return False
    spans = sorted([span for span in spans if not any(_holds(place, span) for place in missing)] + missing)
    earlier = [span for span in spans if span.turn <= update.turn]
    if not earlier or (missing and sum(places == list(map(_span, own)) for own in source.mentions.values()) > 1):
        return False
    if update.source not in spans or earlier[-1] in missing:
        update.source = earlier[-1]
    update.spans = spans
    return True


def _traces(label: Label, source: AlignedDialogue) -> Iterator[int]:
    """The turns that may speak of the label's value."""
    text = " ".join(label.spellings)
    own = set(words_in(text)) - FUNCTION_WORDS - set(words_of(domain_of(label.slot)).split())
    stems = re.compile("|".join(rf"\b{re.escape(word[:5])}" for word in own if not word.isdigit()) or "(?!)", re.I)
    numbers = {numeral.value for numeral in numerals_in(text)}
    for number, line in enumerate(source.lines):
        dated = label.kind == "date" and any(readings for *_, readings in expressions_in("date", line))
        timed = label.kind == "time" and times_in(line)
        if dated or timed or stems.search(line) or any(numeral.value in numbers for numeral in numerals_in(line)):
            yield number // 2
    yield from [label.dropped] if label.dropped else ()
