"""Counting and judging dialogues, one at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import groupby

from fewturn.checking.report import Coverage, Report
from fewturn.dialogues.align import SlotUpdate, align
from fewturn.dialogues.limits import check_lengths
from fewturn.dialogues.mentions import Texts
from fewturn.dialogues.model import DONTCARE, HOW_TO_CHECK, Dialogue, Values, domain_of, domains_in
from fewturn.dialogues.normalize import is_implicit, normalize, split_items
from fewturn.dialogues.schema import Schema, Slot
from fewturn.errors import FewturnError
from fewturn.formats.shelf import Shelf
from fewturn.terminal import counted
from fewturn.values import expected, read_value


class Survey:
    """Fills in a report. `declared` is the data's own schema, and `given` the one that it must keep to."""

    def __init__(self, report: Report, declared: Schema, given: Schema | None, *, has_slots: bool = True) -> None:
        self.report, self.given, self.has_slots = report, given, has_slots
        self.schema = declared | (given or Schema())
        self.coverage: dict[str, Coverage] = defaultdict(Coverage)
        self.pairs: dict[str, Counter[str]] = defaultdict(Counter)
        self.domains: Counter[str] = Counter()
        self.first_uses: dict[str, str] = {}
        self.wordings: Shelf[str] = Shelf()
        self.unlabelled: Shelf[str] = Shelf()
        """The places of dialogues with no labels at all."""
        self.slips: Shelf[tuple[str, str]] = Shelf()
        """Each listed domain that is near another of its dialogue's, and the message for it."""

    def add(self, dialogue: Dialogue, place: str) -> None:
        report, counts = self.report, self.report.counts
        try:
            check_lengths([dialogue])
        except FewturnError as error:
            report.add("error", "too long", f"{place}: {error}")
        place = f"{place}, dialogue {dialogue.id!r}"
        missing = [str(number) for number, turn in enumerate(dialogue.turns, 1) if turn.state is None]
        counts["dialogues"] += 1
        counts["turns"] += len(dialogue.turns)
        counts["unlabelled turns"] += len(missing)
        counts["synthetic dialogues"] += bool(dialogue.method)
        self.domains.update(dialogue.domains)
        if (twin := self.wordings.earlier(dialogue.digest(), place)) not in (None, place):
            report.add("warning", "repeated text", f"{place} has the same words as {twin}.")
        if dialogue.draft:
            counts["drafts"] += 1
            return
        if len(missing) == len(dialogue.turns):
            self.unlabelled.add("", place)
        elif missing:
            report.add("error", "unlabelled turn", f"{place} has no state at turn {', '.join(missing)}. {_LABEL}")
        stated = domains_in(dialogue.turns)
        for domain in dialogue.domains:
            if domain not in stated and (hint := _nearest(domain, stated)):
                self.slips.add("", (domain, f"{place}: no slot belongs to the domain {domain!r}.{hint}"))
        if self.has_slots:
            self._add_updates(dialogue, place)

    def _add_updates(self, dialogue: Dialogue, place: str) -> None:
        updates = align(dialogue, self.schema)
        texts = Texts([text for turn in dialogue.turns for text in (turn.system, turn.user)])
        for update in updates:
            here = f"{place}, turn {update.turn + 1}"
            self.first_uses.setdefault(update.slot, here)
            self.report.values[update.slot][normalize(update.values[0])] += 1
            said = f"{here}: {update.slot} is {update.values[0]!r}"
            if _never_said(update, texts):
                self.coverage[update.slot].never_said += 1
                self.report.add("warning", "never said", f"{said}, which is never said.")
            for doubt in _doubts(update.values, self.schema[update.slot]) if update.slot in self.schema else ():
                self.report.add("warning", "value outside the schema", f"{said}, {doubt}")
        for _, of_turn in groupby(updates, lambda update: update.turn):
            slots = [update.slot for update in of_turn]
            for slot in slots:
                self.pairs[slot].update(slots)
        for slot in {update.slot for update in updates}:
            self.coverage[slot].dialogues += 1

    def finish(self) -> None:
        report = self.report
        report.domains = dict(self.domains.most_common())
        for slot in sorted({*self.coverage, *self.schema.restricted(report.domains)}):
            row = report.slots[slot] = self.coverage[slot]
            row.values = len(report.values.get(slot, ()))
            turns = self.pairs[slot].pop(slot, 0)
            row.together = {other: 100 * count / turns for other, count in self.pairs[slot].most_common()}
        # A slip in `domains` would silently leave the dialogue out of its domain.
        known = {domain_of(slot).casefold() for slot in (*self.schema, *self.first_uses)}
        for domain, message in self.slips:
            if domain.casefold() not in known:
                report.add("warning", "unknown domain", message)
        self._judge_slots()
        if drafts := report.counts["drafts"]:
            message = f"{report.name} holds {counted(drafts, 'drafts')} by a tracker, whose labels do not count."
            report.add("warning", "unchecked draft", f"{message} {HOW_TO_CHECK}")
        if not report.counts["questions"] and len(self.unlabelled) + drafts < report.counts["dialogues"]:
            self._judge_labels()

    def _judge_labels(self) -> None:
        """What `train` refuses. Data with no labels at all is a log to be tracked, and does not come here."""
        report = self.report
        for place in self.unlabelled:
            report.add("error", "unlabelled turn", f"{place} has no state, though others have. {_LABEL}")
        stated = dict.fromkeys(domain_of(slot).casefold() for slot in self.first_uses)
        if not stated:
            report.add("warning", "no labels", f"No state in {report.name} holds a value, so it cannot be trained on.")
        elif stated.keys().isdisjoint(map(str.casefold, self.domains)):
            message = f'The states hold slots of {next(iter(stated))}, but no "domains" in {report.name} lists it.'
            report.add("error", "unlisted domain", f'{message} Add it, or remove "domains".')

    def _judge_slots(self) -> None:
        """Slots that the schema lacks or, with no schema, that look like a slip for a more common one."""
        schema, seen = self.given or self.schema, self.coverage
        for slot, place in self.first_uses.items():
            if not schema:
                commoner = [other for other in self.first_uses if seen[other].dialogues > seen[slot].dialogues]
                if hint := _nearest(slot, commoner, cutoff=0.9):
                    self.report.add("warning", "similar slots", f"{place}: the slot {slot!r} is rare.{hint}")
            elif slot not in schema:
                message = f"{place}: the slot {slot!r} is not in the schema.{_nearest(slot, list(schema), cutoff=0)}"
                self.report.add("error" if self.given else "warning", "slot missing from the schema", message)


