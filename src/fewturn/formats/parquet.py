"""Parquet, with `About` in the file's metadata."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset

from fewturn.dialogues.about import About
from fewturn.errors import FewturnError
from fewturn.formats import documents

MAX_VALUES = 200_000_000
_KEY = b"fewturn"


def read_rows(data: bytes, place: str) -> list[dict[str, Any]]:
    """The rows as JSON Lines would hold them, the first with the file's `About` under "fewturn"."""
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        columns = [group.column(number) for group in groups for number in range(group.num_columns)]
        limit = min(documents.MAX_BYTES, documents.unpacked_limit(len(data)))
        if sum(c.total_uncompressed_size for c in columns) > limit or sum(c.num_values for c in columns) > MAX_VALUES:
            raise FewturnError(
                f"{place}, unpacked, is over the limit of {limit // documents.MIB:,} MiB or {MAX_VALUES:,} values. "
                "Split it into smaller files."
            )
        rows: list[dict[str, Any]] = []
        for batch in file.iter_batches(batch_size=100):
            limit -= batch.nbytes
            if limit < 0:
                raise FewturnError(f"{place} unpacks to more than the size limit. Split it into smaller files.")
            rows += batch.to_pylist(maps_as_pydicts="strict")
    except (pa.ArrowException, OSError, UnicodeDecodeError, KeyError) as error:
        raise documents.damaged(place, "parquet", error) from None
    if rows and (facts := (file.schema_arrow.metadata or {}).get(_KEY)):
        rows[0]["fewturn"] = documents.parse_json(facts, place)
    return rows


def write_parquet(dataset: Dataset, path: Path, facts: About) -> None:
    table = dataset.with_format("arrow")[:]
    metadata = {**dataset.features.arrow_schema.metadata, _KEY: json.dumps(facts.to_dict())}
    pq.write_table(table.replace_schema_metadata(metadata), path)
