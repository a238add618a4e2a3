"""HWU64: single requests to a home robot."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.schema import Schema, Slot

from .corpus import Contents, CorpusScript, one_turn

_SPAN = re.compile(r"\[(\w+) : ([^\]]+)\]")
_RARE = 15


class HWU64(CorpusScript):
    name = "hwu64"
    repository, commit = "xliuhw/NLU-Evaluation-Data", "f6071b496b17d71e6eb43f543af0707f4ff30557"

    title = "HWU64"
    description = "Single requests to a home robot about alarms, calendars, mail, lights, transport and more."
    license = "cc-by-4.0"
    credit = "HWU64: Liu et al. 2019."
    notes = (
        "A scenario is a domain, and an utterance is a dialogue of one turn. The splits are those of the first fold.",
        f"A slot with under {_RARE} spans in its domain is left out, with its utterances, and so is `general`.",
    )

    def schema(self, files: Contents) -> Schema:
        counts = Counter(f"{row['scenario']}-{slot}" for _, row, spans in _rows(files) for slot, _ in spans)
        return Schema({name: Slot(type="open") for name in sorted(counts) if counts[name] >= _RARE})

    def dialogues(self, files: Contents, schema: Schema) -> Iterator[tuple[str, Dialogue]]:
        domains = schema.domains
        for number, (split, row, spans) in enumerate(_rows(files)):
            domain = row["scenario"]
            dialogue = one_turn(f"{domain}-{number}", domain, _SPAN.sub(r"\2", row["answer_annotation"]), spans)
            if dialogue and domain in domains and all(f"{domain}-{slot}" in schema for slot, _ in spans):
                yield split, dialogue


def _rows(files: Contents) -> Iterator[tuple[str, dict[str, str], list[tuple[str, str]]]]:
    for path, content in files.items():
        for row in csv.DictReader(io.StringIO(content.decode()), delimiter=";"):
            yield "train" if "/trainset/" in path else "test", row, _SPAN.findall(row["answer_annotation"])