_LABEL = "Training and scoring need one at every turn."


def _never_said(update: SlotUpdate, texts: Texts) -> bool:
    """A list is said if each of its items is."""
    if update.spans or is_implicit(update.values[0]):
        return False
    items = split_items(update.values[0])
    return len(items) < 2 or not all(any(texts.find(item)) for item in items)


def _doubts(values: Values, slot: Slot) -> Iterator[str]:
    if {DONTCARE, ""} & set(map(normalize, values)):
        return
    if slot.many and len(values) > 1 and not any(";" in value for value in values):
        yield f'and {values[1]!r} counts as another spelling of it. Join the items of a list with "; ".'
    misfits = [_misfit(slot, value) for value in values]
    if all(misfits) and slot.type == "categorical":
        yield f"which is not among its values.{_nearest(misfits[0], slot.values)}"
    elif all(misfits):
        yield f"which is not {expected(slot)}."


@lru_cache(maxsize=4096)
def _misfit(slot: Slot, value: str) -> str:
    """The value, or its first item, that the slot cannot take. Empty if there is none."""
    if slot.type == "date":  # a bound such as "today" has moved on since the dialogue
        slot = slot.model_copy(update={"min": None, "max": None})
    return next((item for item in (split_items(value) if slot.many else [value]) if not read_value(slot, item)), "")


def _nearest(name: str, known: Sequence[str], cutoff: float = 0.6) -> str:
    return "".join(f" The nearest is {match!r}." for match in get_close_matches(name, known, 1, cutoff))
