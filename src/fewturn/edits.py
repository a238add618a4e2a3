"""Keeping a user's edits to a card when it is written again."""

import zlib
from collections.abc import Sequence
from difflib import SequenceMatcher


def line_marks(card: bytes) -> list[str]:
    """Enough of a card to tell later which of its lines are still there."""
    return [f"{zlib.crc32(line):08x}" for line in card.splitlines()]


def merged(written: Sequence[str], edited: bytes, new: bytes) -> bytes:
    """`new` with the user's edits to the card that had the marks `written`. Where both change lines, the user wins."""
    theirs, ours = _changes(written, edited), _changes(written, new)
    touched = {place for start, end, _ in theirs for place in range(start, end)}
    changes = theirs + [c for c in ours if c not in theirs and touched.isdisjoint(range(c[0], c[1]))]
    text = {
        mark: line for card in (edited, new) for mark, line in zip(line_marks(card), card.splitlines(), strict=True)
    }
    dropped = {place for start, end, _ in changes for place in range(start, end)}
    lines: list[bytes] = []
    for place in range(len(written) + 1):
        here = sorted((change for change in changes if change[0] == place), key=lambda change: change[1])
        lines += (line for _, _, added in here for line in added)
        if place < len(written) and place not in dropped:
            lines.append(text[written[place]])
    return b"".join(line + b"\n" for line in lines)


def _changes(written: Sequence[str], card: bytes) -> list[tuple[int, int, list[bytes]]]:
    """Each range of written lines that `card` replaces, with its lines. As many lines for as many count one by one."""
    lines, changes = card.splitlines(), []
    for kind, start, end, first, last in SequenceMatcher(None, written, line_marks(card), autojunk=False).get_opcodes():
        if kind == "replace" and end - start == last - first:
            changes += [(place, place + 1, [line]) for place, line in enumerate(lines[first:last], start)]
        elif kind != "equal":
            changes.append((start, end, lines[first:last]))
    return changes
