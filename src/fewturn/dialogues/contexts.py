"""A dialogue as one text with speaker marks, which is the `context` of a comprehension row."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from fewturn.dialogues.align import Speaker
from fewturn.dialogues.model import text_digest

_MARK = re.compile(r"^(?i:(user|system|assistant|agent)):(?!\S)|\b(USER|SYSTEM)TURN\b", re.MULTILINE)
"""Our marks, and those that Velocidapter puts at both ends of an utterance."""


class Utterance(NamedTuple):
    """Characters `start:end` of a context."""

    speaker: Speaker
    start: int
    end: int


def write_context(said: Iterable[tuple[Speaker, str]]) -> tuple[str, list[int]]:
    """One line for each utterance that is not blank, and where each utterance starts."""
    context, starts = "", []
    for speaker, text in said:
        if text.strip():
            context += f"{speaker.title()}: "
        starts.append(len(context))
        if text.strip():
            context += f"{text}\n"
    return context.removesuffix("\n"), starts


def read_context(context: str) -> list[Utterance]:
    """The utterances that are not blank. Text before any mark is the user's."""
    marks = list(_MARK.finditer(context))
    speakers: list[Speaker] = ["user" if (m[1] or m[2]).lower() == "user" else "system" for m in marks]
    starts, ends = [0, *(m.end() for m in marks)], [*(m.start() for m in marks), len(context)]
    speakers.insert(0, "user")
    found = []
    for speaker, start, end in zip(speakers, starts, ends, strict=True):
        if text := context[start:end].strip():
            start = context.index(text, start)
            found.append(Utterance(speaker, start, start + len(text)))
    return found


@lru_cache(maxsize=256)
def context_digest(context: str) -> str:
    """Equal to `Dialogue.digest` of the same dialogue."""
    return text_digest(_MARK.sub(" ", context))


def without_ending(mention: str, values: Sequence[str]) -> str:
    """The answer is the value itself: "moderate" of "moderately", and "hotel" of "hotels"."""
    if mention.lower() not in map(str.lower, values):
        for value in values:
            if value and re.fullmatch(rf"{re.escape(value)}(s|es|ly)", mention, re.IGNORECASE):
                return mention[: len(value)]
    return mention
