"""Scoring a reader, or answers from anywhere."""

from collections.abc import Mapping

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about
from fewturn.dialogues.splits import pick_split
from fewturn.errors import FewturnError
from fewturn.reader.metrics import ReaderScores, score_rows
from fewturn.reader.questions import overlapping, question_rows
from fewturn.reader.reader import Reader


def evaluate(
    reader: Reader, data: Dataset | DatasetDict, *, allow_empty: bool | None = None, hints: bool = True
) -> ReaderScores:
    """Answer and score. Of several splits, `test`. Dialogues that the reader was trained on are refused."""
    dataset = pick_split(data, "test")
    rows = question_rows(dataset)
    if seen := overlapping(rows, dataset, reader.lineage):
        raise FewturnError(
            f"{len(seen):,} of {len(rows):,} questions, such as {min(seen)!r}, overlap the reader's training "
            "dialogues, so the score would be too high. Evaluate on other data, or train without those dialogues "
            "(`reader train --exclude DATA`, or `exclude=`)."
        )
    return score_rows(rows, reader.answer_rows(rows, about(dataset).schema, allow_empty, hints))


def score(data: Dataset | DatasetDict, answers: Mapping[str, str]) -> ReaderScores:
    """Score a mapping from question id to answer text. Of several splits, `test`."""
    return score_rows(question_rows(pick_split(data, "test")), answers)
