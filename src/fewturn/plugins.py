"""Augmenters, loading scripts and file formats that installed packages offer through entry points."""

from importlib.metadata import entry_points
from typing import Any

from fewturn.errors import unknown


def names(group: str) -> list[str]:
    return sorted(entry_points(group=group).names)


def load(group: str, name: str, what: str) -> Any:
    """The object registered as `name`; `what` is the word for it in an error."""
    found = entry_points(group=group)
    if name not in found.names:
        raise unknown(what, name, found.names)
    return found[name].load()
