"""`augment`: fit each method on each domain, and share the rows among them."""

import hashlib
import inspect
import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import pyarrow as pa
from datasets import Dataset, DatasetDict, IterableDataset, IterableDatasetDict
from datasets.utils import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

import fewturn
from fewturn import plugins
from fewturn.augmentation.contract import Augmenter
from fewturn.augmentation.streams import Keys, RowStream, gather
from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.comprehension import from_comprehension
from fewturn.dialogues.digests import masked_digest
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import first_rows, is_comprehension, iter_dialogues, iter_rows
from fewturn.dialogues.shots import select_domain
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import SchemaSource, read_schema
from fewturn.terminal import progress

log = logging.getLogger(__name__)

GROUP = "fewturn.augmenters"
Method = str | type[Augmenter]
FITTED = 300
"""The dialogues of each domain that the methods are fitted on, unless more rows than that are asked of it."""
STREAMED_ROWS = 10_000
"""How many rows of a stream the methods are fitted on."""
_DIGESTED_ROWS = 1000


def augment(
    dataset: Dataset | DatasetDict | IterableDataset | IterableDatasetDict,
    method: Method | Sequence[Method] = "values",
    n: int = 1000,
    seed: int = 0,
    *,
    schema: SchemaSource | None = None,
    num_proc: int | None = None,
    batch_size: int = 1000,
    **options: Any,
) -> Dataset:
    """`n` distinct new rows of the kind given; fewer, with a warning, when no more exist.

    `method` is a name, an `Augmenter` class, or several, as a list or as "values+nshot". The rows are shared evenly
    among methods and domains. Each option, such as `pack`, goes to the methods that take it.
    """
    if n < 1:
        raise FewturnError(f"Cannot make {n} rows. Ask for 1 or more.")
    methods = _methods(method, {key: value for key, value in options.items() if value is not None})
    dataset = pick_split(dataset, "learn")
    if isinstance(dataset, IterableDataset):
        dataset = first_rows(dataset, STREAMED_ROWS)
    dataset = _enough(dataset, n, seed)
    facts = replace(about(dataset), schema=about(dataset).schema | read_schema(schema))
    dataset = with_about(dataset, facts)
    streams = list(_streams(dataset, methods, seed))
    if not streams:
        raise FewturnError("No dialogue has a state with a slot, so there is nothing to augment. Label some turns.")
    made = gather(_shares(streams, n, num_proc, batch_size), streams[0].augmenter.features)

    name = "+".join(kind.name for kind in methods)
    if len(made) < n:
        log.warning("%s found only %s distinct new rows of the %s asked for.", name, f"{len(made):,}", f"{n:,}")
    recipe = {"method": name, "n": n, "seed": seed, "source_digest": _source_digest(dataset)}
    recipe |= {"schema_digest": _digest([facts.schema.to_dict()]), "fewturn": fewturn.__version__}
    declared = facts.schema
    for stream in streams:
        recipe |= stream.augmenter.recipe
        declared = stream.augmenter.declares | declared
    return with_about(made, replace(facts, schema=declared, recipe=recipe | _count_chains(streams)))


def _enough(dataset: Dataset, n: int, seed: int) -> Dataset:
    """Of a large data set, a seeded sample with as many dialogues of each domain as its share of `n` rows can use."""
    if len(dataset) <= FITTED or is_comprehension(dataset):
        return dataset
    places: dict[str, list[int]] = defaultdict(list)
    for place, domains in enumerate(dataset.select_columns("domains").with_format("arrow")[:]["domains"].to_pylist()):
        for domain in domains:
            places[domain.casefold()].append(place)
    rng, share = Random(seed), max(FITTED, -(-n // max(len(places), 1)))
    chosen = {place for own in places.values() for place in rng.sample(own, min(share, len(own)))}
    return with_about(dataset.select(sorted(chosen)), about(dataset)) if chosen else dataset


def _methods(method: Method | Sequence[Method], options: dict[str, Any]) -> dict[type[Augmenter], dict[str, Any]]:
    """Each method's class, with the options that it takes."""
    asked = re.split("[+,]", method) if isinstance(method, str) else [method] if isinstance(method, type) else method
    kinds = [plugins.load(GROUP, m.strip().lower(), "augmenter") if isinstance(m, str) else m for m in asked]
    if not kinds:
        raise FewturnError(f"No method is named. Choose from: {', '.join(plugins.names(GROUP))}.")
    taken = {kind: {k: v for k, v in options.items() if k in inspect.signature(kind).parameters} for kind in kinds}
    for key in options:
        if not any(key in own for own in taken.values()):
            names = " or ".join(kind.name for kind in kinds)
            raise FewturnError(f"{key!r} is no option of {names}. Leave it out, or choose a method that takes it.")
    return taken


def _streams(dataset: Dataset, methods: dict[type[Augmenter], dict[str, Any]], seed: int) -> Iterator[RowStream]:
    if is_comprehension(dataset):
        found = list(dict.fromkeys(row.get("domain") or "" for row in iter_rows(dataset)))
    else:
        found = list({name.casefold(): name for d in iter_dialogues(dataset) for name in d.domains}.values())
    seen = Keys()
    for kind, options in methods.items():
        for domain in kind.domains(found, **options):
            own = select_domain(dataset, domain) if any(found) else dataset
            augmenter = kind(own, seed=seed, **options)
            yield RowStream(augmenter, augmenter.dialogues or [Dialogue(domain, (domain,), [])], seen)


def _shares(streams: list[RowStream], n: int, num_proc: int | None, batch_size: int) -> Iterator[pa.Table]:
    """Even shares. What an exhausted stream leaves goes to the others."""
    quiet = are_progress_bars_disabled()
    disable_progress_bars()  # `map` would draw a bar for each round
    try:
        with progress("Augmenting", n, "row") as advance:
            while n and (live := [stream for stream in streams if not stream.exhausted]):
                for stream, share in [(stream, len(range(place, n, len(live)))) for place, stream in enumerate(live)]:
                    for table in stream.take(share, num_proc, batch_size):
                        n -= len(table)
                        advance(len(table))
                        yield table
    finally:
        if not quiet:
            enable_progress_bars()


def _count_chains(streams: list[RowStream]) -> dict[str, int]:
    chaining = [stream for stream in streams if stream.augmenter.real_chains]
    if not chaining:
        return {}
    total = sum(len(stream.chains.sorted) for stream in chaining)
    new = total - sum(chain in s.chains.sorted for s in chaining for chain in s.augmenter.real_chains)
    log.info("Of %s distinct chains of turn pairs, %s are new.", f"{total:,}", f"{new:,}")
    return {"chains": total, "new_chains": new}


def _source_digest(dataset: Dataset) -> str:
    """Of the number of rows and the first ones' wording. It goes on a card, so it covers no value."""
    first = from_comprehension(dataset.take(min(len(dataset), _DIGESTED_ROWS)))
    return _digest([len(dataset), *map(masked_digest, iter_dialogues(first))])


def _digest(records: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for record in records:
        digest.update(json.dumps(record).encode())
    return digest.hexdigest()[:16]
