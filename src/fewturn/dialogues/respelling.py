"""One spelling for each slot, since letter case does not tell slots or domains apart."""

from collections.abc import Sequence
from dataclasses import replace

from fewturn.dialogues.model import Dialogue, Turn, domain_of, name_of
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError


def respelled(dialogues: Sequence[Dialogue], schema: Schema) -> list[Dialogue]:
    """The dialogues with each slot named as `schema` has it, or else as it first stands in them."""
    domains: dict[str, str] = {}
    slots: dict[str, str] = {}

    def spelled(slot: str) -> str:
        domain = domains.setdefault(domain_of(slot).casefold(), domain_of(slot))
        return slots.setdefault(slot.casefold(), f"{domain}-{name_of(slot)}")

    for slot in schema:
        if spelled(slot) != slot:
            raise FewturnError(f"The schema writes {slot!r} in other letter case too ({spelled(slot)!r}). Keep to one.")

    def relabelled(turn: Turn) -> Turn:
        return replace(turn, state=turn.state and {spelled(slot): values for slot, values in turn.state.items()})

    return [replace(dialogue, turns=list(map(relabelled, dialogue.turns))) for dialogue in dialogues]
