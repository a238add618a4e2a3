"""The counterfactual set: the real dialogues, and a row for each altered turn behind its true history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from datasets import Dataset, DatasetDict

import fewturn
from fewturn import plugins
from fewturn.augmentation.run import GROUP
from fewturn.dialogues.about import about
from fewturn.dialogues.digests import masked_lineage
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue, find_domain, require_labels, text_digest
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.shots import sample_shots
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.formats.schema_file import SchemaSource, read_schema
from fewturn.terminal import progress

PARAPHRASE, SUBSTITUTION = "paraphrase", "substitution"
COMBINATIONS = ("frequent", "neutral", "rare")
SETTINGS = (PARAPHRASE, SUBSTITUTION, *COMBINATIONS)
_METHOD = "stress-"
_TURNS_AT_ONCE = 288


def counterfactual_set(
    dataset: Dataset | DatasetDict,
    *,
    domain: str | Sequence[str] | None = None,
    n: int | None = None,
    values: str = "unseen",
    seed: int = 0,
    train: Dataset | DatasetDict | None = None,
    schema: SchemaSource | None = None,
    models: str | Path | None = None,
    device: str | None = None,
    dtype: str | None = None,
) -> Dataset:
    """Rows for any tracker to label. `stress` takes them in place of the data, and scores such predictions too.

    Args:
        domain: The dialogues that involve it, with its labels alone.
        n: At most this many dialogues, drawn by the seed.
        values: `unseen`, `in-domain` or `mixed`.
        train: More dialogues in which to count slot combinations. No unseen value stands in them.
        models: A folder that `fewturn coco train` wrote. By default that of FEWTURN_COCO, or else the shipped one.
    """
    dataset = pick_split(dataset, "test")
    if is_stress_set(dataset):
        raise FewturnError("These rows are a counterfactual set already. Give the real dialogues.")
    everything = list(iter_dialogues(dataset))
    require_labels(everything, "a stress test")
    known = {name for dialogue in everything for name in dialogue.domains}
    domains = [find_domain(name, known) for name in ([domain] if isinstance(domain, str) else domain or ())]
    real = _part(everything, domains)
    counted = real + (_part(list(iter_dialogues(pick_split(train, "learn"))), domains) if train is not None else [])
    require_labels(counted, "counting slot combinations")
    declared = about(dataset).schema | read_schema(schema, domains[0] if len(domains) == 1 else None)
    facts = replace(about(dataset), schema=declared.restricted(domains or known))
    counted = respelled(counted, facts.schema)
    real = counted[: len(real)]
    if n is not None and n < len(real):
        real = list(iter_dialogues(sample_shots(to_dataset(real), None, n, seed)))
    coco, full = plugins.load(GROUP, "coco", "augmenter"), infer_schema(counted, facts.schema)
    rewriter = coco.rewriter_for_tests(full, counted, values, folder=models, device=device, dtype=dtype)
    sites = rewriter.sites(real)
    if not sites:
        raise FewturnError("No turn sets a value, so there is nothing to alter. Label the slots that each turn sets.")
    recipe = {"method": "stress", "domains": domains, "seed": seed, "coco_values": values}
    recipe |= {"coco_models": rewriter.models.version, "fewturn": fewturn.__version__}
    return to_dataset([*real, *_altered(rewriter, sites, seed)], replace(facts, recipe=recipe))


def _part(dialogues: list[Dialogue], domains: Sequence[str]) -> list[Dialogue]:
    return [d.restricted(domains) for d in dialogues if any(map(d.involves, domains))] if domains else dialogues


def _altered(rewriter: Any, sites: Sequence[Any], seed: int) -> Iterator[Dialogue]:
    """A turn has one seed in all settings, so that they differ by as little chance as they can."""
    jobs = [(site, f"{seed}:{site.dialogue.id}:{site.index}") for site in sites]
    with progress("Altering", len(SETTINGS) * len(jobs), "turn") as advance:
        for setting in SETTINGS:
            for start in range(0, len(jobs), _TURNS_AT_ONCE):
                some = jobs[start : start + _TURNS_AT_ONCE]
                made = rewriter.alter(some, setting)
                yield from (_row(site, new, setting) for (site, _), new in zip(some, made, strict=True) if new)
                advance(len(some))


def _row(site: Any, new: Any, setting: str) -> Dialogue:
    """The id holds a digest of the text, so that predictions for another set cannot pass for this one's."""
    source = site.dialogue
    name = f"{source.id}:{site.index + 1}:{setting}:{text_digest(new.turn.user)[:6]}"
    turns, digests = [*source.turns[: site.index], new.turn], tuple(sorted(masked_lineage(source)))
    return Dialogue(name, source.domains, turns, _METHOD + setting, (source.id,), digests, new.path, site.index)


def is_stress_set(dataset: Dataset) -> bool:
    return "method" in dataset.column_names and any((name or "").startswith(_METHOD) for name in dataset["method"])


@dataclass(frozen=True)
class StressSet:
    real: dict[str, Dialogue]
    altered: dict[str, list[Dialogue]]
    """By setting. Each row's source is in `real`."""

    @classmethod
    def read(cls, dataset: Dataset) -> "StressSet":
        rows = list(iter_dialogues(dataset))
        require_labels(rows, "a stress test")
        found = cls(
            {row.id: row for row in rows if not row.method.startswith(_METHOD)}, {name: [] for name in SETTINGS}
        )
        for row in (row for row in rows if row.method.startswith(_METHOD)):
            source, setting = found.real.get(next(iter(row.sources), "")), row.method.removeprefix(_METHOD)
            history = source.turns[: len(row.turns)] if source else []
            if setting not in SETTINGS or len(history) != len(row.turns) or history[:-1] != row.turns[:-1]:
                raise FewturnError(
                    f"The row {row.id!r} fits no dialogue of this counterfactual set. "
                    "Use the set whole and unedited, or write it again with `fewturn stress -o`."
                )
            found.altered[setting].append(row)
        return found

    @property
    def rows(self) -> list[Dialogue]:
        return [row for rows in self.altered.values() for row in rows]
