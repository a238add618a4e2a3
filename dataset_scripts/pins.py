"""The upstream files of MultiWOZ and SGD, from `pinned.tsv`."""

import csv
from functools import cache
from pathlib import Path

from fewturn.loading.script import Pinned


@cache
def pins(repository: str, prefix: str = "") -> tuple[Pinned, ...]:
    """The repository's files whose path starts with `prefix`. In a `data_dir` they stand without a leading `data/`."""
    with Path(__file__).with_name("pinned.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    return tuple(
        Pinned(repository, commit, path, sha1, path.removeprefix("data/"))
        for owner, commit, path, sha1 in rows
        if owner == repository and path.startswith(prefix)
    )
