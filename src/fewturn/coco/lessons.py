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

from fewturn.coco.filters import Mentions, find_feature, match_values
from fewturn.coco.goals import Goal, goal_at
from fewturn.coco.sites import Site, splice, turns_of
from fewturn.coco.values import NewValues, is_yes
from fewturn.dialogues import generators
from fewturn.dialogues.inference import is_yes_no, words_of
from fewturn.dialogues.model import Dialogue, domain_of, name_of
from fewturn.dialogues.normalize import is_implicit
from fewturn.dialogues.schema import Schema, Slot

_LONGEST = 220
"""In characters. Longer utterances are few and slow."""
_SWAPPED, _JOINED, _RENAMED, _MADE_UP, _UNDESCRIBED = 0.6, 0.25, 0.3, 0.3, 0.15
_MADE_UP_KINDS = {"open": 5, "feature": 3, "person": 1}
_SENTENCE = re.compile(r"\S.*?(?:[.?!](?= )|$)")
_REPLY = re.compile(r"(?:(?:yes|no|sure|ok|okay|great|well|oh|thanks|hi|hello)\b(?:,? please)?[,!]? )*", re.IGNORECASE)


@dataclass(frozen=True)
class Lesson:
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


def real_lessons(dialogues: Sequence[Dialogue], schema: Schema) -> Iterator[Lesson]:
    """A turn that sets nothing is about the domain that was set last. One that sets several is left out."""
    parts = {domain: schema.restricted([domain]) for domain in schema.domains}
    for dialogue in dialogues:
        domains: set[str] = set()
        for site in turns_of(dialogue, schema):
            domains = set(map(domain_of, site.facts)) or domains
            if len(domains) == 1 and site.index >= dialogue.context_turns and 0 < len(site.turn.user) <= _LONGEST:
                [domain] = domains
                yield _lesson(site, domain, parts[domain])


def _lesson(site: Site, domain: str, schema: Schema) -> Lesson:
    system, user = site.turn.system, site.turn.user
    values = {slot: fact.values[0] for slot, fact in site.facts.items()}
    mentions = {slot: places for slot, places in site.mentions.items() if slot in schema}
    for slot in schema:
        named = find_feature(slot, schema[slot], user) if is_yes_no(schema[slot]) else []
        if named and slot in (site.turn.state or {}):
            mentions[slot] = named
        elif slot in values and (is_implicit(values[slot]) or site.is_protected(slot)):
            mentions.setdefault(slot, [])
    sayable = values and all(is_yes(v) if is_yes_no(schema[s]) else not is_implicit(v) for s, v in values.items())
    exact = sayable and mentions.keys() == values.keys() and match_values(goal_at(site, values), user, schema)
    return Lesson(domain, schema, system, user, values, mentions, bool(exact))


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

    def __init__(self, lessons: Sequence[Lesson], source: NewValues, rng: Random) -> None:
        self.source, self.rng = source, rng
        self.sentences: dict[str, list[Lesson]] = defaultdict(list)
        for lesson in lessons:
            if lesson.exact and lesson.system and (sentence := _sentence(lesson)):
                self.sentences[lesson.domain].append(sentence)

    def of(self, lesson: Lesson) -> Lesson:
        for share, vary in (
            (_JOINED * lesson.exact, self._joined),
            (_SWAPPED, self._swapped),
            (_UNDESCRIBED, self._undescribed),
            (_MADE_UP * lesson.exact, self._with_made_up_slots),
            (_RENAMED, self._renamed),
        ):
            if self.rng.random() < share:
                lesson = vary(lesson)
        values = {slot: _as_written(lesson, slot) for slot in self.rng.sample(list(lesson.values), len(lesson.values))}
        return replace(lesson, values=values)

    def _joined(self, lesson: Lesson) -> Lesson:
        others = self.sentences[lesson.domain]
        for other in self.rng.sample(others, min(5, len(others))):
            if other.values.keys().isdisjoint(lesson.values) and len(other.values) + len(lesson.values) <= 4:
                return _followed_by(lesson, other)
        return lesson

    def _swapped(self, lesson: Lesson) -> Lesson:
        places = [place for places in lesson.mentions.values() for place in places]
        new = {}
        for slot, own in lesson.mentions.items():
            written = lesson.user[slice(*own[0])] if own else ""
            fixed = self.source.pool.is_closed(slot) or lesson.schema[slot].type == "day" or written in ("", "1", "one")
            if not fixed and written.lower() not in lesson.system.lower() and all(places.count(p) == 1 for p in own):
                new[slot] = generators.cased_like(written, self.source.draw(slot, self.rng) or written)
        return _with_values(lesson, new)

    def _undescribed(self, lesson: Lesson) -> Lesson:
        slots = {name: slot.model_copy(update={"description": None}) for name, slot in lesson.schema.items()}
        return replace(lesson, schema=Schema(slots))

    def _with_made_up_slots(self, lesson: Lesson) -> Lesson:
        """Three join the schema. The user gives one or two of them, mostly after the turn's own values."""
        rng, made = self.rng, {}
        for kind in rng.choices(list(_MADE_UP_KINDS), list(_MADE_UP_KINDS.values()), k=3):
            noun = rng.choice(_choices(kind, "nouns"))
            description = rng.choice(_choices(kind, "descriptions")).format(noun=noun, topic=words_of(lesson.domain))
            if kind == "feature":
                name = f"{lesson.domain}-{rng.choice(('', '', 'has '))}{noun}"
                made[name] = (kind, noun, Slot(type="categorical", values=("yes", "no"), description=description))
            else:
                made[f"{lesson.domain}-{noun}"] = (kind, noun, Slot(type="open", description=description))
        made = {name: entry for name, entry in made.items() if name not in lesson.schema}
        lesson = replace(lesson, schema=Schema({**lesson.schema, **{name: entry[2] for name, entry in made.items()}}))
        for place, (name, (kind, noun, _)) in enumerate(list(made.items())[: rng.choice((1, 1, 2))]):
            alone = place == 0 and rng.random() < 0.3
            asked = alone and rng.random() < 0.6
            text = self._made_up_value(kind, noun)
            frame = rng.choice(_choices(kind, "answers" if asked else "statements"))
            before, after = frame.replace("{noun}", noun).split("{v}")
            system = rng.choice(_choices(kind, "questions")).format(noun=noun) if asked else lesson.system
            values = {name: "yes" if kind == "feature" else text}
            mentions = {name: [(len(before), len(before) + len(text))]}
            said = replace(lesson, system=system, user=before + text + after, values=values, mentions=mentions)
            lesson = said if alone else _followed_by(lesson, said)
        return lesson

    def _made_up_value(self, kind: str, noun: str) -> str:
        rng = self.rng
        if kind != "open":
            return noun if kind == "feature" else generators.name(rng, rng.choice((1, 2, 2))).title()
        words = (rng.choice(generators.QUALITIES), rng.choice(generators.THINGS), generators.name(rng, 2).title())
        return rng.choice((*words, generators.date(rng), str(rng.randrange(1, 30) * rng.choice((1, 1, 20)))))

    def _renamed(self, lesson: Lesson) -> Lesson:
        """The same turn in a made-up domain, and with dates for its days."""
        topic = re.compile(rf"\b{re.escape(words_of(lesson.domain))}(?=s?\b)", re.IGNORECASE)
        new = self.rng.choice(_phrases()["domains"].split(" | "))
        days = [slot for slot, places in lesson.mentions.items() if places and lesson.schema[slot].type == "day"]
        lesson = _with_values(lesson, {slot: generators.date(self.rng) for slot in days})
        places = {place: lesson.user[slice(*place)] for places in lesson.mentions.values() for place in places}
        named = {m.span(): new for m in topic.finditer(lesson.user) if not any(a <= m.start() < b for a, b in places)}
        user, moved = splice(lesson.user, places | named)
        names = {slot: f"{new}-{name_of(slot)}" for slot in lesson.schema}
        slots = {
            names[name]: slot.model_copy(update={"description": topic.sub(new, slot.description or "")})
            for name, slot in lesson.schema.items()
        }
        values = {names[slot]: value for slot, value in lesson.values.items()}
        mentions = {names[slot]: [moved[place] for place in own] for slot, own in lesson.mentions.items()}
        return Lesson(new, Schema(slots), topic.sub(new, lesson.system), user, values, mentions, lesson.exact)


