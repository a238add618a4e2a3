"""A turn's labels as JSON: its state, its kinds and the slots that it declines."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from fewturn.dialogues.model import State, Turn
from fewturn.errors import FewturnError
from fewturn.formats.fields import Note, squeezed, texts_of

LABELS = ("state", "kinds", "declined")
_STATE_LIKE = re.compile(r".*(state|slot|belief|label|annotation|gold).*")


def label(turn: Turn, fields: Mapping[str, Any], place: str, note: Note) -> None:
    """Give `turn` the labels that `fields` hold."""
    if "state" in fields:
        turn.state = parse_state(fields["state"], place)
    for key in ("kinds", "declined"):
        if not (given := fields.get(key)):
            continue
        names = given if isinstance(given, list | tuple) else [given]
        if all(isinstance(name, str) and (key == "kinds" or "-" in name) for name in names):
            setattr(turn, key, tuple(dict.fromkeys([*getattr(turn, key), *texts_of(names, place)])))
        else:
            note(f'left out the key "{key}", as it is no list of {"words" if key == "kinds" else "slots"}', place)


def marks_of(turn: Turn) -> dict[str, Any]:
    return {key: names for key, names in (("kinds", turn.kinds), ("declined", turn.declined)) if names}


def looks_like_state(key: str, value: Any) -> bool:
    """Whether labels seem to stand under a key that is not read."""
    if isinstance(value, list):
        return bool(value) and all(map(_is_entry, value))
    return isinstance(value, Mapping) and bool(value) and bool(_STATE_LIKE.fullmatch(squeezed(key)))


def parse_state(content: Any, place: str) -> State | None:
    """A state from `{slot: value}`, `{domain: {name: value}}` or a `Dataset`'s list of `{slot, values}`."""
    if content is None:
        return None
    state: State = {}
    for key, value in _entries(content, place):
        if value is None:
            continue
        domain, _, name = (part.strip() for part in key.partition("-"))
        if not domain or not name:
            raise FewturnError(f"{place}: the slot {key!r} is not `domain-name`. Write it as in `clinic-day`.")
        values = texts_of(value, f"{place}: the value of {key}")
        if values and state.setdefault(f"{domain}-{name}", values) != values:
            raise FewturnError(f"{place}: {key} is set twice. Keep one value, or list the spellings.")
    return state


def _entries(content: Any, place: str) -> Iterator[tuple[str, Any]]:
    if isinstance(content, Mapping):
        for key, value in content.items():
            if isinstance(value, Mapping) and "-" not in str(key):
                yield from ((f"{key}-{name}", inner) for name, inner in value.items())
            else:
                yield str(key), value
    elif isinstance(content, list) and all(map(_is_entry, content)):
        yield from ((str(entry["slot"]), entry.get("values", entry.get("value"))) for entry in content)
    else:
        raise FewturnError(f'{place}: the state is not an object. Write it as in {{"clinic-day": "monday"}}.')


def _is_entry(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "slot" in entry and ("values" in entry or "value" in entry)
