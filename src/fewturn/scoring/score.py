"""The one scorer of dialogue states."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from datasets import Dataset

import fewturn
from fewturn.dialogues.model import Dialogue, State, domain_of, require_labels
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import unknown
from fewturn.formats.shelf import Shelf, Spool, spooled
from fewturn.scoring.bootstrap import interval
from fewturn.scoring.changes import by_kind, carried_over, right_changes, warn_of_changes
from fewturn.scoring.outcomes import Cleaned, Outcome, classify
from fewturn.scoring.pairs import pair_up
from fewturn.scoring.scores import UNCHECKED, Scores, SlotScores

PROFILES: dict[str, Callable[[str], str]] = {"strict": normalize, "exact": str}
"""What each profile does to a value, on both sides, before comparing. An empty result means absent."""

Seen = Mapping[str, Collection[str]] | Callable[[str, str], bool]


def score(
    gold: Dataset | Spool,
    predicted: Dataset | Spool,
    *,
    domain: str | Sequence[str] | None = None,
    profile: str = "strict",
    slots: Collection[str] | None = None,
    seen: Seen | None = None,
    protocol: str = "",
) -> Scores:
    """Compare predicted states with gold ones, dialogue by dialogue and turn by turn.

    Args:
        domain: Score the dialogues whose gold `domains` hold any of these, on these domains' slots.
        profile: `strict` normalises both sides; `exact` compares strings.
        slots: More slots to count in slot accuracy, beside those of the gold labels and schema. It hides no slot.
        seen: Each slot's training values, or a function of a slot and a normalised value. It splits the F1.
        protocol: A note for the signature, such as how the predictions were made.
    """
    check_profile(profile)
    domains = sorted({name.casefold() for name in ([domain] if isinstance(domain, str) else domain or ())})
    sides = spooled(gold), spooled(predicted)
    facts = sides[0].facts
    labelled, guessed, tagged, digest = _overview(pair_up(*sides, domains))
    declared = [
        slot for slot in (*facts.schema, *(slots or ())) if not domains or domain_of(slot).casefold() in domains
    ]
    spelled = _spellings([*labelled, *declared, *guessed])

    tally = _Tally(_as_predicate(seen))
    clean = lru_cache(1 << 16)(PROFILES[profile])
    lists = {spelled.get(name.casefold(), name) for name, slot in facts.schema.items() if slot.many}
    outcomes: Shelf[Outcome] = Shelf()
    right, lengths, verdicts, carried, drafts = [], [], [], Counter[bool](), False
    for pair in pair_up(*sides, domains):
        truths, guesses = ([_cleaned(turn.state, clean, spelled) for turn in side.turns] for side in pair)
        wrong = list(map(tally.add, truths, guesses))
        outcomes.add("", outcome := Outcome(*pair, tuple(classify(truths, guesses, wrong))))
        right.append(outcome.hits)
        lengths.append(outcome.turns)
        verdicts.append(bytes(right_changes(truths, guesses, lists)) if tagged else b"")
        carried.update(carried_over(truths, guesses))
        drafts |= pair[0].draft
    warn_of_changes(carried)
    turns = sum(lengths)

    # A slot that only the predictions name adds errors but no cells, or inventing slots would raise slot accuracy.
    counted = {spelled[slot.casefold()] for slot in declared} | {n for n, slot in tally.slots.items() if slot.active}
    cells = turns * len(counted)
    overall = sum(tally.slots.values(), _Counts())
    signature = {
        "data": f"{facts.name or 'unnamed'}@{digest}",
        "domains": "+".join(domains) or "all",
        "protocol": ",".join(filter(None, ["per-domain" if domains else "whole-state", protocol, UNCHECKED * drafts])),
        "profile": profile,
        "fewturn": fewturn.__version__,
    }
    return Scores(
        jga=100 * sum(right) / turns,
        jga_interval=interval(right, lengths),
        empty_jga=100 * (turns - tally.nonempty.total()) / turns,
        nonempty_jga=_percent(tally.nonempty[True], tally.nonempty.total()),
        slot_accuracy=_percent(max(cells - tally.errors.total(), 0), cells),
        slot_f1=overall.f1,
        seen_f1=tally.by_seen[True].f1,
        unseen_f1=tally.by_seen[False].f1,
        dialogues=len(outcomes),
        turns=turns,
        nonempty_turns=tally.nonempty.total(),
        by_slot={name: tally.of_slot(name, turns) for name in sorted({*counted, *tally.slots})},
        by_kind=by_kind(zip(outcomes, (map(bool, own) for own in verdicts), strict=True)) if tagged else None,
        signature="|".join(f"{key}:{value}" for key, value in signature.items()),
        outcomes=outcomes if isinstance(gold, Spool) else tuple(outcomes),
    )


def check_profile(profile: str) -> None:
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)


def values_by_slot(data: Dataset | list[Dialogue]) -> dict[str, set[str]]:
    """Every value in the labels of `data`, as `score` takes them for `seen`."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for dialogue in data if isinstance(data, list) else iter_dialogues(data):
        require_labels([dialogue], "telling seen values from unseen ones")
        for turn in dialogue.turns:
            for slot, values in (turn.state or {}).items():
                found[slot].update(values)
    return dict(found)


