"""Finding the user's own writing behind what the model copied.

The model reads letters that its tokenizer lacks in Latin stand-ins, and writes `<unk>` for the signs that it lacks.
"""

import re
from collections.abc import Iterator, Sequence

from anyascii import anyascii
from rapidfuzz import fuzz, process

from fewturn.dialogues.mentions import UNSPACED_SCRIPTS, Range, find
from fewturn.dialogues.normalize import normalize
from fewturn.tracker.generative.queries import QueryUtterance

UNKNOWN = "<unk>"
NEAR = 80
"""The least similarity, of 100, at which an answer counts as a copy with a slip in it."""

_SIGN = r"[{}<~^\\`]"
_SIGNS = re.compile(rf"(?:{UNKNOWN}|{_SIGN})(?:\s*(?:{UNKNOWN}|{_SIGN}))*")
_EDGE = r"(?!(?<=\w)\w)"


def as_read(text: str) -> str:
    """What the model can make out of `text`, normalised. A value and the model's copy of it give the same."""
    return normalize("~".join(map(str.strip, _SIGNS.split(anyascii(text))))) or normalize(text)


def original(answer: str, window: Sequence[QueryUtterance]) -> str | None:
    """The words of `window` that `answer` copies, as they were written."""
    return said(answer, window) or _said_in_other_letters(answer, window) or _nearly_said(answer, window)


def said(answer: str, window: Sequence[QueryUtterance]) -> str | None:
    for utterance in reversed(window):
        for start, end in find(answer, utterance.text):
            written = utterance.text[start:end]
            inflected = written.casefold().startswith(answer.casefold())
            return written[: len(answer)] if inflected else written
    return None


def told_apart(alike: Sequence[str], answer: str, window: Sequence[QueryUtterance]) -> str | None:
    """Of values that read the same to the model, the one that was said, or else the one spelled as the answer is."""
    if len(alike) == 1:
        return alike[0]
    for utterance in reversed(window):
        if named := [value for value in alike if normalize(value) in normalize(utterance.text)]:
            alike = named
            break
    exact = [value for value in alike if len(alike) == 1 or normalize(value) == normalize(answer)]
    return exact[0] if exact else None


def _said_in_other_letters(answer: str, window: Sequence[QueryUtterance]) -> str | None:
    for _, text, _ in reversed(window):
        # Where a script has no spaces, a value may begin and end at any character.
        read = [f" {anyascii(sign)} " if UNSPACED_SCRIPTS.match(sign) else anyascii(sign) for sign in text]
        origin = [index for index, letters in enumerate(read) for _ in letters]
        for start, end in _places(anyascii(answer), "".join(read)):
            start, end = origin[start], origin[end - 1] + 1
            while end < len(text) and not anyascii(text[end]) and not text[end].isspace():  # a mark with no letter
                end += 1
            return text[start:end]
    return None


def _places(answer: str, text: str) -> Iterator[Range]:
    pieces = ["".join(piece.split()) for piece in _SIGNS.split(answer)]
    if UNKNOWN not in answer:
        yield from find(answer, text)
    elif any(pieces):
        parts = [part for piece in pieces for part in (_SIGNS.pattern, *map(re.escape, piece))][1:]
        pattern = _EDGE + r"\s*".join(parts) + _EDGE
        yield from (match.span() for match in re.finditer(pattern, text, re.IGNORECASE))


def _nearly_said(answer: str, window: Sequence[QueryUtterance]) -> str | None:
    """The run of words most like the answer."""
    runs: list[str] = []
    for utterance in reversed(window):
        words = list(re.finditer(r"\w+", utterance.text))
        for length in range(1, len(answer.split()) + 2):
            runs += [utterance.text[a.start() : b.end()] for a, b in zip(words, words[length - 1 :], strict=False)]
    near = process.extractOne(answer, runs, scorer=fuzz.ratio, processor=_plain, score_cutoff=NEAR)
    return near[0] if near else None


def _plain(text: str) -> str:
    return anyascii(text).casefold()
