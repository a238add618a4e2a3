"""What `fewturn check` reports: counts, coverage by slot, slots set together, problems and overlap."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import combinations, groupby
from pathlib import Path
from typing import Literal, NamedTuple

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about
from fewturn.dialogues.align import Fact, align
from fewturn.dialogues.comprehension import from_comprehension
from fewturn.dialogues.model import DONTCARE, Dialogue, domain_of, domains_in
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.dialogues.rows import is_comprehension, iter_dialogues
from fewturn.dialogues.schema import Schema, Slot
from fewturn.dialogues.shots import select_domain
from fewturn.formats.contract import Source
from fewturn.formats.read import places_of, read_source, repeated_ids
from fewturn.formats.schema_file import sheet_domain
from fewturn.loading.load import load_dataset
from fewturn.terminal import progress
from fewturn.values import expected, read_value, split_items


class Problem(NamedTuple):
    """An error stops a command or spoils a score. A warning is worth a look."""

    level: Literal["error", "warning"]
    kind: str
    message: str


@dataclass
class Coverage:
    dialogues: int = 0
    values: int = 0
    """Distinct ones."""
    never_said: int = 0
    together: dict[str, float] = field(default_factory=dict)
    """Of the turns that set the slot, the percentage that also set each other slot; the commonest first."""
    seen_in_training: float | None = None
    """Of the values that turns give the slot, the percentage that the training data has for it too."""


@dataclass
class Report:
    """The findings on one file or split."""

    name: str
    counts: dict[str, int] = field(default_factory=dict)
    domains: dict[str, int] = field(default_factory=dict)
    slots: dict[str, Coverage] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    lineages: list[tuple[str, set[str]]] = field(default_factory=list)
    """Each dialogue's place, and the digests by which it overlaps another."""
    values: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """How many turns give each slot each value."""
    training: str | None = None
    """The data that `seen_in_training` refers to."""


def check(
    data: str,
    config: str | None = None,
    split: str | None = None,
    *,
    domain: str | None = None,
    schema: Schema | None = None,
) -> list[Report]:
    """A report on each split. A file is read past its bad records, so that one run lists them all."""
    named = sheet_domain(domain, schema or Schema())
    source = Source(data, named, keep_going=True) if Path(data).is_file() and not (config or split) else None
    loaded = read_source(source) if source else load_dataset(data, config, split=split, domain=named)
    reports = []
    for dataset in loaded.values() if isinstance(loaded, DatasetDict) else [loaded]:
        name = about(dataset).name or data
        places = places_of(dataset, source) if source and dataset is loaded else [name] * len(dataset)
        report = Report(name, problems=[Problem("error", "duplicate id", m) for m in repeated_ids(dataset, places)])
        ids = dataset["dialogue_id" if is_comprehension(dataset) else "id"][:]
        first_places = dict(zip(reversed(ids), reversed(places), strict=True))
        _survey(select_domain(dataset, domain) if domain and ids else dataset, first_places, schema, report)
        reports.append(report)
    if source:
        reports[0].problems[:0] = [Problem("error", "unreadable", message) for message in source.problems]
    for earlier, later in combinations(reports, 2):
        later.problems += [problem._replace(level="warning") for problem in overlap(earlier, later)]
    if isinstance(loaded, DatasetDict) and "train" in loaded:
        by_split = dict(zip(loaded, reports, strict=True))
        for name in by_split.keys() & {"validation", "test"}:
            count_seen(by_split["train"], by_split[name])
    return reports


def count_seen(training: Report, tested: Report) -> None:
    """Note in `tested` how many of its values `training` has. A score on those says little about new ones."""
    known = {slot.casefold(): counts for slot, counts in training.values.items()}
    tested.training = training.name
    for slot, counts in tested.values.items():
        seen = sum(count for value, count in counts.items() if value in known.get(slot.casefold(), ()))
        tested.slots[slot].seen_in_training = 100 * seen / counts.total()


def overlap(earlier: Report, later: Report) -> list[Problem]:
    """The dialogues of `later` that have the words of one in `earlier`, or that share a real source with one."""
    index = {digest: place for place, lineage in reversed(earlier.lineages) for digest in lineage}
    return [
        Problem("error", "overlap", f"{place} overlaps {index[min(shared)]}. Keep it on one side only.")
        for place, lineage in later.lineages
        if (shared := {digest for digest in lineage if digest in index})
    ]


