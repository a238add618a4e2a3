"""The rows that the reader takes."""

from datasets import Dataset

from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.contexts import context_digest
from fewturn.dialogues.rows import Row, iter_rows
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


def lineage(row: Row) -> set[str]:
    """The digests by which two questions count as being about the same dialogue."""
    return {context_digest(row["context"]), *(row.get("source_digests") or ())}
