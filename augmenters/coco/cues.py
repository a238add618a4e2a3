"""The words that show which slot a value is for, where neither its kind nor the system's question does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from fewturn.augmentation.kinds import words_in
from fewturn.augmentation.lexicon import FUNCTION_WORDS
from fewturn.augmentation.sampler import ValueSampler
from fewturn.augmentation.surface import splice
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.mentions import Range
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.normalize import is_number, normalize

from .sites import Site, sentences_in

_STEM = 4
_TERSE = 5
"""A reply with no more words than this beside its value can only be an answer."""
_PLACES = ("venue", "address", "city", "country")
_VAGUE = re.compile(r"(?:number|count|many|much|name|user|type|kind|each|per|one|get|like|want|need)(?:s|e?d|ing)?")
"""Words of a description that could be any slot's."""
_LEAD = re.compile(
    r"\b(?:(i['’]?m|i am|my name is|my name['’]s)( in| at)?|(from|to|until|by|after|before|in|at)(?: the| an?)?) $",
    re.IGNORECASE,
)
"""What gives the value after it a role: that of being the speaker's own, a direction, a limit or a place."""
_WISH = re.compile(r"\b(?:want|like|need|prefer|looking|find|please|include|add|require)\w*", re.IGNORECASE)
_HARMLESS = {"in", "at"}
_NEVER_EVIDENT = ("number", "code", "person", "place")


class Cue(NamedTuple):
    """How a slot's value must be said."""

    words: tuple[str, ...] = ()
    """If there are any, its sentence must hold one of them, unless it follows one of `own_leads`."""
    leads: frozenset[str] = frozenset()
    """The words of role that it may follow."""
    own_leads: frozenset[str] = frozenset()
    """Those that no rival slot's values follow."""
    factual: bool = False
    """Whether it is a yes/no slot that nobody wishes for, so that "I'd like children" does not say one has any."""

    def is_shown(self, text: str, places: Sequence[Range]) -> bool:
        spans = sentences_in(text, places)
        sentences = " ".join(text[a:b] for a, b in spans if any(a <= start < b for start, _ in places))
        if self.factual:
            return not _WISH.search(sentences)
        leads = {lead for start, _ in places if (lead := _lead(text[:start]))}
        if not leads <= self.leads | _HARMLESS:
            return False
        return not self.words or bool(leads & self.own_leads) or self.is_named(sentences)

    def is_named(self, text: str) -> bool:
        return not _stems(self.words).isdisjoint(_stems(words_in(text)))


class Cues:
    """From each slot's name and description, and from what users say beside its values at the `sites`."""

    def __init__(self, pool: ValueSampler, sites: Iterable[Site] = ()) -> None:
        self.pool = pool
        self._words: dict[str, dict[str, None]] = {}
        self._leads: dict[str, set[str]] = defaultdict(set)
        self._wished: set[str] = set()
        for name, slot in pool.schema.items():
            own = words_in(words_of(name_of(name)))
            self._words[name] = _telling([*own, *words_in(slot.description or "")])
            self._leads[name].update(filter(None, (_lead(f"{word} ") for word in own)))
        for site in sites:
            self._wished.update(filter(partial(self._is_wished, site), site.updates))
            for name, (start, end) in ((s, place) for s in site.updates for place in site.said(s)):
                self._leads[name].update(filter(None, [_lead(site.turn.user[:start])]))
                if is_number(site.turn.user[start:end]) and (unit := re.match(r" (\w+)", site.turn.user[end:])):
                    self._words[name] |= _telling([unit[1].lower()])

    def _is_wished(self, site: Site, slot: str) -> bool:
        """Whether a sentence of the exchange that names the slot, or else the system's question, is about a wish."""
        text, named = f"{site.turn.system} {site.turn.user}", _stems(self._words[slot])
        sentences = [text[a:b] for a, b in sentences_in(text) if not named.isdisjoint(_stems(words_in(text[a:b])))]
        return any(map(_WISH.search, sentences or [site.turn.system]))

    def of(self, slot: str, value: str) -> Cue:
        """For a value that nobody asked for. A count, a code or a name needs a word even if it has no rival slot."""
        rivals = [s for s in self.pool.schema if s != slot and domain_of(s) == domain_of(slot)]
        rivals = [other for other in rivals if self._could_take(other, slot, value)]
        taken = _stems(word for other in rivals for word in self._words[other])
        words = [word for word in self._words[slot] if not _stems([word]) <= taken] or list(self._words[slot])
        needed = rivals or self._family(slot) in _NEVER_EVIDENT
        leads = frozenset(self._leads[slot])
        return Cue(tuple(words) if needed else (), leads, leads.difference(*(self._leads[s] for s in rivals)))

    def at(self, site: Site, values: dict[str, str]) -> dict[str, Cue]:
        """For a reply at `site`, in which an answer to the system needs no word of its own."""
        features = [slot for slot in values if is_yes_no(self.pool.schema[slot])]
        cues = {slot: self.of(slot, value) for slot, value in values.items() if slot not in features}
        cues |= {slot: Cue(factual=True) for slot in features if slot not in self._wished}
        return {slot: cue._replace(words=()) if _is_asked(site, slot, cue) else cue for slot, cue in cues.items()}

    def _family(self, slot: str) -> str:
        kind = self.pool.kind_of_slot(slot)
        return "place" if kind in _PLACES else kind

    def _could_take(self, other: str, slot: str, value: str) -> bool:
        if is_yes_no(self.pool.schema[other]) or self._family(other) != self._family(slot):
            return False
        return self._family(slot) != "words" or normalize(value) in self.pool.entries[other]


def _is_asked(site: Site, slot: str, cue: Cue) -> bool:
    if slot not in site.updates or not site.turn.system:
        return False
    if site.is_protected(slot) or cue.is_named(site.turn.system):
        return True
    wording = splice(site.turn.user, dict.fromkeys(site.said(slot), " "))[0]
    return len(site.updates) == 1 and len(words_in(wording)) <= _TERSE and not cue.is_named(wording)


def _lead(before: str) -> str:
    if not (found := _LEAD.search(before)):
        return ""
    return found[3].lower() if found[3] else "I am at" if found[2] else "I am"


def _telling(words: Iterable[str]) -> dict[str, None]:
    return {word: None for word in words if len(word) > 1 and word not in FUNCTION_WORDS and not _VAGUE.fullmatch(word)}


def _stems(words: Iterable[str]) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in words}
