"""Scoring a tracker on dialogues that it has not seen. Folds, the stress test and reports are in the submodules."""

from dataclasses import dataclass

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about
from fewturn.dialogues.model import find_domain
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.splits import pick_split
from fewturn.evaluation.checks import familiar_domains, involving, refuse_overlap
from fewturn.scoring.score import Seen, check_profile, score
from fewturn.scoring.scores import FAMILIAR, Scores
from fewturn.tracker.adapter import CardScore
from fewturn.tracker.tracker import Tracker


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
    check_profile(profile)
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
