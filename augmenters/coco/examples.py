"""What both models learn from: real turns, and variations that free them from the data's habits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any

import yaml

from fewturn.augmentation import invent, lexicon
from fewturn.augmentation.surface import cased_like, splice
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import Dialogue, domain_of, name_of
from fewturn.dialogues.normalize import is_implicit
from fewturn.dialogues.schema import Schema, Slot

from .filters import Mentions, find_feature, match_values
from .goals import Goal, goal_at
from .sites import Site, turns_of
from .values import NewValues, is_yes

_LONGEST = 220
"""In characters. Longer utterances are few and slow."""
_SWAPPED, _JOINED, _RENAMED, _MADE_UP, _UNDESCRIBED = 0.6, 0.25, 0.3, 0.3, 0.15
_MADE_UP_KINDS = {"open": 5, "feature": 3, "person": 1}
_SENTENCE = re.compile(r"\S.*?(?:[.?!](?= )|$)")
_REPLY = re.compile(r"(?:(?:yes|no|sure|ok|okay|great|well|oh|thanks|hi|hello)\b(?:,? please)?[,!]? )*", re.IGNORECASE)


@dataclass(frozen=True)
class TurnExample:
    """A turn about one domain, whose slots `schema` holds."""

    domain: str
    schema: Schema
    system: str
    user: str
    values: dict[str, str]
    """What the turn sets."""
    mentions: Mentions
    """Each slot that the utterance gives, with its places. An accepted offer and a dontcare have none."""
    exact: bool = False
    """Whether the utterance says its values and no others, and needs no history."""

    @property
    def goal(self) -> Goal:
        return Goal(self.system, self.values)

    @property
    def wording(self) -> str:
        """The utterance without its values."""
        return splice(self.user, {place: " " for places in self.mentions.values() for place in places})[0]


def real_examples(dialogues: Sequence[Dialogue], schema: Schema) -> Iterator[TurnExample]:
    """A turn that sets nothing is about the domain that was set last. One that sets several is left out."""
    parts = {domain: schema.restricted([domain]) for domain in schema.domains}
    for dialogue in dialogues:
        domains: set[str] = set()
        for site in turns_of(dialogue, schema):
            domains = set(map(domain_of, site.updates)) or domains
            if len(domains) == 1 and site.index >= dialogue.context_turns and 0 < len(site.turn.user) <= _LONGEST:
                [domain] = domains
                yield _example(site, domain, parts[domain])


def _example(site: Site, domain: str, schema: Schema) -> TurnExample:
    system, user = site.turn.system, site.turn.user
    values = {slot: update.values[0] for slot, update in site.updates.items()}
    mentions = {slot: places for slot, places in site.mentions.items() if slot in schema}
    for slot in schema:
        named = find_feature(slot, schema[slot], user) if is_yes_no(schema[slot]) else []
        if named and slot in (site.turn.state or {}):
            mentions[slot] = named
        elif slot in values and (is_implicit(values[slot]) or site.is_protected(slot)):
            mentions.setdefault(slot, [])
    sayable = values and all(is_yes(v) if is_yes_no(schema[s]) else not is_implicit(v) for s, v in values.items())
    exact = sayable and mentions.keys() == values.keys() and match_values(goal_at(site, values), user, schema)
    return TurnExample(domain, schema, system, user, values, mentions, bool(exact))


@cache
def _phrases() -> dict[str, Any]:
    book: dict[str, Any] = yaml.safe_load(files(__package__).joinpath("phrases.yaml").read_bytes())
    return book


def _choices(kind: str, part: str) -> list[str]:
    return str(_phrases()["slots"][kind][part]).split(" | ")


def made_up_wording() -> Iterator[str]:
    """The user's words around made-up values."""
    lines = (
        line for kind in _phrases()["slots"] for part in ("statements", "answers") for line in _choices(kind, part)
    )
    return (line.format(noun="", v="") for line in lines)


