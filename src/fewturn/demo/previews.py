"""A few rows from an augmenter, each beside its source, with the new values marked."""

from collections.abc import Sequence
from typing import NamedTuple

from datasets import Dataset

from fewturn.augmentation.run import augment
from fewturn.dialogues.about import about
from fewturn.dialogues.align import align
from fewturn.dialogues.highlights import Line, highlight
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.schema import Schema

ROWS = 4


class Side(NamedTuple):
    dialogue: Dialogue
    turns: list[list[Line]]
    """Each mention of a value is labelled `changed` or `kept`."""
    values: dict[tuple[str, str], bool]
    """Each slot and value that the dialogue sets, and whether the other side lacks it."""


class Preview(NamedTuple):
    source: Side | None
    """The first of the real dialogues behind the new one."""
    made: Side


def preview(dataset: Dataset, method: str, seed: int) -> list[Preview]:
    """What `augment` makes. A value counts as changed if the source beside it never has it in that slot."""
    real = {dialogue.id: dialogue for dialogue in iter_dialogues(dataset)}
    rows = augment(dataset, method, ROWS, seed)
    schema, found = about(rows).schema, []
    for made in iter_dialogues(rows):
        sources = [real[name].restricted(made.domains) for name in made.sources if name in real][:1]
        found.append(Preview(_side(sources[0], [made], schema) if sources else None, _side(made, sources, schema)))
    return found


def _side(dialogue: Dialogue, others: Sequence[Dialogue], schema: Schema) -> Side:
    changes = (change for other in others for changed in other.changes() for change in changed.items())
    known = {(slot, normalize(value)) for slot, values in changes for value in values}
    facts = [(fact, (fact.slot, normalize(fact.values[0])) not in known) for fact in align(dialogue, schema)]
    marks = ((span, "changed" if new else "kept") for fact, new in facts for span in fact.spans)
    return Side(dialogue, highlight(dialogue.turns, marks), {(fact.slot, fact.values[0]): new for fact, new in facts})
