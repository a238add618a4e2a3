"""Scoring a tracker on dialogues that it has not seen."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from datasets import Dataset, DatasetDict, concatenate_datasets

from fewturn.dialogues.about import about
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.model import find_domain, require_labels
from fewturn.dialogues.rows import iter_dialogues, without_drafts
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError, unknown
from fewturn.formats.schema_file import SchemaSource
from fewturn.modeling.checkpoints import keeping_finished_runs
from fewturn.scoring.score import PROFILES, Seen, score
from fewturn.scoring.scores import FAMILIAR, Scores
from fewturn.tracker.adapter import CardScore
from fewturn.tracker.job import training_rows
from fewturn.tracker.tracker import Tracker
from fewturn.tracker.training import train
from fewturn.tracker.transfer import starting_adapter

log = logging.getLogger(__name__)

_ONLY_VALUES = " If they differ from it in their values, give that data as --train (`trained_on=`) to tell them apart."


@dataclass(frozen=True)
class Predictions:
    """What `predict` tracked, which can be scored in several ways without the model."""

    gold: Dataset
    predicted: Dataset
    domains: tuple[str, ...]
    slots: Schema
    seen: Seen | None
    familiar: frozenset[str] = frozenset()
    """The domains of this data set that the base was trained on, whose scores are thus not few-shot."""

    def score(self, *, domain: str | None = None, profile: str = "strict", seen: Seen | None = None) -> Scores:
        domains = self.domains if domain is None else (find_domain(domain, self.domains),)
        seen = self.seen if seen is None else seen
        note = FAMILIAR if self.familiar.intersection(domains) else ""
        return score(
            self.gold, self.predicted, domain=domains, profile=profile, slots=self.slots, seen=seen, protocol=note
        )


def predict(
    tracker: Tracker, dataset: Dataset | DatasetDict, *, domain: str | None = None, trained_on: Dataset | None = None
) -> Predictions:
    """The first half of `evaluate`: choose the dialogues, refuse an overlap with the training data, and track."""
    domains = tracker.domains if domain is None else (find_domain(domain, tracker.domains),)
    tracker = Tracker([adapter for adapter in tracker.adapters if adapter.schema.restricted(domains)])
    gold = involving(pick_split(dataset, "test"), domains)
    refuse_overlap(tracker, gold, trained_on)
    seen = None
    if all(adapter.seen is not None for adapter in tracker.adapters):
        seen = {slot: values for adapter in tracker.adapters for slot, values in (adapter.seen or {}).items()}
    predicted = tracker.track_dataset(gold, distributed=True)
    return Predictions(gold, predicted, domains, tracker.schema, seen, familiar_domains(tracker, gold))


def familiar_domains(tracker: Tracker, dataset: Dataset) -> frozenset[str]:
    """Those that the base of their adapter has read in this data set, whatever the split."""
    name = about(dataset).name
    return frozenset(
        d for adapter in tracker.adapters for d in adapter.schema.domains if adapter.base.has_read(name, d)
    )


def evaluate(
    tracker: Tracker,
    dataset: Dataset | DatasetDict,
    *,
    domain: str | None = None,
    profile: str = "strict",
    seen: Seen | None = None,
    trained_on: Dataset | None = None,
    record: bool = True,
) -> Scores:
    """Track the dialogues that involve the tracker's domains, and score those domains' slots.

    Data that overlaps the training dialogues is refused. Under `accelerate launch` the processes share the tracking,
    and each gets the scores.

    Args:
        domain: Just this one of the tracker's domains.
        seen: The training values by slot, to split F1 into seen and unseen. A tracker fresh from `train` has them.
        trained_on: The training data, which tells dialogues with other values from those that the adapter learnt.
        record: Add the scores to `adapter.scores` of a lone adapter, for the card that is saved next.
    """
    _check_profile(profile)
    predictions = predict(tracker, dataset, domain=domain, trained_on=trained_on)
    scores = predictions.score(profile=profile, seen=seen)
    if record:
        _keep_scores(tracker, predictions, scores)
    return scores


def _keep_scores(tracker: Tracker, predictions: Predictions, scores: Scores) -> None:
    """Note `scores` for the card, if one adapter alone made the predictions."""
    used = [adapter for adapter in tracker.adapters if adapter.schema.restricted(predictions.domains)]
    if len(used) == 1:
        [adapter] = used
        new = CardScore.entry(about(predictions.gold).name, scores.to_dict())
        others = [old for old in adapter.scores if any(old[key] != new[key] for key in ("signature", "turns"))]
        adapter.scores = [*others, new]


@keeping_finished_runs()
def cross_validate(
    dataset: Dataset | DatasetDict,
    folds: int = 5,
    *,
    domain: str | None = None,
    schema: SchemaSource | None = None,
    profile: str = "strict",
    seed: int = 0,
    **settings: Any,
) -> Scores:
    """Train `folds` trackers, each without one part of the dialogues, and score their predictions on those parts.

    The split comes before schema inference and augmentation, and keeps copies of one text together. Synthetic rows
    are left out, since they may hold values of any dialogue. `settings` go to `train`.
    """
    _check_profile(profile)
    dataset = training_rows(dataset, domain, schema)
    parts: dict[str, list[int]] = {}
    for row, dialogue in enumerate(iter_dialogues(dataset)):
        if not dialogue.method and not dialogue.source_digests:
            parts.setdefault(dialogue.digest(), []).append(row)
    if left_out := len(dataset) - sum(map(len, parts.values())):
        log.warning("Left out %d synthetic rows: each fold augments its own dialogues.", left_out)
    if not 2 <= folds <= len(parts):
        raise FewturnError(
            f"Cannot make {folds} folds from {len(parts)} distinct real dialogues. "
            "Give at least 2 folds, and at least as many real dialogues as folds."
        )
    if settings.get("init") is not None:
        hardware = {name: settings.get(name) for name in ("base", "device", "dtype")}
        settings["init"] = Tracker([starting_adapter(settings["init"], **hardware)])
        refuse_overlap(settings["init"], dataset)
    groups = Random(seed).sample([parts[digest] for digest in sorted(parts)], len(parts))
    tracked = []
    for fold in range(folds):
        held = [row for group in groups[fold::folds] for row in group]
        rest = sorted({row for group in groups for row in group} - set(held))
        log.info("Fold %d of %d: training on %d dialogues, tracking %d", fold + 1, folds, len(rest), len(held))
        tracker = train(dataset.select(rest), seed=seed, **settings)
        settings["base"] = tracker.base
        tracked.append(tracker.track_dataset(dataset.select(held), distributed=True))
    gold = dataset.select(sorted(row for group in groups for row in group))
    protocol = f"{folds}-fold" + f",{FAMILIAR}" * bool(familiar_domains(tracker, gold))
    return score(gold, concatenate_datasets(tracked), domain=domain, profile=profile, protocol=protocol)


def _check_profile(profile: str) -> None:
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)


def involving(dataset: Dataset, domains: Sequence[str]) -> Dataset:
    """The labelled dialogues that count for any of `domains`. It is an error if there are none."""
    dataset = without_drafts(dataset, "scoring")
    require_labels(iter_dialogues(dataset), "scoring")
    rows = [row for row, dialogue in enumerate(iter_dialogues(dataset)) if any(map(dialogue.involves, domains))]
    if not rows:
        found = sorted({domain for names in dataset["domains"] for domain in names})
        raise FewturnError(
            f"The adapter tracks {', '.join(domains)}, but the dialogues are about {', '.join(found) or 'no domain'}. "
            "Give dialogues of its domain."
        )
    return dataset.select(rows)


def refuse_overlap(tracker: Tracker, dataset: Dataset, trained_on: Dataset | None = None) -> None:
    given = None if trained_on is None else Lineage.of(iter_dialogues(trained_on))
    for adapter in tracker.adapters:
        trained = adapter.lineage if given is None else adapter.lineage.knowing(given)
        if shared := [dialogue for dialogue in iter_dialogues(dataset) if dialogue in trained]:
            raise FewturnError(
                f"{len(shared)} of these {len(dataset)} dialogues overlap the adapter's training data, such as "
                f"{shared[0].id!r}, so the score would flatter it. Use other dialogues, or `evaluate --folds K`."
                + _ONLY_VALUES
                * (given is None and not any(map(trained.has_wording, shared)))
            )
