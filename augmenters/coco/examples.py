"""What the generator learns from: real turns that say just what they set, also joined and with other values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from fewturn.augmentation.surface import cased_like, splice
from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.model import Dialogue, domain_of
from fewturn.dialogues.normalize import is_implicit
from fewturn.dialogues.schema import Schema

from .cues import Cues
from .filters import Mentions, match_values
from .goals import Goal, goal_at
from .sites import Site, sentences_in, sites_of
from .values import NewValues, is_yes

_LONGEST = 220
"""In characters. Longer utterances are few and slow."""
_PLAIN_KINDS = {"terse", "several", "unasked", "accept", "yesno"}
"""A turn of another kind, such as a correction, does more than a goal can ask for."""
_JOINED, _SWAPPED, _UNDESCRIBED = 0.5, 0.6, 0.15
_MOST_VALUES = 4
_REPLY = re.compile(r"(?:(?:yes|no|sure|ok|okay|great|well|oh|thanks|hi|hello)\b(?:,? please)?[,!]? )*", re.IGNORECASE)


@dataclass(frozen=True)
class TurnExample:
    """A turn about one domain, whose slots `schema` holds. It says its values and no others, and needs no history."""

    domain: str
    schema: Schema
    system: str
    user: str
    values: dict[str, str]
    mentions: Mentions
    """The places of each value. An accepted offer may have none."""

    @property
    def goal(self) -> Goal:
        return Goal(self.system, self.values)

    @property
    def places(self) -> list[tuple[int, int]]:
        return [place for places in self.mentions.values() for place in places]

    @property
    def wording(self) -> str:
        """The utterance without its values."""
        return splice(self.user, dict.fromkeys(self.places, " "))[0]


def real_examples(dialogues: Sequence[Dialogue], schema: Schema) -> Iterator[TurnExample]:
    parts = {domain: schema.restricted([domain]) for domain in schema.domains}
    for site in (site for dialogue in dialogues for site in sites_of(dialogue, schema)):
        domain, *others = set(map(domain_of, site.updates))
        if not others and (example := _example(site, domain, parts[domain])):
            yield example


def _example(site: Site, domain: str, schema: Schema) -> TurnExample | None:
    turn, values = site.turn, {slot: update.values[0] for slot, update in site.updates.items()}
    plain = _PLAIN_KINDS.issuperset(turn.kinds) and not turn.declined and site.before.keys() <= set(turn.state or ())
    sayable = all(
        is_yes(value) if is_yes_no(schema[slot]) else not is_implicit(value) for slot, value in values.items()
    )
    if not (plain and sayable and len(turn.user) <= _LONGEST and site.mentions.keys() <= values.keys()):
        return None
    if (mentions := match_values(goal_at(site, values), turn.user, schema)) is None:
        return None
    example = TurnExample(domain, schema, turn.system, turn.user, values, mentions)
    # A bare list of values shows no value's slot.
    return example if len(re.findall(r"\w+", example.wording)) >= 2 * (len(values) - 1) else None


class Variations:
    """Other values teach copying, and joined turns teach rare combinations."""

    def __init__(self, examples: Sequence[TurnExample], source: NewValues, rng: Random) -> None:
        self.source, self.rng = source, rng
        self.sentences: dict[str, list[TurnExample]] = defaultdict(list)
        cues = Cues(source.pool)
        for example in examples:
            if example.system and (sentence := _sentence(example)) and _stands_alone(sentence, cues):
                self.sentences[example.domain].append(sentence)

    def of(self, example: TurnExample) -> TurnExample:
        steps = [(_JOINED, self._joined)] * 2 + [(_SWAPPED, self._swapped), (_UNDESCRIBED, _undescribed)]
        for share, vary in steps:
            if self.rng.random() < share:
                example = vary(example)
        slots = self.rng.sample(list(example.values), len(example.values))
        return replace(example, values={slot: _as_written(example, slot) for slot in slots})

    def _joined(self, example: TurnExample) -> TurnExample:
        others, room = self.sentences[example.domain], _MOST_VALUES - len(example.values)
        for other in self.rng.sample(others, min(5, len(others))):
            if other.values.keys().isdisjoint(example.values) and len(other.values) <= room:
                return _followed_by(example, other)
        return example

    def _swapped(self, example: TurnExample) -> TurnExample:
        places, new = example.places, {}
        for slot, own in example.mentions.items():
            written = example.user[slice(*own[0])] if own else ""
            fixed = self.source.pool.is_closed(slot) or written.lower() in ("1", "one")
            if not fixed and written.lower() not in example.system.lower() and all(places.count(p) == 1 for p in own):
                new[slot] = cased_like(written, self.source.draw(slot, self.rng) or written)
        pieces = {
            place: new.get(slot, example.user[slice(*place)]) for slot, own in example.mentions.items() for place in own
        }
        user, moved = splice(example.user, pieces)
        mentions = {slot: [moved[place] for place in own] for slot, own in example.mentions.items()}
        return replace(example, user=user, mentions=mentions, values=example.values | new)


def _undescribed(example: TurnExample) -> TurnExample:
    slots = {name: slot.model_copy(update={"description": None}) for name, slot in example.schema.items()}
    return replace(example, schema=Schema(slots))


def _as_written(example: TurnExample, slot: str) -> str:
    """An open value is asked for in the capitals that the utterance gives it, so that it is copied token by token."""
    value = example.values[slot]
    written = (example.user[start:end] for start, end in example.mentions[slot])
    return next((t for t in written if t.lower() == value.lower() and example.schema[slot].type == "open"), value)


def _stands_alone(example: TurnExample, cues: Cues) -> bool:
    """Whether each value shows its slot with no question before it."""
    needed = (cues.of(slot, value) for slot, value in example.values.items() if not is_yes_no(example.schema[slot]))
    return all(not cue.words or cue.is_named(example.wording) for cue in needed)


def _sentence(example: TurnExample) -> TurnExample | None:
    """The example cut to the one sentence that says all its values, less any "yes" before it."""
    for start, end in sentences_in(example.user, example.places) if all(example.mentions.values()) else ():
        start = reply.end() if (reply := _REPLY.match(example.user, start, end)) else start
        if all(start < a and b <= end for a, b in example.places):
            mentions = {slot: [(a - start, b - start) for a, b in own] for slot, own in example.mentions.items()}
            text = example.user[start].upper()[0] + example.user[start + 1 : end]
            return replace(example, user=text, mentions=mentions)
    return None


def _followed_by(first: TurnExample, second: TurnExample) -> TurnExample:
    """`second` takes the place of whatever sentences follow the last value of `first`."""
    last = max((end for _, end in first.places), default=1)
    text = first.user[: next((end for _, end in sentences_in(first.user) if end >= last), None)]
    text += " " if text[-1] in ".?!" else ". "
    later = {slot: [(a + len(text), b + len(text)) for a, b in own] for slot, own in second.mentions.items()}
    return replace(first, user=text + second.user, values=first.values | second.values, mentions=first.mentions | later)
