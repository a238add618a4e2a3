"""The model-written phrases of `phrasebook.yaml`, for drills and for other topics."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def phrasebook() -> dict[str, Any]:
    book: dict[str, Any] = yaml.safe_load(files(__package__).joinpath("phrasebook.yaml").read_bytes())
    return book


def choices(line: str) -> list[str]:
    return [choice.strip() for choice in line.split(" | ") if choice]


def fill(text: str, **words: str) -> str:
    """Like `str.format`, but braces in users' words stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda match: words.get(match[1], match[0]), text)
