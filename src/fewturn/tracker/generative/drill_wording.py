"""Sampling values for a drill, and putting them into words."""

import re
from collections.abc import Mapping, Sequence
from random import Random

from fewturn.augmentation import invent
from fewturn.augmentation.sampler import ValueSampler
from fewturn.augmentation.surface import spell
from fewturn.dialogues.model import Dialogue, State
from fewturn.dialogues.normalize import BOOLEANS, WEEKDAYS, normalize
from fewturn.dialogues.schema import Schema
from fewturn.tracker.generative.drill_phrasing import phrasings
from fewturn.tracker.generative.phrasebook import choices, fill, phrasebook
from fewturn.tracker.generative.topics import Topic, Topics

Changes = dict[str, str]
PLACES = ("origin", "destination")
_DATES = ("March 14th", "the 14th", "14th of this month", "next Thursday", "Thursday this week")


class Wording:
    """The words of one domain, from its schema and the values and wording of its shots."""

    def __init__(
        self, schema: Schema, similar: Mapping[str, Sequence[str]], shots: Sequence[Dialogue], topics: Topics
    ) -> None:
        self.schema, self.similar, self.rng = schema, similar, Random(0)
        worded = phrasings(topics.word, schema, shots)
        kinds = any(p.role == "kind" for p in worded.values())  # then "a museum" is a value, not a synonym
        self.synonyms = [word for word in topics.own if not kinds or word == topics.word or word.startswith("place")]
        self.elsewhere = topics.elsewhere
        names = [name for name, phrasing in worded.items() if phrasing.role == "name"]
        self.pool = ValueSampler(schema, shots, names=[name for name, slot in schema.items() if slot.type == "open"])
        self.slots = {name: p for name, p in worded.items() if p.role == "whether" or self.pool.can_draw(name)}
        self.name = next(iter(names), None)
        self.topic = topics.word
        self.other: Topic | None = None
        """The topic of the moment, when it is not the domain."""
        self.state: State = {}

    @property
    def ours(self) -> bool:
        return self.other is None

    def _turn_to(self, other: Topic | None) -> None:
        self.other, self.topic = other, self.rng.choice(choices(other["things"]) if other else self.synonyms)

    def _foreign(self, topic: Topic) -> str:
        """A phrase that belongs to another topic."""
        return fill(
            self.rng.choice(choices(topic["phrases"])),
            own=self.synonyms[0],
            few=str(self.rng.randint(1, 5)),
            day=self.rng.choice(WEEKDAYS).title(),
            date=invent.date(self.rng.choice(_DATES), self.rng),
            time=invent.clock_time(self.rng),
            place=self._place(),
        )

    def _place(self) -> str:
        return invent.venue("Place", self.rng)

    def _detail(self) -> str:
        """Something that the system adds about an item, and that is no slot's value."""
        timed = any(slot.type == "time" for slot in self.schema.values())
        time = spell(invent.clock_time(self.rng), "5 pm")
        return self._say("details" if timed or self.rng.random() < 0.4 else "hours", place=self._place(), time=time)

    def _say(self, key: str, **words: str) -> str:
        count, code = str(self.rng.randint(2, 30)), invent.code("01234567", self.rng)
        return fill(self.rng.choice(choices(phrasebook()[key])), count=count, code=code, **words)

    def _noun(self, slot: str) -> str:
        return self.rng.choice(self.slots[slot].nouns)

    def _values(self, count: int, skip: Sequence[str | None] = (), roles: Sequence[str] = ()) -> Changes:
        """Values for up to `count` slots, those not yet set first."""
        slots = [name for name, p in self.slots.items() if name not in skip and (not roles or p.role in roles)]
        slots.sort(
            key=lambda name: (
                self.rng.random() - 0.15 * (name == self.name) + 0.7 * (name in self.state) + 2 * self._ours_alone(name)
            )
        )
        return {name: self._value(name) for name in slots[:count]}

    def _ours_alone(self, slot: str) -> bool:
        """Whether the slot makes no sense for the topic of the moment."""
        return not self.ours and self.slots[slot].role in ("kind", "other", "whether", "rating", "duration")

    def _value(self, slot: str) -> str:
        if self.slots[slot].role == "whether":
            values = self.schema[slot].values
            return self.rng.choices(values, [3 if BOOLEANS[normalize(value)] else 1 for value in values])[0]
        if slot in self.similar and self.rng.random() < 0.9:
            return self.rng.choice(self.similar[slot])
        draws = [self.pool.draw(slot, self.rng) or self._usual(slot) for _ in range(3)]
        return next((value for value in draws if value != self.synonyms[0]), draws[0])

    def _usual(self, slot: str) -> str:
        return next(iter(self.pool.known[slot]), None) or str(self.pool.draw(slot, Random(0)))

    def _written(self, slot: str, value: str) -> str:
        styled = self.rng.random() < (0.5 if self.slots[slot].role in ("name", "day", "city", *PLACES) else 0.15)
        text = spell(value, "5 pm" if ":" in value else "two" if value.isdecimal() else "Title") if styled else value
        if text.endswith(" pm") and self.schema[slot].type == "time" and self.rng.random() < 0.4:
            return f"{text[:-3]} in the {'afternoon' if value < '17' else 'evening'}"
        if self.slots[slot].role == "date" and re.match(r"\d+\w\w of ", value) and self.rng.random() < 0.8:
            return f"the {text}"
        if self.slots[slot].role in ("name", *PLACES) and " " in value and not value.lower().startswith("the "):
            return self.rng.choice(("", "", "the ", "The " if styled else "")) + text
        return text

    def _phrase(self, slot: str, value: str) -> str:
        if self.slots[slot].role == "whether":
            return self._say("wanted" if BOOLEANS[normalize(value)] else "unwanted", noun=self._noun(slot))
        if self.slots[slot].role == "people" and value == "1" and self.rng.random() < 0.7:
            return self._say("alone")
        return fill(self.rng.choice(self.slots[slot].phrases), v=self._written(slot, value), noun=self._noun(slot))

    def _thing(self, values: Changes, named: bool = True) -> str:
        """A noun phrase that says `values`, such as "a blue bike on Monday"."""
        phrases = [self._phrase(slot, value) for slot, value in values.items() if not self._ours_alone(slot)]
        front = [phrase[1:] for phrase in phrases if phrase[0] == "<"]
        heads = [phrase[1:] for phrase in phrases if phrase[0] == "="]
        back = [phrase for phrase in phrases if phrase[0] not in "<="]
        if self.other and self.rng.random() < 0.7:
            back.append(self._foreign(self.other))
        if heads and self.ours:
            article, head = re.findall(r"(?s)^(a |some |any |)(.*)", ", ".join(heads))[0]
            return " ".join([article + " ".join([*front, head]), *back])
        head = self.topic if named else "one" if front else self.rng.choice(("one", "something"))
        article = ["a"] * (bool(front) or head == self.topic)
        return " ".join([*article, *front, head, *(f"like {head}" for head in heads), *back])

    def _question(self) -> str:
        return self._say("questions", noun=self._noun(self.rng.choice(list(self.slots))))

    def _ask_text(self, slot: str) -> str:
        return fill(self.rng.choice(self.slots[slot].asks), noun=self._noun(slot), thing=self.topic)
