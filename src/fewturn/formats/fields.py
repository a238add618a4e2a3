"""Checked access to the fields of an object that a user wrote."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from fewturn.errors import FewturnError

Note = Callable[[str, str], None]
"""Takes what a reader left out or doubts, such as `left out the key "mood"`, and its place."""

NUMBERS = ("turn", "turnid", "turnidx", "turnindex", "turnnumber", "turnno", "seq", "sequence", "messageindex")
TIMES = ("timestamp", "createdat", "createtime", "created", "sentat", "time", "ts", "datetime")

_BOOKKEEPING = re.compile(
    "|".join((*NUMBERS, *TIMES))
    + r"|.*(?<!a)ids?|.*tokens|.*reason|reasoning.*|toolcalls|functioncall|updatedat|type|name|status|model|object"
    r"|index|weight|usage|logprobs|cachecontrol|annotations|phase|lang(uage)?|fewturn"
)
"""Keys that hold nothing that a person said or labelled."""
_HALF = re.compile(r"[\ud800-\udfff]")


def fields_of(content: Any, place: str, known: tuple[str, ...] = ()) -> dict[str, Any]:
    """An object's fields under lower-case keys, less the null ones. A misspelling of a `known` key is an error."""
    if not isinstance(content, Mapping):
        example = f', as in {{"{known[0]}": ...}}' if known else ""
        raise FewturnError(f"{place} is {_describe(content)}. Write an object{example}.")
    fields: dict[str, Any] = {}
    for key, value in content.items():
        name = str(key).strip().lower()
        if value is not None and fields.setdefault(name, value) is not value:
            raise FewturnError(f'{place} has "{name}" twice, in different letter case. Keep one.')
    for name in fields:
        if name not in known and (meant := nearest_key(name, known)) and meant not in fields:
            raise FewturnError(f'{place} has "{name}" but no "{meant}". Rename it to "{meant}".')
    return fields


@lru_cache(maxsize=4096)
def nearest_key(name: str, known: tuple[str, ...]) -> str | None:
    return next(iter(get_close_matches(name, known, n=1, cutoff=0.8)), None)


@lru_cache(maxsize=4096)
def squeezed(key: str) -> str:
    """One spelling for `chat_id`, `chatId` and "Chat ID"."""
    return re.sub(r"[\s_-]+", "", key.lower())


def key_among(fields: Mapping[Any, Any], names: tuple[str, ...]) -> str | None:
    """The key of `fields` that spells the earliest of the squeezed `names`."""
    return _key_among(tuple(fields), names)


@lru_cache(maxsize=4096)
def _key_among(keys: tuple[Any, ...], names: tuple[str, ...]) -> str | None:
    spelled = {squeezed(str(key)): key for key in reversed(keys)}
    return next((spelled[name] for name in names if name in spelled), None)


def unread(fields: Mapping[str, Any], read: Collection[str | None]) -> dict[str, Any]:
    """The other fields that hold something, and may be words or labels."""
    return {k: v for k, v in fields.items() if k not in read and v and not _BOOKKEEPING.fullmatch(squeezed(k))}


def unnoted(what: str, place: str) -> None:
    """The `Note` of a caller that has nobody to tell."""


def text_of(value: Any, place: str) -> str:
    """Text, or a number as it was written."""
    if isinstance(value, str):
        if not value.isascii() and (half := _HALF.search(value)):
            raise FewturnError(f"{place} has half a character at position {half.start()}. Give valid Unicode.")
        return value
    if type(value) is int or (isinstance(value, float | Decimal) and math.isfinite(value)):
        return str(value)
    raise FewturnError(f"{place} is {_describe(value)}. Write text in quotes.")


def texts_of(value: Any, place: str) -> tuple[str, ...]:
    """One text or a list of them, less nulls and blanks."""
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(text for item in items if item is not None and (text := text_of(item, place)).strip())


def _describe(value: Any) -> str:
    if isinstance(value, Mapping | list | str):
        return "an object" if isinstance(value, Mapping) else "a list" if isinstance(value, list) else "text"
    return {"None": "null", "True": "true", "False": "false", "nan": "NaN"}.get(str(value), str(value))
