"""The rows that the reader takes."""

from collections.abc import Sequence

from datasets import Dataset

from fewturn.dialogues.comprehension import from_comprehension, to_comprehension
from fewturn.dialogues.contexts import context_digest
from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.rows import Row, iter_dialogues, iter_rows
from fewturn.errors import FewturnError


def question_rows(dataset: Dataset, labelled: bool = True) -> list[Row]:
    """Comprehension rows, from any data set in SQuAD's layout or from dialogues with states."""
    rows: dict[str, Row] = {}
    for number, row in enumerate(iter_rows(to_comprehension(dataset))):
        row |= {"id": str(row.get("id", number)), "slot": row.get("slot") or ""}
        if rows.setdefault(row["id"], row) is not row:
            raise FewturnError(f"Two questions have the id {row['id']!r}. Give each its own.")
        if not isinstance(row["context"], str) or not isinstance(row["question"], str):
            raise FewturnError(f'Question {row["id"]!r} needs text in "context" and "question".')
        if labelled and (row.get("answers") or {}).get("text") is None:
            raise FewturnError(f'Question {row["id"]!r} has no "answers". Add them, or use `fewturn reader answer`.')
    if not rows:
        raise FewturnError("This data holds no questions. Give comprehension rows, or dialogues that state a value.")
    return list(rows.values())


def dialogues_of(dataset: Dataset) -> list[Dialogue]:
    """The dialogues that the questions are about, labelled with their answers or their states."""
    return list(iter_dialogues(from_comprehension(dataset)))


def overlapping(rows: Sequence[Row], dataset: Dataset, lineage: Lineage) -> set[str]:
    """The ids of those of the data set's `rows` whose dialogues overlap `lineage`."""
    shared = {dialogue.digest() for dialogue in dialogues_of(dataset) if dialogue in lineage} if lineage.digests else ()
    return {row["id"] for row in rows if context_digest(row["context"]) in shared}
