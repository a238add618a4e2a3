"""SQuAD's JSON: articles, which hold paragraphs, which hold questions."""

import json
from pathlib import Path
from typing import Any

from datasets import Dataset

from fewturn.dialogues.about import Metadata
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.rows import COMPREHENSION_FEATURES, Row, iter_rows, rows_to_dataset
from fewturn.errors import FewturnError
from fewturn.formats.contract import Format, Source
from fewturn.formats.fields import fields_of
from fewturn.formats.native import carried
from fewturn.formats.questions import parse_question


class SQuAD(Format):
    """Versions 1.1 and 2.0. Our further columns are extra keys of a question, which SQuAD's tools pass over."""

    def recognises(self, source: Source) -> bool:
        articles = _get(source.first, "data")
        first = articles[0] if isinstance(articles, list) and articles else None
        return _get(first, "paragraphs") is not None and source.json is source.first

    def read(self, source: Source) -> Dataset:
        rows: list[Row] = []
        for a, article in enumerate(_items(source.json, "data", source.name), 1):
            for p, paragraph in enumerate(_items(article, "paragraphs", f"{source.name}, article {a}"), 1):
                within = f"{source.name}, article {a}, paragraph {p}"
                for q, question in enumerate(_items(paragraph, "qas", within), 1):
                    place = f"{within}, question {q}"
                    with source.record():
                        record = {"context": _get(paragraph, "context")} | fields_of(question, place, ("question",))
                        # Some files write the flag as text, and "false" would count as true.
                        if str(record.get("is_impossible")).lower() == "true":
                            record["answers"] = []
                        rows.append(parse_question(record, place, f"question-{len(rows) + 1}"))
                        source.places.append(place)
        facts = _get(source.json, "fewturn")
        return rows_to_dataset(rows, COMPREHENSION_FEATURES, facts and Metadata.from_dict(facts, source.name))

    def write(self, dataset: Dataset, path: Path) -> None:
        """Dialogues with states are turned into questions first. Each run of one domain's rows is an article."""
        articles: list[dict[str, Any]] = []
        for row in iter_rows(to_comprehension(dataset)):
            title, context = row.get("domain") or "dialogues", row.pop("context")
            if not articles or articles[-1]["title"] != title:
                articles.append({"title": title, "paragraphs": []})
            paragraphs = articles[-1]["paragraphs"]
            if not paragraphs or paragraphs[-1]["context"] != context:
                paragraphs.append({"context": context, "qas": []})
            spans = zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True)
            answers = [{"text": text, "answer_start": start} for text, start in spans]
            question = {key: value for key, value in row.items() if value or key in ("id", "question")}
            paragraphs[-1]["qas"].append(question | {"answers": answers, "is_impossible": not answers})
        if not articles:
            raise FewturnError("No final value is said in its dialogue, so there are no questions to write.")
        facts = carried(dataset)
        content = {"version": "v2.0", "data": articles} | ({} if facts == Metadata() else {"fewturn": facts.to_dict()})
        path.write_text(json.dumps(content, ensure_ascii=False) + "\n", encoding="utf-8", newline="\n")


def _get(content: Any, key: str) -> Any:
    fields = content.items() if isinstance(content, dict) else ()
    return next((value for name, value in fields if name.strip().lower() == key), None)


def _items(content: Any, key: str, place: str) -> list[Any]:
    items = _get(content, key)
    if not isinstance(items, list):
        raise FewturnError(f'{place} has no list "{key}". Add it, as in SQuAD\'s files.')
    return items
