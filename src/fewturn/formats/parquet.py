"""Parquet, with the rows' `Metadata` in the file's own."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset, Features

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.rows import Row, iter_tables
from fewturn.errors import FewturnError
from fewturn.formats import files
from fewturn.formats.documents import parse_json

MAX_VALUES = 200_000_000
_KEY = b"fewturn"


def read_rows(content: bytes | Path, place: str) -> Iterator[dict[str, Any]]:
    """The rows as JSON Lines would hold them, the first with the file's `Metadata` under "fewturn"."""
    limit = files.unpacked_limit(len(content) if isinstance(content, bytes) else content.stat().st_size)
    opened = pa.BufferReader(content) if isinstance(content, bytes) else content
    try:
        with pq.ParquetFile(opened, pre_buffer=False, buffer_size=2**16) as file:
            groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
            parts = [group.column(number) for group in groups for number in range(group.num_columns)]
            if sum(c.total_uncompressed_size for c in parts) > limit or sum(c.num_values for c in parts) > MAX_VALUES:
                raise FewturnError(
                    f"{place}, unpacked, is over the limit of {limit // files.MIB:,} MiB or {MAX_VALUES:,} values. "
                    "Split it into smaller files."
                )
            facts = (file.schema_arrow.metadata or {}).get(_KEY)
            for batch in file.iter_batches(batch_size=100, use_threads=False):
                limit -= batch.nbytes
                if limit < 0:
                    raise FewturnError(f"{place} unpacks to more than the size limit. Split it into smaller files.")
                for row in batch.to_pylist(maps_as_pydicts="strict"):
                    yield row | {"fewturn": parse_json(facts, place)} if facts else row
                    facts = None
    except (pa.ArrowException, OSError, UnicodeDecodeError, KeyError) as error:
        raise files.damaged(place, "parquet", error) from None


def write_parquet(dataset: Dataset, path: Path, facts: Metadata) -> None:
    table = dataset.with_format("arrow")[:]
    pq.write_table(table.replace_schema_metadata(_metadata(dataset.features, facts)), path)


def write_rows(rows: Iterable[Row], features: Features, path: Path, facts: Metadata) -> None:
    with pq.ParquetWriter(path, features.arrow_schema.with_metadata(_metadata(features, facts))) as writer:
        for table in iter_tables(rows, features):
            writer.write_table(table)


def _metadata(features: Features, facts: Metadata) -> dict[bytes, Any]:
    return {**features.arrow_schema.metadata, _KEY: json.dumps(facts.to_dict())}