class Variations:
    """Other values teach copying, joined turns teach rare combinations, and made-up names teach other schemas."""

    def __init__(self, examples: Sequence[TurnExample], source: NewValues, rng: Random) -> None:
        self.source, self.rng = source, rng
        self.sentences: dict[str, list[TurnExample]] = defaultdict(list)
        for example in examples:
            if example.exact and example.system and (sentence := _sentence(example)):
                self.sentences[example.domain].append(sentence)

    def of(self, example: TurnExample) -> TurnExample:
        for share, vary in (
            (_JOINED * example.exact, self._joined),
            (_SWAPPED, self._swapped),
            (_UNDESCRIBED, self._undescribed),
            (_MADE_UP * example.exact, self._with_made_up_slots),
            (_RENAMED, self._renamed),
        ):
            if self.rng.random() < share:
                example = vary(example)
        values = {
            slot: _as_written(example, slot) for slot in self.rng.sample(list(example.values), len(example.values))
        }
        return replace(example, values=values)

    def _joined(self, example: TurnExample) -> TurnExample:
        others = self.sentences[example.domain]
        for other in self.rng.sample(others, min(5, len(others))):
            if other.values.keys().isdisjoint(example.values) and len(other.values) + len(example.values) <= 4:
                return _followed_by(example, other)
        return example

    def _swapped(self, example: TurnExample) -> TurnExample:
        places = [place for places in example.mentions.values() for place in places]
        new = {}
        for slot, own in example.mentions.items():
            written = example.user[slice(*own[0])] if own else ""
            fixed = (
                self.source.pool.is_closed(slot) or example.schema[slot].type == "day" or written in ("", "1", "one")
            )
            if not fixed and written.lower() not in example.system.lower() and all(places.count(p) == 1 for p in own):
                new[slot] = cased_like(written, self.source.draw(slot, self.rng) or written)
        return _with_values(example, new)

    def _undescribed(self, example: TurnExample) -> TurnExample:
        slots = {name: slot.model_copy(update={"description": None}) for name, slot in example.schema.items()}
        return replace(example, schema=Schema(slots))

    def _with_made_up_slots(self, example: TurnExample) -> TurnExample:
        """Three join the schema. The user gives one or two of them, mostly after the turn's own values."""
        rng, made = self.rng, {}
        for kind in rng.choices(list(_MADE_UP_KINDS), list(_MADE_UP_KINDS.values()), k=3):
            noun = rng.choice(_choices(kind, "nouns"))
            description = rng.choice(_choices(kind, "descriptions")).format(noun=noun, topic=words_of(example.domain))
            if kind == "feature":
                name = f"{example.domain}-{rng.choice(('', '', 'has '))}{noun}"
                made[name] = (kind, noun, Slot(type="categorical", values=("yes", "no"), description=description))
            else:
                made[f"{example.domain}-{noun}"] = (kind, noun, Slot(type="open", description=description))
        made = {name: entry for name, entry in made.items() if name not in example.schema}
        example = replace(
            example, schema=Schema({**example.schema, **{name: entry[2] for name, entry in made.items()}})
        )
        for place, (name, (kind, noun, _)) in enumerate(list(made.items())[: rng.choice((1, 1, 2))]):
            alone = place == 0 and rng.random() < 0.3
            asked = alone and rng.random() < 0.6
            text = self._made_up_value(kind, noun)
            frame = rng.choice(_choices(kind, "answers" if asked else "statements"))
            before, after = frame.replace("{noun}", noun).split("{v}")
            system = rng.choice(_choices(kind, "questions")).format(noun=noun) if asked else example.system
            values = {name: "yes" if kind == "feature" else text}
            mentions = {name: [(len(before), len(before) + len(text))]}
            said = replace(example, system=system, user=before + text + after, values=values, mentions=mentions)
            example = said if alone else _followed_by(example, said)
        return example

    def _made_up_value(self, kind: str, noun: str) -> str:
        rng = self.rng
        if kind != "open":
            return noun if kind == "feature" else invent.person(rng.choice(("Robin", "Robin Hart", "Robin Hart")), rng)
        words = (rng.choice(lexicon.QUALITIES), rng.choice(lexicon.THINGS), invent.venue("Place", rng))
        return rng.choice((*words, invent.calendar_date(rng), str(rng.randrange(1, 30) * rng.choice((1, 1, 20)))))

    def _renamed(self, example: TurnExample) -> TurnExample:
        """The same turn in a made-up domain, and with dates for its days."""
        topic = re.compile(rf"\b{re.escape(words_of(example.domain))}(?=s?\b)", re.IGNORECASE)
        new = self.rng.choice(_phrases()["domains"].split(" | "))
        days = [slot for slot, places in example.mentions.items() if places and example.schema[slot].type == "day"]
        example = _with_values(example, {slot: invent.calendar_date(self.rng) for slot in days})
        places = {place: example.user[slice(*place)] for places in example.mentions.values() for place in places}
        named = {m.span(): new for m in topic.finditer(example.user) if not any(a <= m.start() < b for a, b in places)}
        user, moved = splice(example.user, places | named)
        names = {slot: f"{new}-{name_of(slot)}" for slot in example.schema}
        slots = {
            names[name]: slot.model_copy(update={"description": topic.sub(new, slot.description or "")})
            for name, slot in example.schema.items()
        }
        values = {names[slot]: value for slot, value in example.values.items()}
        mentions = {names[slot]: [moved[place] for place in own] for slot, own in example.mentions.items()}
        return TurnExample(new, Schema(slots), topic.sub(new, example.system), user, values, mentions, example.exact)


