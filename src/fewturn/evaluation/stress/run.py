"""`stress`: score a system on real turns, and with one turn at a time altered."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.model import Dialogue, State, Turn, find_domain, text_digest
from fewturn.dialogues.rows import to_dataset
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.evaluation.checks import involving, refuse_overlap
from fewturn.evaluation.stress.predicting import Function, Predicted, by_file, by_function, by_tracker
from fewturn.evaluation.stress.results import ORIGINAL, Failure, Setting, StressResult
from fewturn.evaluation.stress.sets import StressSet, counterfactual_set, is_stress_set
from fewturn.scoring.bootstrap import paired_bootstrap
from fewturn.scoring.score import check_profile, score
from fewturn.scoring.scores import Scores
from fewturn.tracker.tracker import Tracker


def stress(
    system: Tracker | Function | Dataset, dataset: Dataset | DatasetDict, *, profile: str = "strict", **options: Any
) -> StressResult:
    """Joint goal accuracy on the original turns, on paraphrases, under value substitution, and under CoCo.

    Args:
        system: A tracker; a function from a list of `{system, user}` turns to the state after them; or another
            system's predictions for a counterfactual set.
        dataset: Labelled dialogues, or what `counterfactual_set` made of them.
        options: Those of `counterfactual_set`. The domains are a tracker's own by default.
    """
    check_profile(profile)
    rows = prepared(system, dataset, **options)
    cases = StressSet.read(rows)
    if isinstance(system, Dataset):
        predicted = by_file(system, cases)
    else:
        predicted = by_function(system, cases) if callable(system) else by_tracker(system, cases)
    return _Scorer(cases, predicted, about(rows), profile).result()


def prepared(system: Tracker | Function | Dataset | None, dataset: Dataset | DatasetDict, **options: Any) -> Dataset:
    """The counterfactual set for `system`. A tracker's training dialogues are refused before any is made."""
    dataset, options = pick_split(dataset, "test"), {key: value for key, value in options.items() if value is not None}
    ready = is_stress_set(dataset)
    if ready and (unused := [key for key in options if key not in ("device", "dtype", "train")]):
        raise FewturnError(f"These rows are a counterfactual set already, so {unused[0]} has no effect. Leave it out.")
    if isinstance(system, Dataset) and not ready:
        raise FewturnError("Predictions are scored against their counterfactual set. Give that in place of the data.")
    if not (system is None or isinstance(system, Dataset) or callable(system)):
        if not isinstance(system, Tracker):
            raise FewturnError(f"Cannot stress a {type(system).__name__}. Give a Tracker, a function or predictions.")
        named = options.get("domain") or system.domains
        domains = [find_domain(name, system.domains) for name in ([named] if isinstance(named, str) else named)]
        involved = involving(dataset, domains)
        real = to_dataset(StressSet.read(dataset).real.values()) if ready else involved
        refuse_overlap(system, real, pick_split(options["train"], "learn") if "train" in options else None)
        present = {name.casefold() for names in involved["domains"] for name in names}
        if ready and (untracked := present - {name.casefold() for name in domains}):
            raise FewturnError(f"This set also tests {min(untracked)}. Add its adapter, or write a set with --domain.")
        options["domain"] = [name for name in domains if name.casefold() in present]
    return dataset if ready else counterfactual_set(dataset, **options)


