"""Measuring a tracker's run."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

from datasets import Dataset, DatasetDict
from rapidfuzz import fuzz

from fewturn.benchmark.grid import Grid, Record, Records
from fewturn.benchmark.provenance import Stopwatch
from fewturn.benchmark.settings import Tested, TrackerSettings
from fewturn.benchmark.store import Trained, checked, track
from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.model import find_domain, require_labels
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.shots import sample_shots, select_domain
from fewturn.dialogues.splits import pick_split, refuse_test_split
from fewturn.errors import FewturnError
from fewturn.evaluation.checks import familiar_domains, involving, refuse_overlap
from fewturn.formats.schema_file import read_schema, sheet_domain
from fewturn.loading.load import load_dataset, resolve_data
from fewturn.scoring.score import score, values_by_slot
from fewturn.scoring.scores import FAMILIAR, Scores
from fewturn.tracker import storage
from fewturn.tracker.adapter import CardScore
from fewturn.tracker.tracker import Tracker

log = logging.getLogger(__name__)

_SAME_TEXT = 85
"""The least similarity, of 100, between two releases of one dialogue, which may be tokenised differently."""


def measure(run: TrackerSettings, finished: Records) -> Record:
    gold = _tested(run, run.test)
    relabelled = {name: _relabelled(gold, _tested(run, source)) for name, source in run.labels.items()}
    record: Record = {}
    seen = None
    if run.adapters:
        entries = [_adapter_of(other, finished.get(name)) for name, other in run.adapters.items()]
        record["adapters"] = {name: entry.key for name, entry in zip(run.adapters, entries, strict=True)}
    else:
        shots, left_out = _shots(run, gold)
        source = _source(run, gold)
        entries, seen = [_trained(run, shots, source)], values_by_slot(shots)
        record |= {"source": source.training()} if source else {}
        record |= {"training": entries[0].training(), "shots": list(shots["id"]), "left_out": left_out}
    together = Tracker([adapter for entry in entries for adapter in entry.tracker.adapters])
    schema, tested = together.schema, involving(gold, together.domains)
    refuse_overlap(together, tested)
    watch = Stopwatch()
    predicted, tracked = track(entries, list(iter_dialogues(tested)))
    record["tracking"] = {"dialogues": tracked, **watch.read()}
    device, precision = together.base.hardware

    note = FAMILIAR if familiar_domains(together, gold) else ""

    def scored(labels: Dataset) -> dict[str, Any]:
        ids = set(labels["id"])
        guesses = to_dataset(dialogue for dialogue in predicted if dialogue.id in ids)
        scores = score(
            labels, guesses, domain=schema.domains, profile=run.profile, slots=schema, seen=seen, protocol=note
        )
        return {"data": about(labels).name} | _figures(scores, schema | about(gold).schema)

    return {
        "precision": precision,
        "device": device,
        **record,
        "scores": scored(gold),
        "labels": {name: scored(labels) for name, labels in relabelled.items()},
    }


def save_adapters(grid: Grid, finished: Records, folder: Path) -> Iterator[Path]:
    """Write the adapter of each finished run that trained one as `folder/RUN`, with its scores on its card."""
    entries = {}
    for name, record in finished.items():
        if isinstance(run := grid.runs[name], TrackerSettings) and not run.adapters:
            entries[name] = Trained(record["training"]["key"], checked(run.train))
            if not entries[name].ready:
                raise FewturnError(f"The cache has no adapter for {name}. Delete its record and run it again.")
    if not entries:
        raise FewturnError("No finished run has trained an adapter. Run the grid first.")
    for name in list(entries):
        tracker = entries.pop(name).tracker
        tracker.adapters[0].scores = [
            CardScore.entry(scores["data"], scores)
            for scores in (finished[name]["scores"], *finished[name]["labels"].values())
        ]
        storage.save(tracker.adapters[0], folder / name, source=name)
        yield folder / name


def load_builtin(name: str, config: str | None = None) -> DatasetDict:
    """Loaded once for all the runs of a process."""
    return _builtin(name, config, os.environ.get("FEWTURN_DATA_DIR"))


@lru_cache(maxsize=4)
def _builtin(name: str, config: str | None, data_dir: str | None) -> DatasetDict:
    return load_dataset(name, config)


def _load(run: TrackerSettings, data: str, config: str | None, split: str | None) -> Any:
    if resolve_data(data).kind == "builtin" and (split is None or split in load_builtin(data, config)):
        return load_builtin(data, config)[split] if split else load_builtin(data, config)
    return load_dataset(
        data, config, split=split, domain=sheet_domain(run.domain, read_schema(run.train.get("schema"), run.domain))
    )


def _tested(run: TrackerSettings, source: Tested) -> Dataset:
    config = source.config or (None if source.data else run.config)
    rows = pick_split(_load(run, source.data or run.data, config, source.split), "test")
    require_labels(iter_dialogues(rows), "scoring")
    if run.domain:
        rows = select_domain(rows, run.domain)
    if not source.dialogues and not source.skip:
        return rows
    wanted = source.skip + (source.dialogues or max(len(rows) - source.skip, 1))
    return sample_shots(rows, n=wanted).skip(source.skip)


def _shots(run: TrackerSettings, gold: Dataset) -> tuple[Dataset, list[str]]:
    """The rows to learn from, and the ids of those that were left out because they overlap `gold`."""
    rows = _learnt_from(run)
    if run.shots:
        rows = sample_shots(rows, run.domain, run.shots, run.seed)
    elif run.domain:
        rows = select_domain(rows, run.domain)
    if not run.declared:
        rows = with_about(rows, replace(about(rows), schema=Schema()))
    return (rows.select([]), []) if run.shots == 0 else _apart(rows, gold, *(_tested(run, more) for more in run.avoid))


def _learnt_from(run: TrackerSettings) -> Dataset:
    refuse_test_split(run.split)
    return pick_split(_load(run, run.data, run.config, run.split), "learn")


def _apart(rows: Dataset, *golds: Dataset) -> tuple[Dataset, list[str]]:
    held_out = Lineage.of(dialogue for gold in golds for dialogue in iter_dialogues(gold))
    kept = {row: d.id for row, d in enumerate(iter_dialogues(rows)) if d not in held_out}
    if not kept:
        raise FewturnError("Every training dialogue is also tested on. Give other dialogues, as in test: {data: FILE}.")
    if left_out := sorted(set(rows["id"]) - set(kept.values())):
        log.warning("Left out %d training dialogues that are also tested on, such as %r.", len(left_out), left_out[0])
    return rows.select(list(kept)), left_out


def _source(run: TrackerSettings, gold: Dataset) -> Trained | None:
    """The adapter that `run` starts from, if it names one."""
    if not (source := run.source):
        return None
    rows = _learnt_from(run)
    known = {name for names in rows["domains"] for name in names}
    domains = [find_domain(name, known) for name in source.domains]
    involved = (d.restricted(domains) for d in iter_dialogues(rows) if any(map(d.involves, domains)))
    rows = to_dataset(involved, about(rows))
    rows = sample_shots(rows, None, source.shots, run.seed) if source.shots else rows
    return Trained.on(_apart(rows, gold)[0], run.seed, checked(source.train))


def _trained(run: TrackerSettings, shots: Dataset, source: Trained | None) -> Trained:
    return Trained.on(shots, run.seed, checked(run.train) | ({"init": source.folder / "adapter"} if source else {}))


def _adapter_of(run: TrackerSettings, record: Record | None) -> Trained:
    """The very adapter that `record` was measured on, while the cache has it."""
    if record and (entry := Trained(record["training"]["key"], checked(run.train))).ready:
        return entry
    gold = _tested(run, run.test)
    return _trained(run, _shots(run, gold)[0], _source(run, gold))


def _relabelled(gold: Dataset, other: Dataset) -> Dataset:
    """The dialogues of `gold` that `other` has too, with its labels."""
    ours = {dialogue.id: dialogue for dialogue in iter_dialogues(gold)}
    kept = [replace(d, domains=ours[d.id].domains) for d in iter_dialogues(other) if d.id in ours]
    name = about(other).name or "The other labels"
    if not kept:
        raise FewturnError(f"{name}: no id is that of a tested dialogue. Give labels of the same dialogues.")
    for dialogue in kept:
        pair = (dialogue, ours[dialogue.id])
        texts = [" ".join(f"{turn.system} {turn.user}" for turn in d.turns).lower() for d in pair]
        if len(pair[0].turns) != len(pair[1].turns) or fuzz.ratio(*texts) < _SAME_TEXT:
            raise FewturnError(f"{name}: {dialogue.id!r} has other text than was tested. Give it a run of its own.")
    return to_dataset(kept, about(other))


def _figures(scores: Scores, schema: Schema) -> dict[str, Any]:
    types = {slot: schema[slot].type or "open" if slot in schema else "open" for slot in scores.by_slot}
    groups = {kind: [slot for slot in types if types[slot] == kind] for kind in sorted(set(types.values()))}
    return scores.to_dict() | {
        "active_accuracy": _pooled(scores, list(types)).get("active_accuracy"),
        "by_type": {kind: _pooled(scores, slots) for kind, slots in groups.items()},
        "hits": " ".join(f"{outcome.hits}/{outcome.turns}" for outcome in scores.outcomes),
    }


def _pooled(scores: Scores, names: Sequence[str]) -> Mapping[str, float]:
    slots = [scores.by_slot[name] for name in names]
    active = sum(slot.active for slot in slots)
    figures = {"slots": len(slots), "active": active, "accuracy": fmean(slot.accuracy for slot in slots)}
    return figures | ({"active_accuracy": sum((s.recall or 0) * s.active for s in slots) / active} if active else {})
