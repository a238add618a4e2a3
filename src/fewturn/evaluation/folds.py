"""Cross-validation."""

import logging
from random import Random
from typing import Any

from datasets import Dataset, DatasetDict, concatenate_datasets

from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.evaluation.checks import familiar_domains, refuse_overlap
from fewturn.formats.schema_file import SchemaSource
from fewturn.modeling.checkpoints import keeping_finished_runs
from fewturn.scoring.score import check_profile, score
from fewturn.scoring.scores import FAMILIAR, Scores
from fewturn.tracker.job import read_shots
from fewturn.tracker.tracker import Tracker
from fewturn.tracker.training import train
from fewturn.tracker.transfer import starting_adapter

log = logging.getLogger(__name__)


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
    check_profile(profile)
    dataset = read_shots(dataset, domain, schema).rows()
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
