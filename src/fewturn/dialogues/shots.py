"""Seeded few-shot samples."""

import hashlib
from dataclasses import replace

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.model import find_domain
from fewturn.dialogues.rows import is_comprehension, iter_dialogues, to_dataset
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError


def select_domain(dataset: Dataset, domain: str) -> Dataset:
    """The rows that involve `domain`, with that domain's labels and declared schema alone."""
    facts = about(dataset)
    facts = replace(facts, schema=facts.schema.restricted([domain]))
    if is_comprehension(dataset):
        names = list(dataset["domain"])
        domain = find_domain(domain, names)
        return with_about(dataset.select([i for i, name in enumerate(names) if name == domain]), facts)
    involved = list(dataset["domains"])
    domain = find_domain(domain, {name for names in involved for name in names})
    rows = [i for i, names in enumerate(involved) if domain.casefold() in map(str.casefold, names)]
    return to_dataset((dialogue.restricted([domain]) for dialogue in iter_dialogues(dataset.select(rows))), facts)


def sample_shots(dataset: Dataset | DatasetDict, domain: str | None = None, n: int = 5, seed: int = 0) -> Dataset:
    """`n` whole dialogues that involve `domain`, with that domain's labels.

    Dialogues are ranked by a hash of the seed and their id, so a smaller sample is the start of a larger one and
    the order of the rows does not matter.
    """
    dataset = pick_split(dataset, "learn")
    if domain is not None:
        dataset = select_domain(dataset, domain)
    ids = list(dataset["dialogue_id" if is_comprehension(dataset) else "id"])
    ranked = sorted(set(ids), key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
    if not 1 <= n <= len(ranked):
        raise FewturnError(f"Cannot take {n} shots from {len(ranked)} dialogues. Ask for 1 to {len(ranked)}.")
    rank = {name: place for place, name in enumerate(ranked[:n])}
    return dataset.select(sorted((i for i, name in enumerate(ids) if name in rank), key=lambda i: rank[ids[i]]))
