"""How the user's dialogues are labelled, where labelling schemes differ."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fewturn.dialogues.align import SlotUpdate, align
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.normalize import is_implicit, normalize
from fewturn.dialogues.schema import Schema

_MOST_IMPLIED = 8


@dataclass(frozen=True)
class Habits:
    offered: frozenset[str]
    """The slots that often take a value which only the system has said, as a date does when an event is accepted."""
    implied: dict[str, tuple[str, ...]]
    """The open slots whose few labels keep recurring and are not always said ("a concert" gives Music), with those."""

    @classmethod
    def of(cls, dialogues: Sequence[Dialogue], schema: Schema) -> "Habits":
        facts: dict[str, list[SlotUpdate]] = defaultdict(list)
        offers: Counter[str] = Counter()
        for dialogue in dialogues:
            for fact in align(dialogue, schema):
                if fact.slot not in schema or is_implicit(fact.values[0]) or fact.turn < dialogue.context_turns:
                    continue
                facts[fact.slot].append(fact)
                offers[fact.slot] += {span.speaker for span in fact.spans if span.turn <= fact.turn} == {"system"}
        return cls(
            offered=frozenset(slot for slot, count in offers.items() if count >= max(2, len(facts[slot]) / 4)),
            implied={slot: labels for slot in facts if schema[slot].type == "open" and (labels := _few(facts[slot]))},
        )


def _few(facts: Sequence[SlotUpdate]) -> tuple[str, ...]:
    counts = Counter(normalize(fact.values[0]) for fact in facts)
    recurring = 1 < len(counts) <= min(_MOST_IMPLIED, len(facts) / 3) and min(counts.values()) > 1
    if not recurring or all(fact.source for fact in facts):
        return ()
    return tuple({normalize(fact.values[0]): fact.values[0] for fact in facts}.values())
