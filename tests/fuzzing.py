"""Damaging sound input: one part of a document at a time, or a few bytes at random."""

from copy import deepcopy
from random import Random

MISSING = object()
ODD = (MISSING, None, -1, 10**30, float("nan"), "", "x", [], [[]], {}, {"": None})
"""What may stand in place of any part of a document."""

_SNIPPETS = [
    *(bytes([sign]) for sign in b"\"'[]{}()<>|,;:-#&*!%\\/\n\r\t\0\xff 0"),
    *(text.encode() for text in ("é", "🍕", "İ", "²", "٣", "\u2028", "\ufeff", "null", "9" * 30, "\\ud800", "1e999")),
]


def paths_in(document, path=()):
    """The path of every part. Of a list, only the first item is entered."""
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(min(1, len(document))):
            yield (*path, key)
            yield from paths_in(document[key], (*path, key))


def put(document, path, value):
    place = changed = deepcopy(document)
    for key in path[:-1]:
        place = place[key]
    if value is MISSING:
        del place[path[-1]]
    else:
        place[path[-1]] = value
    return changed


def with_odd_parts(document):
    yield from ODD[1:]
    for path in paths_in(document):
        yield from (put(document, path, odd) for odd in ODD)


def with_odd_bytes(data, count):
    """`count` copies of `data`, each with up to three pieces cut, repeated or put in."""
    rng = Random(0)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            start, other = (rng.randrange(len(changed) + 1) for _ in range(2))
            piece = rng.choice([b"", changed[other : other + rng.randint(1, 20)], *rng.sample(_SNIPPETS, 4)])
            changed[start : start + rng.choice((0, 1, 1, len(piece), 8))] = piece
        yield bytes(changed)