@dataclass
class _Counts:
    """Values that were right, that the gold states hold, and that were predicted."""

    right: int = 0
    active: int = 0
    predicted: int = 0

    def __add__(self, other: "_Counts") -> "_Counts":
        return _Counts(self.right + other.right, self.active + other.active, self.predicted + other.predicted)

    @property
    def f1(self) -> float | None:
        return _percent(2 * self.right, self.active + self.predicted)


class _Tally:
    def __init__(self, is_seen: Callable[[str, str], bool] | None) -> None:
        self.is_seen = is_seen
        self.slots: defaultdict[str, _Counts] = defaultdict(_Counts)
        self.by_seen: defaultdict[bool, _Counts] = defaultdict(_Counts)
        self.errors: Counter[str] = Counter()
        self.nonempty: Counter[bool] = Counter()

    def add(self, truth: Cleaned, guess: Cleaned) -> list[str]:
        """Count one turn, and return its wrong slots."""
        wrong = []
        for slot in truth.keys() | guess.keys():
            accepted, given = truth.get(slot, frozenset()), guess.get(slot, frozenset())
            if given and given <= accepted:
                self._count(slot, accepted, _Counts(right=1, active=1, predicted=1))
                continue
            wrong.append(slot)
            self.errors[slot] += 1
            if accepted:
                self._count(slot, accepted, _Counts(active=1))
            if given:
                self._count(slot, given, _Counts(predicted=1))
        if truth:
            self.nonempty[not wrong] += 1
        return wrong

    def _count(self, slot: str, values: Iterable[str], counts: _Counts) -> None:
        self.slots[slot] += counts
        if self.is_seen is not None:
            self.by_seen[any(self.is_seen(slot, value) for value in values)] += counts

    def of_slot(self, slot: str, turns: int) -> SlotScores:
        counts = self.slots[slot]
        precision, recall = _percent(counts.right, counts.predicted), _percent(counts.right, counts.active)
        return SlotScores(counts.active, 100 * (turns - self.errors[slot]) / turns, precision, recall, counts.f1)


def _cleaned(state: State | None, clean: Callable[[str], str], spelled: Mapping[str, str]) -> Cleaned:
    cleaned: dict[str, frozenset[str]] = {}
    for slot, values in (state or {}).items():
        if kept := frozenset(filter(None, map(clean, values))):
            name = spelled[slot.casefold()]
            cleaned[name] = kept | cleaned.get(name, kept)
    return cleaned


def _overview(pairs: Iterable[tuple[Dialogue, Dialogue]]) -> tuple[Iterable[str], Iterable[str], bool, str]:
    """The slots of the labels and of the predictions, whether any turn has kinds, and a digest of the labels."""
    labelled: dict[str, None] = {}
    guessed: dict[str, None] = {}
    tagged, digest = False, hashlib.sha256()
    for number, (truth, guess) in enumerate(pairs):
        for slots, side in ((labelled, truth), (guessed, guess)):
            slots |= {slot: None for turn in side.turns for slot in turn.state or ()}
        tagged = tagged or any(turn.kinds for turn in truth.turns)
        labels = json.dumps((truth.id, [turn.state for turn in truth.turns]), sort_keys=True)
        digest.update(f"{', ' if number else '['}{labels}".encode())
    digest.update(b"]")
    return labelled, guessed, tagged, digest.hexdigest()[:8]


def _spellings(slots: Sequence[str]) -> dict[str, str]:
    """The first spelling of each slot name: letter case does not tell slots apart."""
    return {slot.casefold(): slot for slot in reversed(slots)}


def _as_predicate(seen: Seen | None) -> Callable[[str, str], bool] | None:
    if seen is None:
        return None
    if callable(seen):
        return cache(lambda slot, value: bool(seen(slot, normalize(value))))
    known = {(slot.casefold(), normalize(value)) for slot, values in seen.items() for value in values}
    return cache(lambda slot, value: (slot.casefold(), normalize(value)) in known)


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
