"""A comprehension row as a JSON object, in the Hub's SQuAD layout."""

import re
from collections.abc import Mapping
from typing import Any

from fewturn.dialogues.contexts import context_digest
from fewturn.dialogues.rows import PROVENANCE, Row
from fewturn.errors import FewturnError
from fewturn.formats.fields import fields_of, text_of, texts_of


def is_question(record: Mapping[str, Any]) -> bool:
    keys = {key.strip().lower() for key in record}
    return "question" in keys and keys.isdisjoint(("turns", "messages"))


def parse_question(record: Any, place: str, default_id: str) -> Row:
    """Without a `dialogue_id`, questions on one context count as one dialogue."""
    fields = fields_of(record, place, ("context", "question", "answers"))
    for key in ("context", "question"):
        if key not in fields:
            raise FewturnError(f'{place} has no "{key}". Every comprehension row needs one.')
    row: Row = {
        key: text_of(fields.get(key, ""), f'{place}: "{key}"')
        for key in ("id", "context", "question", "dialogue_id", "domain", "slot", "method", "method_path")
    }
    row |= {key: list(texts_of(fields.get(key), f'{place}: "{key}"')) for key in ("sources", "source_digests")}
    return row | {
        "id": row["id"] or default_id,
        "dialogue_id": row["dialogue_id"] or context_digest(row["context"]),
        "answers": _answers(fields.get("answers", []), row["context"], place),
    }


def _answers(given: Any, context: str, place: str) -> dict[str, list[Any]]:
    if isinstance(given, list):
        each = [fields_of(answer, f"{place}: an answer", ("text", "answer_start")) for answer in given]
        given = {key: [answer.get(key) for answer in each] for key in ("text", "answer_start")}
    fields = fields_of(given, f'{place}: "answers"', ("text", "answer_start"))
    texts, starts = fields.get("text", []), fields.get("answer_start", [])
    if not (isinstance(texts, list) and isinstance(starts, list) and len(texts) == len(starts)):
        raise FewturnError(f'{place}: "answers" needs the lists "text" and "answer_start", of the same length.')
    texts = [text_of(text, f"{place}: an answer") for text in texts]
    starts = [int(float(start)) if re.fullmatch(r"\d{1,12}(\.0)?", str(start)) else start for start in starts]
    for text, start in zip(texts, starts, strict=True):
        if type(start) is not int or not 0 <= start <= len(context) or not context.startswith(text, start):
            remedy = f"Set it to {context.find(text)}" if text in context else "Copy the answer from the context"
            raise FewturnError(f'{place}: the answer {text!r} does not stand at "answer_start" {start}. {remedy}.')
    return {"text": texts, "answer_start": starts}


def question_record(row: Row) -> Row:
    return {key: value for key, value in row.items() if value or key not in PROVENANCE}
