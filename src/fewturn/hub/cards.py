"""Cards: the README of a data set or adapter, from the templates in `fewturn.cards`."""

import json
import re
import shlex
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from fewturn.dialogues.about import UNSTATED
from fewturn.hub.metadata import LICENSES, dump
from fewturn.terminal import printable

# Anything that opens emphasis, a link, a table cell, mathematics, a list or an automatic link.
_MARKUP = re.compile(r"[\\`*_\[\]|~$#@]|^[-+=]|(?<=\d)[.)](?= )|:(?=//)|(?<=www)\.", re.IGNORECASE)
_SOURCE = re.compile(
    rb"""^(\w+ = (?:(?:Tracker|Reader)\.from_pretrained|load_dataset)\(|(?:adapter|base) = )"""
    rb"""(?:(["']).*?(?<!\\)\2|FOLDER_OR_HUB_ID)""",
    re.MULTILINE,
)
LABELS_DIGEST = re.compile(r"\\?@[0-9a-f]{8}\b")
"""In a score's signature. A guessed label can be tried against it, so it is not stored or published."""
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(template_name: str, metadata: Mapping[str, Any], **facts: Any) -> str:
    """The card `<template_name>.md.jinja` filled with `facts`, under the entries of `metadata` that have a value.

    A template passes what users wrote through a filter: `text` in prose and tables, `literal` in Python code and
    `shell` in commands.
    """
    environment = Environment(
        loader=FunctionLoader(_template), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"text": _text, "literal": _literal, "shell": _shell}
    stated = {key: value for key, value in metadata.items() if value not in (None, "", [])}
    text = environment.get_template(template_name).render(facts).strip()
    return f"---\n{dump(stated)}---\n\n{text}\n"


def loading_from(card: bytes, repo_id: str) -> bytes:
    """A card whose snippets load `repo_id`. The rest stays as it is, with any edits."""
    return _SOURCE.sub(lambda line: line[1] + _literal(repo_id).encode(), card)


def hub_license(license: str) -> str | list[str]:
    """A `Metadata.license` as the Hub's metadata spells it. The card's text names one that the Hub does not list."""
    names = ["unknown" if name == UNSTATED else name.lower() for name in license.split(" AND ") if name]
    listed = list(dict.fromkeys(name if name in LICENSES else "other" for name in names))
    return listed if len(listed) > 1 else "".join(listed)


def _template(name: str) -> str:
    return files("fewturn.cards").joinpath(f"{name}.md.jinja").read_text(encoding="utf-8")


def _one_line(value: object) -> str:
    return printable(" ".join(str(value).split()))


def _text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", _one_line(value)).translate(_ENTITIES)


def _literal(value: object) -> str:
    return json.dumps(value) if isinstance(value, str) and value.isascii() else repr(value)


def _shell(value: object) -> str:
    return shlex.quote(_one_line(value))
