"""Cutting an utterance into the parts that a terminal or a page highlights and those between them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fewturn.dialogues.align import SPEAKERS, Span, Speaker
from fewturn.dialogues.model import Turn


class Piece(NamedTuple):
    text: str
    labels: tuple[str, ...] = ()
    """Empty between highlights."""


class Line(NamedTuple):
    speaker: Speaker
    pieces: list[Piece]


def highlight(turns: Iterable[Turn], marks: Iterable[tuple[Span, str]]) -> list[list[Line]]:
    """Each turn's non-empty utterances, cut at the labelled spans. Of overlapping spans, the first and longest wins."""
    found: dict[tuple[int, Speaker], dict[tuple[int, int], dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for span, label in marks:
        found[span.turn, span.speaker][span.start, span.end][label] = None
    return [
        [
            Line(speaker, _cut(text, found[index, speaker]))
            for speaker, text in zip(SPEAKERS, (turn.system, turn.user), strict=True)
            if text
        ]
        for index, turn in enumerate(turns)
    ]


def _cut(text: str, labels: dict[tuple[int, int], dict[str, None]]) -> list[Piece]:
    pieces, done = [], 0
    for start, end in sorted(labels, key=lambda place: (place[0], -place[1])):
        if start >= done:
            pieces += [Piece(text[done:start]), Piece(text[start:end], tuple(labels[start, end]))]
            done = end
    return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]
