"""Recognising training dialogues again, by digests that give no value away.

Whoever knows a dialogue but for its PIN can try every PIN against `Dialogue.digest`. What leaves the machine is
therefore a masked digest: of the user's words without labelled values and figures. The system's words are left out,
since they repeat values and list choices.
"""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fewturn.dialogues.mentions import UNSPACED_SCRIPTS, find
from fewturn.dialogues.model import Dialogue, domains_in
from fewturn.dialogues.normalize import split_items
from fewturn.dialogues.spellings import NUMBER_WORDS

_UNSPACED = UNSPACED_SCRIPTS.pattern
_WORD = re.compile(rf"\d+ ?[ap]\.?m\b|(?=[^\W_]){_UNSPACED}|(?:(?!{_UNSPACED})[^\W_])+")
_FIGURES = {*NUMBER_WORDS, "hundred", "thousand", "million"}
_DISTINCTIVE = 48
"""From this many letters, what stands before and after the values identifies a dialogue without its labels."""
_WITH_LENGTHS = re.compile(r"m-[0-9a-f]{16}-(\d{1,9}(?:\.\d{1,9})?(?:_\d{1,9}(?:\.\d{1,9})?)*)")

_Lengths = Sequence[tuple[int, ...]]
"""For each utterance, its letters before the first masked word and after the last; or all, if none is masked."""


def masked_digest(dialogue: Dialogue) -> str:
    """The same whatever the values are. A long dialogue's says where they stand, so that other labels match too."""
    utterances = _kept(dialogue)
    lengths = [(len(runs[0]), len(runs[-1]))[: len(runs)] for runs in utterances]
    letters = ["".join(runs) for runs in utterances]
    if sum(map(sum, lengths)) >= _DISTINCTIVE:
        return _with_lengths(letters, lengths)
    if any(letters):
        return _digest(letters)
    return _digest([*letters, *sorted({slot.casefold() for turn in dialogue.turns for slot in turn.state or ()})])


def masked_lineage(dialogue: Dialogue) -> set[str]:
    """The digests of a dialogue and of the real ones behind it."""
    return {masked_digest(dialogue), *dialogue.source_digests}


def is_exact(digest: object) -> bool:
    """Whether it is a `Dialogue.digest`, as format 1 stored them. Those must not be published."""
    return re.fullmatch("[0-9a-f]{16}", str(digest)) is not None


@dataclass(frozen=True)
class Lineage:
    """A set of dialogues, and the real ones behind them. `dialogue in lineage` says whether it overlaps them."""

    digests: frozenset[str] = frozenset()
    """What a model stores."""
    wordings: frozenset[str] = field(default=frozenset(), repr=False)
    """The exact digests, where they are known. They never leave the machine."""
    worded: frozenset[str] = frozenset()
    """The `digests` whose dialogues are all in `wordings`, so that one with other values is not taken for them."""

    @classmethod
    def of(cls, dialogues: Iterable[Dialogue]) -> "Lineage":
        real, made, wordings = set(), [], set()
        for dialogue in dialogues:
            wordings.add(dialogue.digest())
            if dialogue.source_digests:
                made.append((masked_digest(dialogue), dialogue.sources, dialogue.source_digests))
            else:
                real.add((dialogue.id, masked_digest(dialogue)))
        own = {digest for _, digest in real} | {digest for digest, _, _ in made}
        absent = {d for _, ids, digests in made for d in digests if not any((name, d) in real for name in ids)}
        return cls(frozenset(own | absent), frozenset(wordings), frozenset(own - absent))

    def __or__(self, other: "Lineage") -> "Lineage":
        digests = self.digests | other.digests
        unworded = (self.digests - self.worded) | (other.digests - other.worded)
        return Lineage(digests, self.wordings | other.wordings, digests - unworded)

    def knowing(self, given: "Lineage") -> "Lineage":
        """The same dialogues, with the wordings that `given` knows of them."""
        return Lineage(self.digests, self.wordings | given.wordings, (self.worded | given.worded) & self.digests)

    def __contains__(self, dialogue: Dialogue) -> bool:
        return self.has_wording(dialogue) or not self._unworded.isdisjoint(self._candidates(dialogue))

    def has_wording(self, dialogue: Dialogue) -> bool:
        """Whether it is one of the dialogues word for word, or was made from one."""
        return any(d in self.digests or d in self.wordings for d in (dialogue.digest(), *dialogue.source_digests))

    @cached_property
    def _unworded(self) -> frozenset[str]:
        return self.digests - self.worded

    @cached_property
    def _lengths(self) -> dict[tuple[int, ...], set[_Lengths]]:
        """By the number of utterances, and the size and place of the longest one without a value."""
        found = defaultdict[tuple[int, ...], set[_Lengths]](set)
        for match in filter(None, map(_WITH_LENGTHS.fullmatch, self._unworded)):
            lengths = tuple(tuple(map(int, part.split("."))) for part in match[1].split("_"))
            whole = [(sizes[0], place) for place, sizes in enumerate(lengths) if len(sizes) == 1]
            found[len(lengths), *max(whole, default=())].add(lengths)
        return dict(found)

    def _candidates(self, dialogue: Dialogue) -> Iterator[str]:
        """Every masked digest that the dialogue may have been stored under."""
        if not self._unworded:
            return
        yield masked_digest(dialogue)
        if len(domains := domains_in(dialogue.turns)) > 1:
            yield from (masked_digest(dialogue.restricted([domain])) for domain in domains)
        letters = [text for turn in dialogue.turns if (text := "".join(_words(turn.user)))]
        for anchor in ((), *((len(text), place) for place, text in enumerate(letters))):
            yield from (_with_lengths(letters, lengths) for lengths in self._lengths.get((len(letters), *anchor), ()))


def _kept(dialogue: Dialogue) -> list[list[str]]:
    """For each of the user's utterances, the runs of letters around its values and figures."""
    masked, implying = set(_FIGURES), set()
    for number, (turn, changed) in enumerate(zip(dialogue.turns, dialogue.changes(), strict=True)):
        for spellings in filter(None, changed.values()):
            items = [item for spelling in spellings for item in split_items(spelling)]
            mentions = [turn.user[start:end] for item in items for start, end in find(item, turn.user)]
            masked.update(*map(_words, (*items, *mentions)))
            if not mentions:  # "Yes" or "The second one" gives the value, so any of the words may
                implying.add(number)
    utterances = []
    for number, turn in enumerate(dialogue.turns):
        kept = (
            "|" if number in implying or word in masked or not word.isalpha() else word for word in _words(turn.user)
        )
        if text := "".join(kept):
            utterances.append(text.split("|"))
    return utterances


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _with_lengths(letters: Sequence[str], lengths: _Lengths) -> str:
    pairs = zip(letters, lengths, strict=True)
    outer = [text if len(sizes) == 1 else f"{text[: sizes[0]]} {text[::-1][: sizes[1]]}" for text, sizes in pairs]
    return f"{_digest(outer)}-{'_'.join('.'.join(map(str, sizes)) for sizes in lengths)}"


def _digest(parts: Sequence[str]) -> str:
    return f"m-{hashlib.sha256('|'.join(parts).encode()).hexdigest()[:16]}"
