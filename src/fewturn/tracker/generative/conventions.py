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
class LabelConventions:
    offered: frozenset[str]
    """The slots that often take a value which only the system has said, as a date does when an event is accepted."""
    implied: dict[str, tuple[str, ...]]
    """The open slots whose few labels keep recurring and are not always said ("a concert" gives Music), with those."""

    @classmethod
    def of(cls, dialogues: Sequence[Dialogue], schema: Schema) -> "LabelConventions":
        updates: dict[str, list[SlotUpdate]] = defaultdict(list)
        offers: Counter[str] = Counter()
        for dialogue in dialogues:
            for update in align(dialogue, schema):
                if update.slot not in schema or is_implicit(update.values[0]) or update.turn < dialogue.context_turns:
                    continue
                updates[update.slot].append(update)
                offers[update.slot] += {span.speaker for span in update.spans if span.turn <= update.turn} == {"system"}
        return cls(
            offered=frozenset(slot for slot, count in offers.items() if count >= max(2, len(updates[slot]) / 4)),
            implied={
                slot: labels for slot in updates if schema[slot].type == "open" and (labels := _few(updates[slot]))
            },
        )


def _few(updates: Sequence[SlotUpdate]) -> tuple[str, ...]:
    counts = Counter(normalize(update.values[0]) for update in updates)
    recurring = 1 < len(counts) <= min(_MOST_IMPLIED, len(updates) / 3) and min(counts.values()) > 1
    if not recurring or all(update.source for update in updates):
        return ()
    return tuple({normalize(update.values[0]): update.values[0] for update in updates}.values())