@dataclass
class _Scorer:
    cases: StressSet
    predicted: Predicted
    facts: Metadata
    profile: str

    def result(self) -> StressResult:
        real = list(self.cases.real.values())
        original = self._score(real, self.predicted.real, ORIGINAL)
        guesses = {dialogue.id: dialogue for dialogue in self.predicted.real}
        news = (
            (changed, turn.state)
            for dialogue in real
            for changed, turn in zip(dialogue.changes(), guesses[dialogue.id].turns, strict=True)
        )
        settings = {ORIGINAL: Setting(original, 0, (0, 0), 0, 0, self._new_values(news))}
        failures: list[Failure] = []
        for name, rows in self.cases.altered.items():
            gold = _with_turns(real, {_place(row): row.turns[-1] for row in rows})
            found = {_place(row): replace(row.turns[-1], state=self.predicted.altered[row.id]) for row in rows}
            scores = self._score(gold, _with_turns(self.predicted.real, found), name)
            before, after = ([outcome.hits for outcome in one.outcomes] for one in (original, scores))
            change = paired_bootstrap(before, after, [outcome.turns for outcome in original.outcomes])
            altered = 100 * len(rows) / original.turns
            generated = 100 * sum(row.method_path == "generated" for row in rows) / max(len(rows), 1)
            new_values = self._new_values((list(row.changes())[-1], found[_place(row)].state) for row in rows)
            settings[name] = Setting(scores, change.difference, change.interval, altered, generated, new_values)
            failures += _failures(name, rows, original, scores)
        return StressResult(settings, _varied(failures))

    def _score(self, gold: Iterable[Dialogue], guesses: Iterable[Dialogue], name: str) -> Scores:
        recipe = self.facts.recipe
        protocol = f"stress={name},values={recipe.get('coco_values', 'unknown')}"
        both = to_dataset(gold, self.facts), to_dataset(guesses)
        return score(*both, domain=recipe.get("domains"), profile=self.profile, protocol=protocol)

    def _new_values(self, turns: Iterable[tuple[State, State | None]]) -> dict[str, float]:
        """Each slot's recall, when a turn's gold state is cut to what the turn sets."""
        pairs = [({slot: v for slot, v in changed.items() if v}, guess) for changed, guess in turns if changed]
        if not pairs:
            return {}
        gold, guesses = (
            [Dialogue("new", (), [Turn("", "", s) for s in states])] for states in zip(*pairs, strict=True)
        )
        by_slot = score(to_dataset(gold), to_dataset(guesses), profile=self.profile).by_slot
        return {slot: own.recall for slot, own in by_slot.items() if own.recall is not None}


def _place(row: Dialogue) -> tuple[str, int]:
    return row.sources[0], len(row.turns) - 1


def _with_turns(dialogues: Iterable[Dialogue], turns: Mapping[tuple[str, int], Turn]) -> list[Dialogue]:
    """For the scorer alone, which takes each turn by itself. These turns never followed one another."""
    return [replace(d, turns=[turns.get((d.id, n), turn) for n, turn in enumerate(d.turns)]) for d in dialogues]


def _failures(setting: str, rows: Sequence[Dialogue], original: Scores, altered: Scores) -> Iterator[Failure]:
    before, after = ({outcome.dialogue.id: outcome for outcome in scores.outcomes} for scores in (original, altered))
    for row in rows:
        name, index = _place(row)
        slots = [mistake.slot for mistake in after[name].mistakes[index]]
        if slots and not before[name].mistakes[index]:
            turn, was = row.turns[-1], before[name].dialogue.turns[index].user
            wrong = (_values(state, slots) for state in (turn.state, after[name].predicted.turns[index].state))
            yield Failure(setting, row.id, turn.system, was, turn.user, *wrong)


def _values(state: State | None, slots: Sequence[str]) -> dict[str, str]:
    given = {slot.casefold(): values[0] for slot, values in (state or {}).items() if values}
    return {slot: given.get(slot.casefold(), "") for slot in slots}


def _varied(failures: Iterable[Failure]) -> list[Failure]:
    """One of each setting and slot, then a second of each, and so on, so that the first few differ."""
    kinds: Counter[object] = Counter()
    ranked = []
    for failure in failures:
        kind = (failure.setting, min(failure.expected))
        kinds[kind] += 1
        ranked.append((kinds[kind], text_digest(failure.id), failure))
    return [failure for *_, failure in sorted(ranked, key=lambda item: item[:2])]
