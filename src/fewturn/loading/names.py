"""What a name means: something built in, something on disk, or a repository on the Hub."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fewturn.errors import FewturnError, unknown

_BUILT_IN = "fewturn/"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_NAME = re.compile(r"\.(jsonl?|ndjson|parquet|[ct]sv|xlsx?|zip|gz|txt|ya?ml)$", re.IGNORECASE)


@dataclass(frozen=True)
class Location:
    kind: Literal["builtin", "path", "hub"]
    name: str
    """The bare built-in name, the path, or the Hub id."""


def cache_folder() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("FEWTURN_CACHE") or shared / "fewturn").expanduser()


def model_name(name: str | Path) -> str:
    """A Hub id, or a folder's full path, which means the same from any directory."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if str(name) and folder.is_dir() else str(name)


def resolve(
    source: str | Path, builtins: Collection[str], what: str, same: Callable[[Path], bool] = lambda path: False
) -> Location:
    """Decide what `source` names; `what` is the word for it in an error.

    A bare name that is both built in and on disk is an error, unless `same` says that the two are one thing.
    """
    text, path = str(source), Path(source).expanduser()
    if not text.strip():
        raise FewturnError(f"The name of the {what} is empty. Give a path, a built-in name or a Hub id.")
    bare = text.removeprefix(_BUILT_IN)
    if isinstance(source, str) and bare in builtins:
        if bare == text and path.exists() and not same(path):
            local = "folder" if path.is_dir() else "file"
            raise FewturnError(
                f"{text!r} is both a built-in {what} and a {local} here. "
                f"Write ./{text} for the {local}, or {_BUILT_IN}{text} for the built-in."
            )
        return Location("builtin", bare)
    if path.exists():
        return Location("path", str(path))
    if isinstance(source, str) and not _FILE_NAME.search(text):
        if re.fullmatch(r"\w[\w.-]*", bare):
            raise unknown(f"file, folder or built-in {what}", bare, builtins)
        if _HUB_ID.fullmatch(text):
            return Location("hub", text)
    raise FewturnError(f"There is no file or folder {text}. Check the path; the current folder is {Path.cwd()}.")
