"""The two filters: a value match against slots that were left out, and the classifier's against slots not asked for."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from fewturn.dialogues.align import find
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.mentions import Range
from fewturn.dialogues.model import State, domain_of, name_of
from fewturn.dialogues.normalize import WEEKDAYS, is_implicit, normalize, split_items
from fewturn.dialogues.schema import Schema, Slot
from fewturn.dialogues.spellings import NUMBER_WORDS, times_in

from .goals import Goal
from .sites import overlap, sentences_in
from .topics import names_any, topic_of
from .values import is_yes

Mentions = dict[str, list[Range]]

_CONFIDENT = 0.8
_CLAUSE_END = re.compile(r"[.,;!?](?!\d)|\b(?:but|just|only|though|as long as)\b", re.IGNORECASE)
_DENIED_BEFORE = re.compile(
    r"\b(?:not|never|without|cannot|except|dont|doesnt|instead of|(?:rather|other) than)\b(?! later| earlier)"
    r"|n['’]t\b|\bno (?:need for |free )?$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"(?:n['’]?t|\bnot) (?:\w+ )?(?:matter|necessary|important|needed|required|work)|\bunnecessary\b", re.IGNORECASE
)
_FIGURE = re.compile(rf"\d|\b(?:{'|'.join([*NUMBER_WORDS[2:], *WEEKDAYS])})\b", re.IGNORECASE)
_INDIFFERENT = re.compile(
    r"(?:n['’]?t|\bnot|\bno) (?:\w+ ){0,3}(?:care|matter|mind|preferences?|picky|particular|important)\b", re.IGNORECASE
)
_ASSENT = re.compile(r"(?:yes|sure|great|perfect|(?:that )?(?:sounds|works|would be|will be))\b", re.IGNORECASE)
_NAMED_BEFORE = re.compile(r"(\w+) (?:is|be|(?:to|should|will) be) (?:the |an? )?$", re.IGNORECASE)
_CALLED = re.compile(r"(\w+) (?:called|named) (?:the )?$", re.IGNORECASE)
_NAMED_AFTER = re.compile(r" (?:as|for|to be) the (?:\w+ )?(\w+)(?:[.,?!]|$)", re.IGNORECASE)
_GIVEN_A_VALUE = re.compile(r"(?: \w+)? (?:to|should) be\b(?! included| free| available)", re.IGNORECASE)
_EMPTY_WORDS = {"has", "have", "add", "are", "with", "for", "the", "allowed", "available", "serves", "offers", "needs"}


class Detection(NamedTuple):
    """A value that the classifier finds, and its place if the user quotes it.

    An empty value takes the slot's back. It is None from a classifier that finds places alone.
    """

    slot: str
    value: str | None
    start: int = 0
    end: int = 0
    confidence: float = 1.0

    def means(self, value: str) -> bool:
        found = self.value or ""
        return normalize(found) == normalize(value) or (is_yes(found) and is_yes(value))

    def changes(self, held: State) -> bool:
        if self.value == "":
            return self.slot in held
        return not any(self.means(item) for value in held.get(self.slot, ()) for item in (value, *split_items(value)))


def match_values(goal: Goal, text: str, schema: Schema) -> Mentions | None:
    """Where `text` says each value, or None if it leaves one out, denies one, or names a value outside the goal."""
    mentions: Mentions = {}
    for slot, value in sorted(goal.values.items(), key=lambda item: -len(item[1])):
        if is_yes_no(schema[slot]):
            places, twins = find_feature(slot, schema[slot], text), []
        else:
            places, twins = find(value, text), [s for s in mentions if normalize(goal.values[s]) == normalize(value)]
        taken = [place for other in mentions if other not in twins for place in mentions[other]]
        mentions[slot] = [place for place in places if not any(overlap(place, other) for other in taken)]
        if len(mentions[slot]) <= len(twins) and slot not in goal.accepted:
            return None
    said = {place for places in mentions.values() for place in places}
    rest = "".join("X" if any(a <= at < b for a, b in said) else letter for at, letter in enumerate(text))
    if any(_is_denied(rest, place) for place in said) or _names_more(goal, rest, schema):
        return None
    return mentions if all(names_any(words, text) for words in goal.topics) else None


def trimmed(goal: Goal, text: str, schema: Schema) -> str:
    """`text` less each later sentence that adds nothing of the goal, since beam search likes to run on."""
    wanted = Counter(normalize(value) for slot, value in goal.values.items() if not is_yes_no(schema[slot]))
    features = [slot for slot in goal.values if is_yes_no(schema[slot])]

    def worth(words: str) -> int:
        said = sum(min(len(find(value, words)), count) for value, count in wanted.items())
        said += sum(bool(find_feature(slot, schema[slot], words)) for slot in features)
        return said + sum(names_any(topic, words) for topic in goal.topics)

    kept = ""
    for start, end in sentences_in(text, [place for value in goal.values.values() for place in find(value, text)]):
        if not kept or worth(f"{kept} {text[start:end]}") > worth(kept):
            kept = f"{kept} {text[start:end]}".lstrip()
    return kept if worth(kept) == worth(text) else text


def stutters(goal: Goal, text: str, mentions: Mentions) -> bool:
    """Whether `text` repeats a sentence or a value, as beam search likes to."""
    sentences = re.findall(r"\w[^.?!]*", text.lower())
    values = [normalize(value) for value in goal.values.values()]
    said = ((normalize(goal.values[slot]), own) for slot, own in mentions.items())
    repeats = (len(own) > values.count(value) for value, own in said if not is_implicit(value))
    return len(set(sentences)) < len(sentences) or any(repeats)


def misnames(text: str, mentions: Mentions, schema: Schema) -> bool:
    """Whether `text` gives a value under another slot's name, as in "the date is 10:15", or gives a feature one."""
    names = {slot: words_of(name_of(slot)).split()[-1:] for slot in schema.restricted(set(map(domain_of, mentions)))}
    for slot, start, end in ((slot, *place) for slot, places in mentions.items() for place in places):
        if is_yes_no(schema[slot]):
            if _GIVEN_A_VALUE.match(text, end):
                return True
        elif called := _CALLED.search(text[:start]):
            own = set(words_of(name_of(slot)).split())
            if called[1].lower() not in own and own - {"name", "title", topic_of(domain_of(slot))}:
                return True
        elif named := _NAMED_BEFORE.search(text[:start]) or _NAMED_AFTER.match(text, end):
            word = [named[1].lower()]
            if word != names[slot] and word in names.values():
                return True
    return False


