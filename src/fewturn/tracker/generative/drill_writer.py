"""The exchanges of a drill: opening, asking, offering, changing one's mind, and referring to earlier turns."""

from collections.abc import Callable, Mapping, Sequence
from random import Random

from fewturn.augmentation.surface import with_articles
from fewturn.dialogues.model import DONTCARE, Dialogue, Turn
from fewturn.dialogues.normalize import BOOLEANS, normalize
from fewturn.dialogues.schema import Schema
from fewturn.tracker.generative.conventions import LabelConventions
from fewturn.tracker.generative.drill_wording import PLACES, Changes, Wording
from fewturn.tracker.generative.phrasebook import choices, fill, phrasebook
from fewturn.tracker.generative.topics import Topics

Exchange = tuple[str, str, Changes]
_BOOKING = ("time", "day", "date", "people", "duration")


class DrillWriter(Wording):
    """Writes dialogues of one domain, labelled with the conventions of its shots."""

    def __init__(
        self,
        schema: Schema,
        similar: Mapping[str, Sequence[str]],
        shots: Sequence[Dialogue],
        topics: Topics,
        conventions: LabelConventions,
    ) -> None:
        super().__init__(schema, similar, shots, topics)
        self.conventions = conventions
        self.offered = [name for name in self.slots if name in conventions.offered or name == self.name]
        """The slots that accepting an offer sets."""
        self.pending: Changes = {}
        """An offer that the user has asked about and not yet taken."""

    def turns(self, rng: Random) -> list[Turn]:
        self.rng, self.state, self.other = rng, {}, None
        offers = [self._offer] * (2 * bool(self.conventions.offered))
        moves: list[Callable[[], Exchange]] = [self._ask, self._ask, self._ask, self._offer, self._offer, self._change]
        moves += [self._report, self._propose, self._open, self._open, *offers]
        plan = [self._open, *self.rng.choices(moves, k=self.rng.randint(1, 4))]
        turns = self._refer() if self.elsewhere and self.rng.random() < 0.15 else []
        for move in plan[len(turns) :]:
            system, user, changes = move()
            turns.append(self._turn(system if turns or self.rng.random() < 0.4 else "", user, changes))
            if self.pending:
                turns.append(self._turn(*self._decide()))
        return turns

    def _turn(self, system: str, user: str, changes: Changes) -> Turn:
        if self.ours:
            self.state = {k: v for k, v in (self.state | {k: (v,) for k, v in changes.items()}).items() if v[0]}
        system, user = (with_articles(text[:1].upper() + text[1:]) for text in (system, user))
        return Turn(system, user, self.state)

    def _more(self, skip: Sequence[str | None], chance: float) -> tuple[str, Changes]:
        """Perhaps a further sentence from the user, with what it sets."""
        if self.rng.random() >= chance:
            return (f" {self._question()}" if self.rng.random() < 0.3 else ""), {}
        values = self._values(self.rng.randint(1, 2), [*skip, self.name])
        return (f" {self._say('followers', thing=self._thing(values, named=False))}." if values else ""), values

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
        if chance < 0.3 and role not in (*_BOOKING, *PLACES, "name"):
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

    def _booking(self, skip: Sequence[str] = ()) -> tuple[str, Changes]:
        values = self._values(self.rng.randint(1, 3), skip, _BOOKING)
        phrases = [self._phrase(slot, value).lstrip("<=") for slot, value in values.items()]
        return " ".join([self._say("bookings"), *phrases]) + ".", values

    def _described(self, offer: Changes) -> str:
        """What the system says of an item besides the `offer` sets nothing, be it the user's values or others."""
        values = self._values(self.rng.randint(0 if offer else 1, 3), self.offered)
        kept = {slot: self.state.get(slot, (value,))[0] for slot, value in values.items()}
        said = [(slot, value) for slot, value in (kept | offer).items() if value != DONTCARE and slot != self.name]
        thing = self._thing(dict(self.rng.sample(said, len(said))))
        return f"{thing} {self._detail()}" if self.rng.random() < 0.4 else thing

    def _offer(self) -> Exchange:
        offer = {slot: self._value(slot) for slot in self.offered if not self._ours_alone(slot)}
        if self.name:
            system = self._say("offers", v=self._written(self.name, offer[self.name]), thing=self._described(offer))
        else:
            system = self._say("reports", thing=self._described(offer))
        chance = self.rng.random()
        if chance < 0.2:
            return system, self._say(self.rng.choice(("rejects", "rejects", "thanks"))), {}
        if chance < 0.5:
            self.pending = offer
            return system, self._question(), {}
        return system, *self._accept(offer)

    def _accept(self, offer: Changes) -> tuple[str, Changes]:
        more, values = self._booking(list(offer)) if self.rng.random() < 0.55 else ("", {})
        return f"{self._say('accepts')} {more}".strip(), offer | values

    def _decide(self) -> Exchange:
        """The system has answered a question about its offer, which is now out of sight."""
        offer, self.pending = self.pending, {}
        system = self._say("answers", place=self._place())
        return (system, *self._accept(offer)) if self.rng.random() < 0.65 else (system, self._say("rejects"), {})

    def _propose(self) -> Exchange:
        [(slot, value)] = self._values(1).items()
        if self.slots[slot].role == "whether" or not self.ours:
            return self._report()
        system, chance = self._say("proposals", v=self._written(slot, value)), self.rng.random()
        if chance < 0.25 and (wanted := self._value(slot)) != value:
            return system, self._say("corrections", v=self._written(slot, wanted)), {slot: wanted}
        return (system, self._say("accepts"), {slot: value}) if chance < 0.75 else (system, self._say("rejects"), {})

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
            system, (user, values) = self._say("reports", thing=self._described({})), self._booking()
            return system, f"{self._say('accepts')} {user}", values
        user = self._question() if self.rng.random() < 0.7 else self._say("thanks")
        return self._say("reports", thing=self._described({})), user, {}

    def _refer(self) -> list[Turn]:
        """Values said of other things, which the user later takes over without repeating them."""
        places = self._values(2, roles=PLACES)
        shared = places if places and self.rng.random() < 0.6 else self._values(1, roles=phrasebook()["pointers"])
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
                pointers.append(fill(self.rng.choice(choices(phrasebook()["pointers"][self.slots[slot].role])), v=same))
        turns.append(self._turn(self._say("leads"), self._question(), {}))
        if len(pointers) == 2 and self.rng.random() < 0.4:
            pointers = [self.rng.choice(("between the two places", "to get between the two", "between them"))]
        self._turn_to(None)
        user = self._say("openers", thing=" ".join([self._thing({}), *pointers])) + "."
        more, extra = self._more(list(shared), 0.5)
        return [*turns, self._turn(self._say("closings"), user + more, shared | extra)]
