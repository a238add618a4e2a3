"""Progress bars, counts, and users' text made safe to print."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

WATCHER: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar("watcher", default=None)
"""Told each bar's label, count and total as it advances, in the thread that set it."""


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """As `printable`, with line breaks too, so that one in an utterance cannot pass for the next speaker."""
    return printable(text).replace("\n", "\\n")


def counted(number: int, plural: str) -> str:
    return f"{number:,} {plural.removesuffix('s') if number == 1 else plural}"


@contextmanager
def progress(label: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Show a bar on stderr and yield the function that advances it. A log file gets an update every 30 seconds."""
    from tqdm.auto import tqdm

    interval = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 30
    timing = {"mininterval": interval, "maxinterval": 60, "delay": 1}
    with tqdm(desc=printable(label), total=total, unit=unit, unit_scale=unit == "B", **timing) as bar:

        def advance(count: int) -> None:
            bar.update(count)
            if watcher := WATCHER.get():
                watcher(label, bar.n, total)

        yield advance
