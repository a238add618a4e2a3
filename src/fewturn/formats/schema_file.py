"""Schemas as YAML or JSON files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.formats.documents import read_json, read_yaml
from fewturn.outputs import replace_file


def read_schema(schema: str | Path | Mapping[str, Any] | Schema | None) -> Schema:
    """A schema from a file, or from a mapping in a file's layout. None gives an empty one."""
    if schema is None or isinstance(schema, Schema):
        return schema or Schema()
    if isinstance(schema, Mapping):
        return Schema.from_dict(schema)
    content = read_json(schema) if _is_json(schema) else read_yaml(schema)
    if content is None:
        raise FewturnError(f"{schema} is empty. Describe a slot, as in `clinic: {{day: {{type: day}}}}`.")
    return Schema.from_dict(content, str(schema))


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
