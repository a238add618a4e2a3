"""Telling the user, before training, of labels that no tracker could give back."""

import logging
from collections.abc import Sequence

from fewturn.dialogues.align import align
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.schema import Schema
from fewturn.modeling.backbone import Backbone
from fewturn.tracker.generative.answers import LONGEST_VALUE, SAID_BEFORE, WITHDRAWN, refers_back, withdraws
from fewturn.tracker.generative.queries import QueryUtterance

log = logging.getLogger(__name__)


def warn_of_lost_values(dialogues: Sequence[Dialogue], schema: Schema, backbone: Backbone) -> None:
    """One warning for each slot and reason. A declared closed set has no such values."""
    places: dict[tuple[str, str], str] = {}
    for dialogue in dialogues:
        for update in align(dialogue, schema):
            slot = schema[update.slot]
            if slot.type != "open" or not update.source:
                continue
            written = update.source.text(dialogue)
            shown = [QueryUtterance(update.source.speaker, written, False)]
            if len(backbone.tokens(written)) > LONGEST_VALUE:
                reason = f"is longer than {LONGEST_VALUE} tokens, and will come back cut. Split the slot"
            elif refers_back(written, slot, shown) or withdraws(written, slot, shown):
                reason = (
                    f"will be missed, as {SAID_BEFORE!r} and {WITHDRAWN!r} have a meaning of their own unless they "
                    "are capitalised as a name is. Declare the slot as categorical, with its values"
                )
            else:
                continue
            places.setdefault((update.slot, reason), f"Dialogue {dialogue.id!r}, turn {update.turn + 1}")
    for (name, reason), place in places.items():
        log.warning("%s: the value of %s %s.", place, name, reason)
