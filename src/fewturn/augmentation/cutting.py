"""Cutting a labelled dialogue into turn pairs with placeholders."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fewturn.augmentation.chunks import escape, placeholder
from fewturn.augmentation.pool import ValuePool
from fewturn.dialogues.align import SPEAKERS, Fact, Span, align, find
from fewturn.dialogues.model import Dialogue, domain_of, name_of
from fewturn.dialogues.normalize import WEEKDAYS, is_number, is_time


class Cut(NamedTuple):
    """A placeholder in place of a mention. `op` is empty for the mention that first sets the slot."""

    op: str
    slot: str
    like: str = ""

    def __str__(self) -> str:
        return placeholder(self.op, name_of(self.slot), like=self.like)


@dataclass
class Pair:
    """A turn. Its strings are already in the chunk notation."""

    system: list[str | Cut]
    user: list[str | Cut]
    silent: str
    """Placeholders for the changes that this turn does not say."""
    changes: bool
    since: int
    """The earliest turn whose text is needed to understand those changes."""

    def __str__(self) -> str:
        system, user = ("".join(map(str, parts)).strip() for parts in (self.system, self.user))
        return f"S: {system}\nU: {user}{self.silent}" if user else f"S: {system}{self.silent}"


def cut(dialogue: Dialogue, pool: ValuePool) -> list[Pair]:
    """A pair for each turn; none if the user is silent before the last one."""
    if not all(turn.user.strip() for turn in dialogue.turns[:-1] or dialogue.turns):
        return []
    facts = align(dialogue, pool.schema)
    owners: dict[Span, list[Fact]] = defaultdict(list)
    for fact in facts:
        for span in fact.spans:
            owners[span].append(fact)
    holding: dict[str, Fact] = {}
    pairs: list[Pair] = []
    for number, changed in enumerate(dialogue.changes()):
        cuts: dict[Span, Cut] = {}
        for span in sorted(span for span in owners if span.turn == number):
            op, fact = _role(span, owners[span], holding, facts)
            mention, value = span.text(dialogue), fact.values[0]
            if op in ("", "new"):
                holding[fact.slot] = fact
            elif span != fact.source and value.casefold() == domain_of(fact.slot).casefold():
                continue  # "the hotel's address" holds whatever the type of hotel is
            elif span != fact.source and mention.casefold() == f"{value.casefold()}s":
                span = span._replace(end=span.end - 1)
            cuts[span] = Cut(op, fact.slot, _manner(mention, value))
        cuts |= dict(_alternatives(dialogue, number, cuts, pool))
        silent, since = "", number
        for fact in (fact for fact in facts if fact.turn == number and holding.get(fact.slot) is not fact):
            mark, start = _unsaid(fact, holding, pairs, cuts)
            silent, since, holding[fact.slot] = silent + mark, min(since, start), fact
        for slot in (slot for slot, values in changed.items() if not values and slot in holding):
            del holding[slot]
            silent += placeholder("", name_of(slot), value="")
        system, user = (list(_parts(dialogue, number, speaker, cuts)) for speaker in range(2))
        pairs.append(Pair(system, user, silent, bool(changed), since))
    return pairs


def _role(span: Span, owners: list[Fact], holding: dict[str, Fact], facts: list[Fact]) -> tuple[str, Fact]:
    for fact in owners:
        if fact.source == span and fact.turn == span.turn:
            return "new" if fact.slot in holding else "", fact
    for fact in owners:
        if holding.get(fact.slot) is fact:
            return "same", fact
    for fact in owners:
        coming = (f for f in facts if f.slot == fact.slot and f.turn >= span.turn and holding.get(f.slot) is not f)
        if fact.source and next(coming, None) is fact:
            return "offer", fact
    return "old" if owners[0].turn <= span.turn else "other", owners[0]


def _unsaid(fact: Fact, holding: dict[str, Fact], pairs: list[Pair], cuts: dict[Span, Cut]) -> tuple[str, int]:
    """The placeholder for a value that has no mention of its own in its turn, and the turn that it leans on."""
    op, name = "new" if fact.slot in holding else "", name_of(fact.slot)
    if fact.source is None:
        return placeholder(op, name, value=fact.values[0]), fact.turn
    for other in holding.values():
        if other.slot != fact.slot and fact.source in other.spans:
            return placeholder(op, name, copy=name_of(other.slot)), fact.source.turn
    if fact.source.turn < fact.turn:
        parts = getattr(pairs[fact.source.turn], fact.source.speaker)
    else:
        parts = [cuts.get(fact.source)]
    if any(isinstance(part, Cut) and part[:2] == ("offer", fact.slot) for part in parts):
        return placeholder("accept", name), fact.source.turn
    # The user goes back to an earlier value, or its mention went to another slot. No placeholder can say this one.
    return placeholder("needs", name) + placeholder("unless", name), fact.turn


def _alternatives(
    dialogue: Dialogue, number: int, cuts: dict[Span, Cut], pool: ValuePool
) -> Iterator[tuple[Span, Cut]]:
    """The other choices beside a value, as in "north or south?", which must not come out equal to it."""
    taken = list(cuts)
    for slot in dict.fromkeys(cut.slot for cut in cuts.values() if cut.op in ("", "new", "offer")):
        kind = pool.schema[slot].type
        choices = WEEKDAYS if kind == "day" else pool.known[slot] if kind == "categorical" else ()
        count = 0
        for value in (value for value in choices if not is_number(value)):
            spans = [
                Span(number, speaker, *place)
                for speaker in SPEAKERS
                if any(span.speaker == speaker and cut.slot == slot for span, cut in cuts.items())
                for place in find(value, Span(number, speaker, 0, 0).utterance(dialogue))
            ]
            spans = [
                s for s in spans if all(s.speaker != t.speaker or s.end <= t.start or t.end <= s.start for t in taken)
            ]
            count += bool(spans)
            taken += spans
            yield from ((span, Cut(f"other{count if count > 1 else ''}", slot)) for span in spans)


def _manner(mention: str, value: str) -> str:
    """The mention, if it spells a number in words or a time by the 12-hour clock and its label does not."""
    if mention.casefold() == value.casefold():
        return ""
    return mention if (is_number(value) and mention[0].isalpha()) or (is_time(value) and mention[-1] in "mM.") else ""


def _parts(dialogue: Dialogue, number: int, speaker: int, cuts: dict[Span, Cut]) -> Iterator[str | Cut]:
    text, at = Span(number, SPEAKERS[speaker], 0, 0).utterance(dialogue), 0
    for span in sorted(span for span in cuts if span.speaker == SPEAKERS[speaker]):
        yield escape(text[at : span.start])
        yield cuts[span]
        at = span.end
    yield escape(text[at:])