def feature_words(name: str, slot: Slot) -> list[tuple[str, ...]]:
    """What a yes/no slot is about: each word of its name, with the description's "or" for that word."""
    words = [word for word in words_of(name_of(name)).split() if len(word) > 2 and word not in _EMPTY_WORDS]
    pairs = re.findall(r"(\w+) or (?!not\b)(\w+)", (slot.description or "").lower())
    groups = ([word, *(other for pair in pairs if word in pair for other in pair)] for word in words)
    return [tuple(dict.fromkeys(stem for word in group for stem in (word, word.removesuffix("s")))) for group in groups]


def find_feature(name: str, slot: Slot, text: str) -> list[Range]:
    """Where `text` says the feature's words, if it says them all."""
    found = [{place for word in group for place in find(word, text)} for group in feature_words(name, slot)]
    return sorted(set().union(*found)) if all(found) else []


def _is_denied(text: str, place: Range) -> bool:
    before, after = _CLAUSE_END.split(text[: place[0]])[-1], _CLAUSE_END.split(text[place[1] :])[0]
    return bool(_DENIED_BEFORE.search(before) or _DENIED_AFTER.search(after))


def _names_more(goal: Goal, rest: str, schema: Schema) -> bool:
    """Whether what is left beside the goal's values holds a figure, a day, a known value or a dontcare."""
    if _FIGURE.search(rest) or _INDIFFERENT.search(rest) or any(time.certain for time in times_in(rest)):
        return True
    domains = set(map(domain_of, goal.values))
    slots = {name: slot for name, slot in schema.items() if domain_of(name) in domains}
    if any(find_feature(name, slot, rest) for name, slot in slots.items() if is_yes_no(slot)):
        return True
    closed = (value for slot in slots.values() if slot.type == "categorical" for value in slot.values)
    topics = set(map(words_of, domains))
    return any(find(value, rest) for value in {*goal.others, *closed} if normalize(value) not in topics)


def is_confirmed(goal: Goal, text: str, mentions: Mentions, detections: Iterable[Detection], whole: bool) -> bool:
    """Whether the classifier finds nothing beyond the goal and, if `whole`, all of it with confidence.

    Unless `whole`, it may give a value to other slots beside the right one: a new schema's slots can look alike.
    An offer that is neither repeated nor found needs a word of assent.
    """

    def owners(found: Detection) -> set[str]:
        quoted = {s for s, own in mentions.items() if any(overlap(place, (found.start, found.end)) for place in own)}
        return quoted | {s for s, value in goal.values.items() if not is_implicit(value) and found.means(value)}

    def is_right(found: Detection) -> bool:
        if found.slot not in goal.values:
            return False
        unplaced = found.value is None and not owners(found)
        return unplaced or found.means(goal.values[found.slot]) or found.slot in owners(found)

    changes = [found for found in detections if is_right(found) or found.changes(goal.held)]
    right = {found.slot for found in changes if is_right(found)}
    if not all(is_right(found) or (not whole and owners(found) & right) for found in changes):
        return False
    if whole:
        return {found.slot for found in changes if is_right(found) and found.confidence >= _CONFIDENT} == set(
            goal.values
        )
    return bool(_ASSENT.match(text)) or all(mentions[slot] or slot in right for slot in goal.values)
