"""`augment`: fit a method on each domain and draw distinct rows through `Dataset.map`."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa
from datasets import Dataset, DatasetDict, concatenate_datasets

import fewturn
from fewturn import plugins
from fewturn.augmentation.contract import Augmenter
from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.rows import iter_dialogues, iter_rows, to_row
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.shots import select_domain
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import read_schema

log = logging.getLogger(__name__)

GROUP = "fewturn.augmenters"
_SMALLEST_ROUND = 200


def augment(
    dataset: Dataset | DatasetDict,
    method: str = "values",
    n: int = 1000,
    seed: int = 0,
    *,
    schema: str | Path | Mapping[str, Any] | Schema | None = None,
    num_proc: int | None = None,
    batch_size: int = 1000,
    **options: Any,
) -> Dataset:
    """`n` distinct new rows, shared evenly among the domains; fewer, with a warning, when no more exist."""
    if n < 1:
        raise FewturnError(f"Cannot make {n} rows. Ask for 1 or more.")
    dataset = pick_split(dataset, "learn")
    facts = replace(about(dataset), schema=about(dataset).schema | read_schema(schema))
    dataset = with_about(dataset, facts)
    domains = list(dict.fromkeys(domain for dialogue in iter_dialogues(dataset) for domain in dialogue.domains))
    if not domains:
        raise FewturnError("No dialogue has a state with a slot, so there is nothing to augment. Label some turns.")
    kind = plugins.load(GROUP, method, "augmenter")
    parts = [
        _distinct(kind(select_domain(dataset, domain), seed=seed, **options), share, num_proc, batch_size)
        for place, domain in enumerate(domains)
        if (share := len(range(place, n, len(domains))))
    ]
    made = concatenate_datasets(parts)
    if len(made) < n:
        log.warning("%s found only %d distinct new rows of the %d asked for.", method, len(made), n)
    source = hashlib.sha256()
    for row in iter_rows(dataset):
        source.update(json.dumps(row).encode())
    recipe = {"method": method, "n": n, "seed": seed, "source_digest": source.hexdigest()[:16]}
    return with_about(made, replace(facts, recipe=recipe | {"fewturn": fewturn.__version__}))


def _distinct(augmenter: Augmenter, n: int, num_proc: int | None, batch_size: int) -> Dataset:
    """Draw in growing rounds until there are `n` rows or a round brings nothing new."""
    sources = augmenter.dialogues

    def rows(draws: pa.Table) -> pa.Table:
        made = (augmenter.draw(sources[i % len(sources)], i // len(sources)) for i in draws["draw"].to_pylist())
        return pa.Table.from_pylist([to_row(new) for new in made if new], schema=augmenter.features.arrow_schema)

    seen = {augmenter.synthetic(source.turns, source.domains, ()).id for source in sources}
    parts: list[Dataset] = []
    drawn = found = 0
    while found < n:
        size = max(_SMALLEST_ROUND, min(2 * (n - found), max(drawn, len(sources))))
        draws = Dataset.from_dict({"draw": range(drawn, drawn + size)}).with_format("arrow")
        part = draws.map(
            rows,
            batched=True,
            batch_size=batch_size,
            num_proc=num_proc,
            remove_columns="draw",
            features=augmenter.features,
            new_fingerprint=uuid4().hex[:16],
        ).with_format(None)
        new = []
        for index, name in enumerate(part["id"]):
            if name not in seen and found + len(new) < n:
                seen.add(name)
                new.append(index)
        parts.append(part.select(new))
        drawn, found = drawn + size, found + len(new)
        if not new:
            break
    return concatenate_datasets(parts)