def _as_written(lesson: Lesson, slot: str) -> str:
    """An open value is asked for in the capitals that the utterance gives it, so that it is copied token by token."""
    value = lesson.values[slot]
    written = (lesson.user[start:end] for start, end in lesson.mentions.get(slot, ()))
    return next((t for t in written if t.lower() == value.lower() and lesson.schema[slot].type == "open"), value)


def _with_values(lesson: Lesson, new: dict[str, str]) -> Lesson:
    pieces = {place: lesson.user[slice(*place)] for places in lesson.mentions.values() for place in places}
    user, moved = splice(lesson.user, pieces | {place: new[slot] for slot in new for place in lesson.mentions[slot]})
    mentions = {slot: [moved[place] for place in places] for slot, places in lesson.mentions.items()}
    return replace(lesson, user=user, mentions=mentions, values={s: new.get(s, v) for s, v in lesson.values.items()})


def _sentence(lesson: Lesson) -> Lesson | None:
    """The lesson cut to the one sentence that says all its values, less any "yes" before it."""
    places = [place for places in lesson.mentions.values() for place in places]
    for sentence in _SENTENCE.finditer(lesson.user) if all(lesson.mentions.values()) else ():
        reply = _REPLY.match(sentence[0])
        start, end = sentence.start() + (reply.end() if reply else 0), sentence.end()
        if all(start < a and b <= end for a, b in places):
            mentions = {slot: [(a - start, b - start) for a, b in own] for slot, own in lesson.mentions.items()}
            return replace(lesson, user=lesson.user[start].upper()[0] + lesson.user[start + 1 : end], mentions=mentions)
    return None


def _followed_by(first: Lesson, second: Lesson) -> Lesson:
    """`second` takes the place of whatever sentences follow the last value of `first`."""
    last = max((end for places in first.mentions.values() for _, end in places), default=1)
    text = first.user[: next((s.end() for s in _SENTENCE.finditer(first.user) if s.end() >= last), None)]
    text += " " if text[-1] in ".?!" else ". "
    later = {slot: [(a + len(text), b + len(text)) for a, b in own] for slot, own in second.mentions.items()}
    values, mentions = first.values | second.values, first.mentions | later
    return replace(first, schema=second.schema, user=text + second.user, values=values, mentions=mentions)
