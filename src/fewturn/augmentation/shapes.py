"""What a sentence asks of a value that is to stand in it: a part of speech, and a shape."""

import re
from collections.abc import Collection
from functools import lru_cache

from fewturn.augmentation.kinds import words_in
from fewturn.augmentation.lexicon import FUNCTION_WORDS

_FRAMES = {
    "a": "a an",
    "the": "the my our your his her their this that",
    "subject": "i we you he she it they",
    "be": "is was are were am be been s m re its im",
    "have": "ve has had",
    "to": "to",
}
_FRAME_OF = {word: frame for frame, words in _FRAMES.items() for word in words.split()}


def frame_of(text: str, start: int, end: int) -> str:
    """The class of the word before a mention, which hints at its part of speech. Empty if it stands alone."""
    before = re.search(r"(\w+) $", text[max(0, start - 20) : start])
    if not before and re.match(r"\s*([^\w\s]|$|please)", text[end : end + 10]):
        return ""
    return _FRAME_OF.get(before[1].lower(), "other") if before else "other"


@lru_cache(maxsize=1 << 14)
def shape_of(value: str, kind: str) -> tuple[object, ...]:
    """What a sentence around a value depends on: an article of its own, a plural, a verb's ending, its length."""
    words = words_in(value) or [""]
    lead = words[0] if words[0] in FUNCTION_WORDS else words[0][:1].isdigit()
    if kind != "words":
        return (lead,)
    plural = words[-1].endswith("s") and not words[-1].endswith("ss")
    ending = re.search(r"(?<=...)(ing|ed)$", words[0]) if len(words) == 1 else None
    return lead, plural, ending and ending[0], not FUNCTION_WORDS.isdisjoint(words[1:]) or "n't" in value


def suits(value: str, seen: Collection[str], frame: str) -> bool:
    """Whether a value that was `seen` in some frames can stand in this one."""
    if frame in ("", "any") or frame in seen:
        return True
    if value.istitle():
        return frame not in ("a", "the") and "a" not in seen and "the" not in seen
    return (frame == "the" and "a" in seen) or (frame == "other" and not any(seen))