def _as_written(example: TurnExample, slot: str) -> str:
    """An open value is asked for in the capitals that the utterance gives it, so that it is copied token by token."""
    value = example.values[slot]
    written = (example.user[start:end] for start, end in example.mentions.get(slot, ()))
    return next((t for t in written if t.lower() == value.lower() and example.schema[slot].type == "open"), value)


def _with_values(example: TurnExample, new: dict[str, str]) -> TurnExample:
    pieces = {place: example.user[slice(*place)] for places in example.mentions.values() for place in places}
    user, moved = splice(example.user, pieces | {place: new[slot] for slot in new for place in example.mentions[slot]})
    mentions = {slot: [moved[place] for place in places] for slot, places in example.mentions.items()}
    return replace(example, user=user, mentions=mentions, values={s: new.get(s, v) for s, v in example.values.items()})


def _sentence(example: TurnExample) -> TurnExample | None:
    """The example cut to the one sentence that says all its values, less any "yes" before it."""
    places = [place for places in example.mentions.values() for place in places]
    for sentence in _SENTENCE.finditer(example.user) if all(example.mentions.values()) else ():
        reply = _REPLY.match(sentence[0])
        start, end = sentence.start() + (reply.end() if reply else 0), sentence.end()
        if all(start < a and b <= end for a, b in places):
            mentions = {slot: [(a - start, b - start) for a, b in own] for slot, own in example.mentions.items()}
            return replace(
                example, user=example.user[start].upper()[0] + example.user[start + 1 : end], mentions=mentions
            )
    return None


def _followed_by(first: TurnExample, second: TurnExample) -> TurnExample:
    """`second` takes the place of whatever sentences follow the last value of `first`."""
    last = max((end for places in first.mentions.values() for _, end in places), default=1)
    text = first.user[: next((s.end() for s in _SENTENCE.finditer(first.user) if s.end() >= last), None)]
    text += " " if text[-1] in ".?!" else ". "
    later = {slot: [(a + len(text), b + len(text)) for a, b in own] for slot, own in second.mentions.items()}
    values, mentions = first.values | second.values, first.mentions | later
    return replace(first, schema=second.schema, user=text + second.user, values=values, mentions=mentions)
