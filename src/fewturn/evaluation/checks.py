"""Which dialogues count for a tracker, and whether it or its base has seen them."""

from collections.abc import Sequence

from datasets import Dataset

from fewturn.dialogues.about import about
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.model import require_labels
from fewturn.dialogues.rows import iter_dialogues, without_drafts
from fewturn.errors import FewturnError
from fewturn.tracker.tracker import Tracker

_ONLY_VALUES = " If they differ from it in their values, give that data as --train (`trained_on=`) to tell them apart."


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


def familiar_domains(tracker: Tracker, dataset: Dataset) -> frozenset[str]:
    """Those that the base of their adapter has read in this data set, whatever the split."""
    name = about(dataset).name
    return frozenset(
        d for adapter in tracker.adapters for d in adapter.schema.domains if adapter.base.has_read(name, d)
    )
