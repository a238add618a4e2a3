"""Cutting a labelled dialogue into turn pairs, with placeholders for its values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random
from typing import NamedTuple

from fewturn.augmentation import invent
from fewturn.augmentation.chunks import escape, placeholder
from fewturn.augmentation.kinds import words_in
from fewturn.augmentation.lexicon import gender_of
from fewturn.augmentation.portability import analyse
from fewturn.augmentation.sampler import ValueSampler
from fewturn.dialogues.align import SPEAKERS, SlotUpdate, Span, find
from fewturn.dialogues.model import Dialogue, domain_of, name_of
from fewturn.dialogues.normalize import WEEKDAYS, is_number, is_time, normalize

_DIGRESSION = 3


class Cut(NamedTuple):
    """A placeholder in place of a mention. `op` is empty for the mention that first sets the slot."""

    op: str
    slot: str
    like: str = ""

    def __str__(self) -> str:
        if self.op == "code":
            return placeholder(self.op, self.like)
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
    tied: int
    """The earliest turn that it must follow unchanged, as both speak of a value that keeps its words."""

    def __str__(self) -> str:
        system, user = ("".join(map(str, parts)).strip() for parts in (self.system, self.user))
        return f"S: {system}\nU: {user}{self.silent}" if user else f"S: {system}{self.silent}"


def cut(dialogue: Dialogue, pool: ValueSampler) -> list[Pair]:
    """A pair for each turn; none if the user is silent before the last one."""
    if not all(turn.user.strip() for turn in dialogue.turns[:-1] or dialogue.turns):
        return []
    analysis = analyse(dialogue, pool)
    updates = analysis.updates
    owners: dict[Span, list[SlotUpdate]] = defaultdict(list)
    for update in updates:
        for span in update.spans:
            owners[span].append(update)
    digest = dialogue.digest()
    holding: dict[str, SlotUpdate] = {}
    pairs: list[Pair] = []
    for number, changed in enumerate(dialogue.changes()):
        cuts: dict[Span, Cut] = {}
        for span in sorted(span for span in owners if span.turn == number):
            op, update = _role(span, owners[span], holding, updates)
            mention, value = span.text(dialogue), update.values[0]
            if op in ("", "new"):
                holding[update.slot] = update
            elif span != update.source and value.casefold() == domain_of(update.slot).casefold():
                continue  # "the hotel's address" holds whatever the type of hotel is
            elif span != update.source and mention.casefold() == f"{value.casefold()}s":
                span = span._replace(end=span.end - 1)
            cuts[span] = Cut(op, update.slot, _manner(mention, update.slot, value, pool))
        for span in (span for span in analysis.codes if span.turn == number):
            make = invent.email if "@" in span.text(dialogue) else invent.code
            cuts[span] = Cut("code", "", make(span.text(dialogue), Random(f"{digest}{span.text(dialogue)}")))
        cuts |= dict(_alternatives(dialogue, number, cuts, pool))
        silent, since = "", number
        for update in (
            update for update in updates if update.turn == number and holding.get(update.slot) is not update
        ):
            mark, start = _unsaid(update, holding, pairs, cuts)
            silent, since, holding[update.slot] = silent + mark, min(since, start), update
        declined = [slot for slot in dialogue.turns[number].declined if slot in pool.schema]
        for slot in dict.fromkeys([*(slot for slot in changed if not changed[slot] and slot in holding), *declined]):
            guard = placeholder("needs" if holding.pop(slot, None) else "unless", name_of(slot))
            silent += (
                (guard + placeholder("", name_of(slot), value="?"))
                if slot in declined
                else placeholder("", name_of(slot), value="")
            )
        system, user = (list(_parts(dialogue, number, speaker, cuts)) for speaker in range(2))
        tied = min((tie.start for tie in analysis.ties if number in tie), default=number)
        pairs.append(Pair(system, user, silent, bool(changed), min(since, tied), tied))
    return pairs


def digressions(pairs: Sequence[Pair]) -> Iterator[range]:
    """Each long run of turns that change nothing, with the turn on either side. It may be about another service."""
    for changing, run in groupby(range(len(pairs)), key=lambda number: pairs[number].changes):
        if len(turns := list(run)) >= _DIGRESSION and not changing:
            yield range(max(turns[0] - 1, 0), min(turns[-1] + 2, len(pairs)))


def _role(
    span: Span, owners: list[SlotUpdate], holding: dict[str, SlotUpdate], updates: list[SlotUpdate]
) -> tuple[str, SlotUpdate]:
    for update in owners:
        if update.source == span and update.turn == span.turn:
            return "new" if update.slot in holding else "", update
    values = {(update.slot, normalize(update.values[0])) for update in owners}
    equal = [update for update in updates if update.source and (update.slot, normalize(update.values[0])) in values]
    for update in equal:
        if holding.get(update.slot) is update:
            return "same", update
    for update in equal:
        coming = (f for f in updates if f.slot == update.slot and f.turn >= span.turn and holding.get(f.slot) is not f)
        if next(coming, None) is update:
            return "offer", update
    own = [update for update in updates if update.slot == owners[0].slot]
    past = [update for update in own if update.turn <= span.turn and holding.get(update.slot) is not update]
    return "old" if past and past[-1] in equal else f"other1{own.index(equal[0])}", owners[0]


def _unsaid(
    update: SlotUpdate, holding: dict[str, SlotUpdate], pairs: list[Pair], cuts: dict[Span, Cut]
) -> tuple[str, int]:
    """The placeholder for a value that has no mention of its own in its turn, and the turn that it leans on."""
    op, name = "new" if update.slot in holding else "", name_of(update.slot)
    if update.source is None:
        return placeholder(op, name, value=update.values[0]), update.turn
    for other in holding.values():
        if other.slot != update.slot and update.source in other.spans:
            return placeholder(op, name, copy=name_of(other.slot)), update.source.turn
    if update.source.turn < update.turn:
        parts = getattr(pairs[update.source.turn], update.source.speaker)
    else:
        parts = [cuts.get(update.source)]
    if any(isinstance(part, Cut) and part[:2] == ("offer", update.slot) for part in parts):
        return placeholder("accept", name), update.source.turn
    # The user goes back to an earlier value, or its mention went to another slot. No placeholder can say this one.
    return placeholder("needs", name) + placeholder("unless", name), update.turn


def _alternatives(
    dialogue: Dialogue, number: int, cuts: dict[Span, Cut], pool: ValueSampler
) -> Iterator[tuple[Span, Cut]]:
    """The other choices beside a value, as in "north or south?", which must not come out equal to it."""
    taken = list(cuts)
    for slot in dict.fromkeys(cut.slot for cut in cuts.values() if cut.op != "code"):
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


def _manner(mention: str, slot: str, value: str, pool: ValueSampler) -> str:
    """The mention if another value must follow its shape, or its number in words or its 12-hour clock."""
    if pool.kind(slot, value) == "person":
        return invent.person(value, Random(value)) if gender_of((words_in(value) or [""])[0]) else ""
    if pool.kind(slot, value) == "words":
        return "" if all(pool.fits(slot, other, value) for other in pool.known[slot]) else value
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
