"""The models' answers on disk, under a digest of the question and of whatever answered it."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from typing import Any, TypeVar

from fewturn.loading.cache import cache_folder

log = logging.getLogger(__name__)

_FILE = "coco-1.sqlite"
_Question = TypeVar("_Question", bound=Hashable)


def remembered(
    version: str, questions: Sequence[_Question], answer: Callable[[list[_Question]], Sequence[Any]]
) -> list[Any]:
    """The answers, through JSON. `answer` is called once at most, with the distinct questions that are new."""
    keys = {question: hashlib.sha256(json.dumps([version, question]).encode()).digest() for question in questions}
    known = dict(_run("SELECT key, answer FROM answers WHERE key = ?", [(key,) for key in keys.values()]))
    if new := [question for question, key in keys.items() if key not in known]:
        fresh = [(keys[question], json.dumps(found)) for question, found in zip(new, answer(new), strict=True)]
        _run("INSERT OR IGNORE INTO answers VALUES (?, ?)", fresh)
        known |= dict(fresh)
    return [json.loads(known[keys[question]]) for question in questions]


def _run(statement: str, arguments: Sequence[tuple[Any, ...]]) -> list[tuple[bytes, str]]:
    path = cache_folder() / _FILE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer TEXT)")
            return [row for values in arguments for row in database.execute(statement, values)]
    except (OSError, sqlite3.Error) as error:
        log.warning("Going on without the cache %s (%s). Delete it, or set FEWTURN_CACHE.", path, error)
        return []
