"""Where one value stands in one piece of text. `align` builds on this to cover a dialogue."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from fewturn.dialogues.normalize import WEEKDAYS, is_implicit, is_number, is_time, normalize
from fewturn.dialogues.spellings import NUMBER_WORDS, times_in

Range = tuple[int, int]

_SPELLED = "|".join(word.replace(" ", "[ -]") for word in reversed(NUMBER_WORDS))
_LARGE = rf"(?:a|{_SPELLED})(?:(?: hundred| thousand| million)+(?:(?: and)? (?:{_SPELLED}))?)+"
_NUMBER = re.compile(
    rf"(?<![\w:])(?<!\d[.,])(?:\d+(?:,\d{{3}})*(?:\.\d+)?|{_LARGE}|{_SPELLED})"
    r"(?!\w|[:.,]\d)",
    re.IGNORECASE,
)
_PRONOUN_BEFORE = re.compile(r"\b(that|this|the|which|another|any|no|each|every|other|an? \w+|the \w+) $", re.I)
_PRONOUN_AFTER = re.compile(r" (of|that|which|in|is|with|near|more|moment|would|you)\b", re.IGNORECASE)
_COUNT_BEFORE = re.compile(r"\b(for|just|only|of) $", re.IGNORECASE)
_SHORT_DAY = re.compile(r"\b(?:mon|tues?|weds?|thu|thurs?|fri|sat|sun)\b(?!['’])", re.IGNORECASE)
_DAY_BEFORE = re.compile(r"(?:^|\b(?:on|next|this|last|for|from|until|or|and) |[,.] )$", re.IGNORECASE)
_NAME_AFTER = re.compile(r" (?!I\b)[A-Z][a-z]")
_ENDING = re.compile(r"(?:s|es|ly)?(?![^\W_])", re.IGNORECASE)
UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7af]")


def find(value: str, text: str) -> list[Range]:
    """Each place where `text` says `value`, as (start, end), on word boundaries.

    Case, accents, spacing and punctuation inside the value do not matter, and a plural or `-ly` ending belongs to the
    mention. Numbers, times and weekdays are found in any usual spelling. Yes, no and dontcare are never found.
    """
    if is_implicit(value) or not text:
        return []
    key = normalize(value)
    if is_time(key):
        return [(time.start, time.end) for time in times_in(text) if key in time.readings]
    if is_number(key):
        return [place for place, number in numbers_in(text) if number == key]
    if key in WEEKDAYS:
        short = (place for place, day in short_days_in(text) if day == key)
        return sorted({*_phrases(key, text), *_phrases(value.strip(), text), *short})
    return _phrases(value.strip(), text)


class Texts:
    """Many texts, indexed so that looking for many values does not read each text for each value."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def find(self, value: str) -> Iterator[tuple[int, int, int]]:
        """What `find` gives for each text, after the text's number."""
        for number in self._likely(value):
            yield from ((number, *place) for place in find(value, self._texts[number]))

    def _likely(self, value: str) -> Iterable[int]:
        key = normalize(value)
        if is_implicit(value):
            return ()
        if is_time(key):
            return self._times[key]
        if is_number(key):
            return self._numbers[key]
        return range(len(self._texts)) if key in WEEKDAYS or not _letters(value) else self._holding(_letters(value))

    @cached_property
    def _times(self) -> dict[str, list[int]]:
        return _index({reading for time in times_in(text) for reading in time.readings} for text in self._texts)

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        return _index({number for _, number in numbers_in(text)} for text in self._texts)

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        """The letters of all texts, and where each text's end."""
        letters = [f"{_letters(text)} " for text in self._texts]
        return "".join(letters), list(accumulate(map(len, letters)))

    def _holding(self, key: str) -> Iterator[int]:
        letters, ends = self._joined
        at = letters.find(key)
        while at >= 0:
            yield (number := bisect_right(ends, at))
            at = letters.find(key, ends[number])


def _index(keys_of_each: Iterable[set[str]]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for number, keys in enumerate(keys_of_each):
        for key in keys:
            index[key].append(number)
    return index


@lru_cache(maxsize=4096)
def numbers_in(text: str) -> list[tuple[Range, str]]:
    """Each number with its digits, but not those of a time."""
    times = [(time.start, time.end) for time in times_in(text) if time.certain]
    return [
        (match.span(), normalize(match[0].replace(",", "")))
        for match in _NUMBER.finditer(text)
        if not any(start <= match.start() < end for start, end in times) and not _is_pronoun(match)
    ]


def short_days_in(text: str) -> list[tuple[Range, str]]:
    """Each short weekday with its full name, but not those of "I sat", "the Rising Sun" and "Mon Repos"."""
    return [
        (day.span(), normalize(day[0]))
        for day in _SHORT_DAY.finditer(text)
        if not (day[0].lower() in ("sun", "mon") and _NAME_AFTER.match(text, day.end()))
        and (day[0] not in ("sat", "sun", "wed", "Sun") or _DAY_BEFORE.search(text, 0, day.start()))
    ]


def _is_pronoun(match: re.Match[str]) -> bool:
    """Tells "that one" and "one with a view" from "one night"."""
    before = match.string[max(0, match.start() - 30) : match.start()]
    if match[0].lower() != "one" or _COUNT_BEFORE.search(before):
        return False
    return bool(_PRONOUN_BEFORE.search(before) or _PRONOUN_AFTER.match(match.string, match.end()))


@lru_cache(maxsize=4096)
def _fold(character: str) -> str:
    if character == "&":
        return "and"
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character.casefold()))).lower()


@lru_cache(maxsize=1 << 14)
def _letters(text: str) -> str:
    return "".join(map(_fold, text)).replace("center", "centre").replace("theater", "theatre")


def _phrases(value: str, text: str) -> list[Range]:
    key, letters = _letters(value), _letters(text)
    if not key:
        return [match.span() for match in re.finditer(re.escape(value), text)]
    at = letters.find(key)
    if at < 0:
        return []
    origin = [index for index, character in enumerate(text) for _ in _fold(character)]
    marked = [index for index, character in enumerate(value) if _fold(character)]
    opening, closing = value[: marked[0]], value[marked[-1] + 1 :]
    found: list[Range] = []
    while at >= 0:
        start, end = origin[at], origin[at + len(key) - 1] + 1
        while end < len(text) and unicodedata.category(text[end]).startswith("M"):
            end += 1
        if len(key) > 3 and key[-1].isalpha() and (ending := _ENDING.match(text, end)):
            end = ending.end()
        if _is_boundary(text, start) and _is_boundary(text, end) and (not found or found[-1][1] <= start):
            start -= len(opening) * text.endswith(opening, 0, start)
            found.append((start, end + len(closing) * text.startswith(closing, end)))
        at = letters.find(key, at + 1)
    return found


def _is_boundary(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) < 2 or not pair.isalnum() or UNSPACED_SCRIPTS.search(pair) is not None
