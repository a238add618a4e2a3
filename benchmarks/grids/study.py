"""What the studies share: short runs on fixed validation subsets of MultiWOZ, and their table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from filelock import FileLock

from fewturn.benchmark.grid import Record, Records, Table
from fewturn.benchmark.runs import TrackerRun
from fewturn.benchmark.settings import Tested
from fewturn.benchmark.tables import cell, mean, pooled_gain, row_with_mean
from fewturn.formats.documents import read_json
from fewturn.loading.builtin import data_folder
from fewturn.loading.cache import code_digest
from fewturn.loading.download import download
from fewturn.loading.names import cache_folder
from fewturn.loading.script import Pinned

from .woz import FLOOR, GENERATIVE

STEPS = 300
SUBSET = Tested(split="validation", dialogues=100)
STUDIED = ("restaurant", "attraction", "train")
PAGE = "studies.md"

_MEASURES = {"seen_f1": "F1, seen", "unseen_f1": "F1, unseen"}
_OF_THE_MODELS = {"data", "dialogues", "domains", "generator", "classifier"}
_COMMIT = "fe0c8e65cfcd8462bd33c86e35f21addc84ca82b"
_CATALOGUES = {
    "attraction": ("4f5fbc75aea1cb2d41c8da641b8f7baef49f08ad", ("name",)),
    "restaurant": ("58ed562b1f87aba62d9e40fa5c909e1ff470a6f2", ("name", "food")),
    "train": ("050d9f184809d69d32d5f2f4996905609b176b55", ("departure", "destination")),
}
"""The checksum of each domain's database, and the open slots that it has values for."""


class StudyRun(TrackerRun):
    catalogue: bool = False
    """The schema lists the venue database's values, so the run sees more than its shots."""
    fair: bool = False
    """CoCo's models are first trained without any of the studied domains."""

    def measure(self, finished: Records) -> Record:
        listed = {"schema": _catalogue(str(self.domain))} if self.catalogue else {}
        run = self.model_copy(update={"train": self.train | listed})
        if not self.fair:
            return TrackerRun.measure(run, finished)
        with _fair_coco(self) as models:
            return TrackerRun.measure(run, finished) | models


def study(domain: str, shots: int, train: Mapping[str, Any], **settings: Any) -> StudyRun:
    fixed: dict[str, Any] = {"data": "fewturn/multiwoz", "config": "2.1", "test": SUBSET}
    return StudyRun(domain=domain, shots=shots, train={"steps": STEPS, **GENERATIVE, **train}, **fixed | settings)


def _catalogue(domain: str) -> dict[str, Any]:
    (sha1, slots), name = _CATALOGUES[domain], f"db/{domain}_db.json"
    if folder := data_folder("multiwoz"):
        path = folder / name
    else:
        path = download([Pinned("budzianowski/multiwoz", _COMMIT, name, sha1, name)], "multiwoz")[name]
    venues = read_json(path)
    return {domain: {slot: {"values": sorted({venue[slot] for venue in venues})} for slot in slots}}


@contextmanager
def _fair_coco(run: TrackerRun) -> Iterator[Record]:
    """Yields what a record says of the models."""
    from fewturn import load_dataset
    from fewturn.augmenters.coco.folder import read_record
    from fewturn.augmenters.coco.models import Models
    from fewturn.augmenters.coco.neural.training import train_coco

    home = cache_folder() / "benchmark" / f"coco-{code_digest([Models])[:16]}"
    folder = home / "-".join(("without", *STUDIED))
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            train_coco(load_dataset(run.data, run.config), folder, without=STUDIED)
    with patch.dict(os.environ, FEWTURN_COCO=str(folder)):
        yield {"coco": read_record(folder).model_dump(mode="json", include=_OF_THE_MODELS)}


def compared(records: Records, rows: Mapping[str, str], domains: Sequence[str] = STUDIED) -> Table:
    """A row for each label, from the runs PREFIX-DOMAIN. Gains are over the first row.

    A row with no finished run is left out, and so is a table with none.
    """
    runs = {label: [f"{prefix}-{domain}" for domain in domains] for prefix, label in rows.items()}
    first = next(iter(runs.values()))
    if not (runs := {label: names for label, names in runs.items() if records.keys() & names}):
        return []
    figures = slice(None if len(domains) > 1 else 1)
    table = [
        ["", *[*domains, "Mean"][figures], "Gain (paired 95% interval)", *_MEASURES.values()],
        [FLOOR, *row_with_mean(records, first, "scores", "empty_jga", decimals=1)[figures], "", *[""] * len(_MEASURES)],
    ]
    for label, names in runs.items():
        gain = "" if names == first else pooled_gain(records, names, first)
        others = (_measure(records, names, key) for key in _MEASURES)
        table.append([label, *row_with_mean(records, names, "scores", "jga", decimals=1)[figures], gain, *others])
    return table


def _measure(records: Records, names: Sequence[str], key: str) -> str:
    """Empty where it does not apply, as F1 on seen values to a run with no shots."""
    figure = mean(records, names, "scores", key)
    return "" if figure is None else cell(figure, 1)
