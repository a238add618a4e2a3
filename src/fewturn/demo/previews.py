"""A few rows from an augmenter, each beside its source, with the new values marked."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple

from datasets import Dataset

from fewturn.augmentation.run import augment
from fewturn.demo.workspace import Workspace
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.align import align
from fewturn.dialogues.highlights import Line, highlight
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.loading.load import load_dataset

ROWS = 4

Source = Literal["example", "conversation", "saved"]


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


def rows_of(workspace: Workspace, source: Source, name: str) -> Dataset:
    """What to augment. `name` is the dialogue that the tab shows."""
    if source == "example":
        example = Path(str(files("fewturn") / "example"))
        return load_dataset(example / "train.jsonl", schema=example / "schema.yaml")
    rows = workspace.checked() if source == "saved" else [workspace.get(name).dialogue]
    if not any(row.turns for row in rows):
        missing = f"{workspace.file.path} holds no dialogue" if source == "saved" else "There is no conversation"
        raise FewturnError(f"{missing} yet. Type one first, or use the bundled example.")
    return to_dataset(rows, Metadata(workspace.adapters.schema))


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
    updates = [(update, (update.slot, normalize(update.values[0])) not in known) for update in align(dialogue, schema)]
    marks = ((span, "changed" if new else "kept") for update, new in updates for span in update.spans)
    return Side(
        dialogue, highlight(dialogue.turns, marks), {(update.slot, update.values[0]): new for update, new in updates}
    )