def _survey(dataset: Dataset, places: dict[str, str], given: Schema | None, report: Report) -> None:
    schema = about(dataset).schema | (given or Schema())
    dialogues = list(iter_dialogues(from_comprehension(dataset)))
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    report.counts = {
        "dialogues": len(dialogues),
        "questions": len(dataset) if is_comprehension(dataset) else 0,
        "turns": len(turns),
        "unlabelled turns": sum(turn.state is None for turn in turns),
        "synthetic dialogues": sum(bool(dialogue.method) for dialogue in dialogues),
    }
    report.domains = dict(Counter(domain for dialogue in dialogues for domain in dialogue.domains).most_common())
    coverage: dict[str, Coverage] = defaultdict(Coverage)
    pairs: dict[str, Counter[str]] = defaultdict(Counter)
    first_uses: dict[str, str] = {}
    wordings: dict[str, str] = {}
    has_slots = not is_comprehension(dataset) or any(dataset["slot"][:])
    with progress(f"Checking {report.name}", len(dialogues), "dialogue") as advance:
        for dialogue in dialogues:
            place = f"{places.get(dialogue.id, report.name)}, dialogue {dialogue.id!r}"
            report.lineages.append((place, dialogue.lineage()))
            if (twin := wordings.setdefault(dialogue.digest(), place)) != place:
                report.problems.append(Problem("warning", "repeated text", f"{place} has the same words as {twin}."))
            report.problems += _gaps(dialogue, place)
            facts = align(dialogue, schema) if has_slots else []
            for fact in facts:
                here = f"{place}, turn {fact.turn + 1}"
                first_uses.setdefault(fact.slot, here)
                report.values[fact.slot][normalize(fact.values[0])] += 1
                coverage[fact.slot].never_said += _never_said(fact)
                report.problems += _doubts(fact, schema.get(fact.slot, Slot()), here)
            for _, of_turn in groupby(facts, lambda fact: fact.turn):
                slots = [fact.slot for fact in of_turn]
                for slot in slots:
                    pairs[slot].update(slots)
            for slot in {fact.slot for fact in facts}:
                coverage[slot].dialogues += 1
            advance(1)
    for slot in sorted({*coverage, *schema.restricted(report.domains)}):
        report.slots[slot] = coverage[slot]
        coverage[slot].values = len(report.values.get(slot, ()))
        turns_of_slot = pairs[slot].pop(slot, 0)
        coverage[slot].together = {other: 100 * count / turns_of_slot for other, count in pairs[slot].most_common()}
    labelled = {domain_of(slot).casefold() for slot in (*schema, *(s for turn in turns for s in turn.state or ()))}
    for dialogue, (place, _) in zip(dialogues, report.lineages, strict=True):
        report.problems += _strange_domains(dialogue, place, labelled)
    report.problems += _strange_slots(first_uses, coverage, given or schema, strict=bool(given))


def _never_said(fact: Fact) -> bool:
    return not fact.spans and not is_implicit(fact.values[0])


def _gaps(dialogue: Dialogue, place: str) -> Iterator[Problem]:
    """A dialogue with no labels at all is a log to be tracked, and no problem."""
    missing = [str(number) for number, turn in enumerate(dialogue.turns, 1) if turn.state is None]
    if 0 < len(missing) < len(dialogue.turns):
        yield Problem("warning", "unlabelled turn", f"{place} has no state at turn {', '.join(missing)}.")


def _doubts(fact: Fact, slot: Slot, place: str) -> Iterator[Problem]:
    said = f"{place}: {fact.slot} is {fact.values[0]!r}"
    if _never_said(fact):
        yield Problem("warning", "never said", f"{said}, which is never said.")
    if set(map(normalize, fact.values)) & {DONTCARE, ""}:
        return
    if slot.type == "date":  # a bound such as "today" has moved on since the dialogue
        slot = slot.model_copy(update={"min": None, "max": None})
    lists = [split_items(value) if slot.many else [value] for value in fact.values]
    misfits = [[item for item in items if not read_value(slot, item)] for items in lists]
    if all(misfits):
        closed = slot.type == "categorical"
        wanted, hint = ("among its values", _nearest(misfits[0][0], slot.values)) if closed else (expected(slot), "")
        yield Problem("warning", "value outside the schema", f"{said}, which is not {wanted}.{hint}")


def _strange_domains(dialogue: Dialogue, place: str, labelled: set[str]) -> Iterator[Problem]:
    """A slip in `domains` would silently leave the dialogue out of its domain."""
    for domain in dialogue.domains:
        if domain.casefold() not in labelled and (hint := _nearest(domain, domains_in(dialogue.turns))):
            yield Problem("warning", "unknown domain", f"{place}: no slot belongs to the domain {domain!r}.{hint}")


def _strange_slots(uses: dict[str, str], seen: dict[str, Coverage], schema: Schema, strict: bool) -> Iterator[Problem]:
    """Slots that the schema lacks or, with no schema, that look like a slip for a more common one."""
    for slot, place in uses.items():
        if not schema:
            commoner = [other for other in uses if seen[other].dialogues > seen[slot].dialogues]
            if hint := _nearest(slot, commoner, cutoff=0.9):
                yield Problem("warning", "similar slots", f"{place}: the slot {slot!r} is rare.{hint}")
        elif slot not in schema:
            message = f"{place}: the slot {slot!r} is not in the schema.{_nearest(slot, list(schema), cutoff=0)}"
            yield Problem("error" if strict else "warning", "slot missing from the schema", message)


def _nearest(name: str, known: Sequence[str], cutoff: float = 0.6) -> str:
    return "".join(f" The nearest is {match!r}." for match in get_close_matches(name, known, 1, cutoff))
