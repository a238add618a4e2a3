"""Schemas as YAML or JSON files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.formats.documents import read_json, read_yaml
from fewturn.formats.foreign_schemas import read_foreign
from fewturn.outputs import replace_file
from fewturn.values.models import json_schema_of

SchemaSource = str | Path | Mapping[str, Any] | Sequence[Mapping[str, Any]] | type | Schema
"""A file, what a file would hold, or a Pydantic class."""


def read_schema(source: SchemaSource | None, domain: str | None = None) -> Schema:
    """A schema in fewturn's layout or a foreign one. None gives an empty one.

    `domain` names the domain of a foreign schema, or picks one of several. It does not bear on fewturn's own layout.
    """
    if source is None or isinstance(source, Schema):
        return source or Schema()
    content: Any = source
    place, fallback = "schema", "request"
    if isinstance(source, type):
        content, place = json_schema_of(source), source.__name__
    elif isinstance(source, str | Path):
        content = read_json(source) if _is_json(source) else read_yaml(source)
        place, fallback = str(source), Path(source).name.partition(".")[0] or fallback
        if content is None:
            raise FewturnError(f"{source} is empty. Describe a slot, as in `clinic: {{day: {{type: day}}}}`.")
    return read_foreign(content, place, domain, fallback) or Schema.from_dict(content, place)


def write_schema(schema: Schema, path: str | Path) -> None:
    if _is_json(path):
        text = json.dumps(schema.to_dict(), indent=1, ensure_ascii=False) + "\n"
    else:
        text = yaml.safe_dump(schema.to_dict(), sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    with replace_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


def sheet_domain(domain: str | None, schema: Schema) -> str | None:
    """The domain of a sheet whose columns give none: the one asked for, or else the schema's only one."""
    return domain or (schema.domains[0] if len(schema.domains) == 1 else None)


def _is_json(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".json"
