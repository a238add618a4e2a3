"""Short made-up exchanges for what a handful of dialogues leaves out.

They cover every slot of the schema, dontcare, changes of mind, offers, references to earlier turns, and talk about
other things that must leave the state alone.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from random import Random

from fewturn.augmentation.pool import ValuePool
from fewturn.augmentation.template import spell
from fewturn.dialogues import generators
from fewturn.dialogues.inference import seen_values
from fewturn.dialogues.model import DONTCARE, Dialogue, State, Turn
from fewturn.dialogues.normalize import BOOLEANS, WEEKDAYS, normalize
from fewturn.dialogues.schema import Schema
from fewturn.tracker.phrasing import choices, fill, phrasebook, phrasings
from fewturn.tracker.topics import Topic, Topics

Changes = dict[str, str]
Exchange = tuple[str, str, Changes]
_PLACES = ("origin", "destination")
_BOOKING = ("time", "day", "date", "people", "duration")


class Drills:
    """Makes labelled dialogues of one domain from its schema and the values and wording of its shots."""

    def __init__(
        self,
        schema: Schema,
        kindred: Mapping[str, Sequence[str]],
        shots: Sequence[Dialogue],
        topics: Topics,
        rng: Random,
    ) -> None:
        self.domain, self.schema, self.kindred, self.rng = topics.domain, schema, kindred, rng
        worded = phrasings(topics.word, schema, shots)
        kinds = any(
            phrasing.role == "kind" for phrasing in worded.values()
        )  # then "a museum" is a value, not a synonym
        self.synonyms = [word for word in topics.own if not kinds or word == topics.word or word.startswith("place")]
        self.elsewhere = topics.elsewhere
        names = [name for name, phrasing in worded.items() if phrasing.role == "name"]
        self.pool = ValuePool(schema, seen_values(shots), names=names)
        self.slots = {name: p for name, p in worded.items() if p.role == "whether" or self.pool.can_draw(name)}
        self.name = next(iter(names), None)
        self.topic = topics.word
        self.other: Topic | None = None
        """The topic of the moment, when it is not the domain."""
        self.state: State = {}

    @property
    def ours(self) -> bool:
        return self.other is None

    def dialogue(self, number: int) -> Dialogue:
        self.state = {}
        moves: list[Callable[[], Exchange]] = [self._ask, self._ask, self._ask, self._offer, self._offer, self._change]
        moves += [self._report, self._propose, self._open, self._open]
        plan = [self._open, *self.rng.choices(moves, k=self.rng.randint(1, 4))]
        turns = self._refer() if self.elsewhere and self.rng.random() < 0.15 else []
        for move in plan[len(turns) :]:
            system, user, changes = move()
            turns.append(self._turn(system if turns or self.rng.random() < 0.4 else "", user, changes))
        return Dialogue(f"drill-{number}", (self.domain,), turns)

    def _turn_to(self, other: Topic | None) -> None:
        self.other, self.topic = other, self.rng.choice(choices(other["things"]) if other else self.synonyms)

    def _foreign(self, topic: Topic) -> str:
        """A phrase that belongs to another topic."""
        return fill(
            self.rng.choice(choices(topic["phrases"])),
            own=self.synonyms[0],
            few=str(self.rng.randint(1, 5)),
            day=self.rng.choice(WEEKDAYS).title(),
            date=generators.date(self.rng),
            time=generators.clock_time(self.rng),
            place=generators.name(self.rng, self.rng.randint(1, 2)).title(),
        )

    def _turn(self, system: str, user: str, changes: Changes) -> Turn:
        if self.ours:
            self.state = {k: v for k, v in (self.state | {k: (v,) for k, v in changes.items()}).items() if v[0]}
        system, user = (re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", text[:1].upper() + text[1:]) for text in (system, user))
        return Turn(system, user, self.state)

    def _say(self, key: str, **words: str) -> str:
        count, code = str(self.rng.randint(2, 30)), generators.number_like("01234567", self.rng)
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
        if slot in self.kindred and self.rng.random() < 0.9:
            return self.rng.choice(self.kindred[slot])
        draws = [str(self.pool.draw(slot, self.rng)) for _ in range(3)]
        return next((value for value in draws if value != self.synonyms[0]), draws[0])

    def _written(self, slot: str, value: str) -> str:
        styled = self.rng.random() < (0.5 if self.slots[slot].role in ("name", "day", "city", *_PLACES) else 0.15)
        text = spell(value, "5 pm" if ":" in value else "two" if value.isdecimal() else "Title") if styled else value
        if text.endswith(" pm") and self.schema[slot].type == "time" and self.rng.random() < 0.4:
            return f"{text[:-3]} in the {'afternoon' if value < '17' else 'evening'}"
        if self.slots[slot].role in ("name", *_PLACES) and " " in value and not value.lower().startswith("the "):
            return self.rng.choice(("", "", "the ", "The " if styled else "")) + text
        return text

    def _phrase(self, slot: str, value: str) -> str:
        if self.slots[slot].role == "whether":
            return self._say("wanted" if BOOLEANS[normalize(value)] else "unwanted", noun=self._noun(slot))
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

    def _more(self, skip: Sequence[str | None], chance: float) -> tuple[str, Changes]:
        """Perhaps a further sentence from the user, with what it sets."""
        if self.rng.random() >= chance:
            return (f" {self._question()}" if self.rng.random() < 0.3 else ""), {}
        values = self._values(self.rng.randint(1, 2), [*skip, self.name])
        return (f" {self._say('followers', thing=self._thing(values, named=False))}." if values else ""), values

    def _question(self) -> str:
        return self._say("questions", noun=self._noun(self.rng.choice(list(self.slots))))

    def _ask_text(self, slot: str) -> str:
        return fill(self.rng.choice(self.slots[slot].asks), noun=self._noun(slot), thing=self.topic)

    def _open(self) -> Exchange:
        self._turn_to(self.rng.choice(self.elsewhere) if self.elsewhere and self.rng.random() < 0.45 else None)
        values = self._values(self.rng.choice((0, 1, 1, 2, 2, 3) if self.ours else (0, 0, 1, 1, 2)))
        if self.name in values:
            values = {self.name: values[self.name]}
        user = self._say("openers", thing=self._thing(values)) + "."
        more, extra = self._more(list(values), 0.25)
        return self._say("closings"), user + more, values | extra

    def _ask(self) -> Exchange:
        [(slot, value)] = self._values(1).items()
        system, role, chance = f"{self._say('leads')} {self._ask_text(slot)}", self.slots[slot].role, self.rng.random()
        if role != "whether" and self.schema[slot].type in ("open", "categorical") and self.rng.random() < 0.3:
            options = [value, self._value(slot)]
            self.rng.shuffle(options)
            system = f"{self._say('leads')} {self._say('lists', v=options[0], w=options[1])}"
            chance = max(chance, 0.3 * (slot == self.name))
        if self.other and self.rng.random() < 0.5:
            asked = self.rng.choice(choices(self.other["asks"]))
            return f"{self._say('leads')} {asked}", f"{self._say('bookings')} {self._foreign(self.other)}.", {}
        if chance < 0.3 and role not in (*_BOOKING, *_PLACES, "name"):
            user, value = self._say(self.rng.choice(("indifferent", "indifferent_to")), noun=self._noun(slot)), DONTCARE
        elif chance > 0.88:
            more, extra = self._more([slot], 0.7)
            return system, more.strip() or self._question(), extra
        elif role == "whether" and chance < 0.7:
            user = self._say("yes" if BOOLEANS[normalize(value)] else "no")
        elif chance < 0.6:
            user = self._say("picks" if slot == self.name else "replies", v=self._written(slot, value))
        else:
            user = self._say("followers", thing=self._thing({slot: value}, named=False)) + "."
        more, extra = self._more([slot], 0.4)
        return system, user + more, {slot: value} | extra

    def _booking(self) -> tuple[str, Changes]:
        values = self._values(self.rng.randint(1, 3), roles=_BOOKING)
        phrases = [self._phrase(slot, value).lstrip("<=") for slot, value in values.items()]
        return " ".join([self._say("bookings"), *phrases]) + ".", values

    def _described(self) -> str:
        """What the system says of an item sets nothing, so it has the user's values or those of other slots."""
        values = self._values(self.rng.randint(1, 4), [self.name])
        kept = {slot: self.state.get(slot, (value,))[0] for slot, value in values.items()}
        return self._thing({slot: value for slot, value in kept.items() if value != DONTCARE})

    def _offer(self) -> Exchange:
        name = self._value(self.name) if self.name else ""
        if not self.name:
            system = self._say("reports", thing=self._described())
        else:
            system = self._say("offers", v=self._written(self.name, name), thing=self._described())
        if self.rng.random() < 0.4:
            return system, self.rng.choice((self._say("rejects"), self._say("thanks"), self._question())), {}
        more, values = self._booking() if self.rng.random() < 0.65 else (self.rng.choice(("", self._question())), {})
        return system, f"{self._say('accepts')} {more}".strip(), values | ({self.name: name} if self.name else {})

    def _propose(self) -> Exchange:
        [(slot, value)] = self._values(1).items()
        if self.slots[slot].role == "whether" or not self.ours:
            return self._report()
        system = self._say("proposals", v=self._written(slot, value))
        return (
            (system, self._say("accepts"), {slot: value})
            if self.rng.random() < 0.7
            else (system, self._say("rejects"), {})
        )

    def _change(self) -> Exchange:
        if not self.state or not self.ours:
            return self._ask()
        slot = self.rng.choice(list(self.state))
        if self.rng.random() < 0.15:
            return self._say("closings"), self._say("withdrawals", noun=self._noun(slot)), {slot: ""}
        values = {slot: self._value(slot)}
        system = self._say("failures")
        if self.state[slot] != (DONTCARE,) and self.rng.random() < 0.5:
            system = self._say("lacks", thing=self._thing({slot: self.state[slot][0]}))
        return system, self._say("changes", thing=self._thing(values, named=False)), values

    def _report(self) -> Exchange:
        if self.rng.random() < 0.35:
            system, (user, values) = self._say("reports", thing=self._described()), self._booking()
            return system, f"{self._say('accepts')} {user}", values
        user = self._question() if self.rng.random() < 0.7 else self._say("thanks")
        return self._say("reports", thing=self._described()), user, {}

    def _refer(self) -> list[Turn]:
        """Values said of other things, which the user later takes over without repeating them."""
        places = self._values(2, roles=_PLACES)
        shared = (
            places if places and self.rng.random() < 0.6 else self._values(1, roles=("area", "day", "people", "price"))
        )
        if not shared or len(self.elsewhere) < len(shared):
            return []
        turns, pointers = [], []
        shared = dict(sorted(shared.items(), key=lambda item: self.slots[item[0]].role != "origin"))
        for (slot, value), other in zip(shared.items(), self.rng.sample(self.elsewhere, len(shared)), strict=True):
            self._turn_to(other)
            if slot in places:
                turns.append(self._turn(self._say("closings"), self._say("openers", thing=self._thing({})) + ".", {}))
                offer = self._say("offers", v=self._written(slot, value), thing=self._thing({}))
                turns.append(self._turn(offer, f"{self._say('accepts')} {self._question()}", {}))
                pointers.append(fill(self.rng.choice(self.slots[slot].phrases), v=f"the {self.topic}"))
            else:
                turns.append(self._turn("", self._say("openers", thing=self._thing({slot: value})) + ".", {}))
                same = self._say("same", noun=self._noun(slot), thing=self.topic)
                pointers.append(f"{'in' if self.slots[slot].role in ('area', 'price') else 'for'} {same}")
        turns.append(self._turn(self._say("leads"), self._question(), {}))
        if len(pointers) == 2 and self.rng.random() < 0.4:
            pointers = [self.rng.choice(("between the two places", "to get between the two", "between them"))]
        self._turn_to(None)
        user = self._say("openers", thing=" ".join([self._thing({}), *pointers])) + "."
        more, extra = self._more(list(shared), 0.5)
        return [*turns, self._turn(self._say("closings"), user + more, shared | extra)]
