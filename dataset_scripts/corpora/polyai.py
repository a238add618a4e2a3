"""PolyAI's restaurants-8k and NLU++: single turns from calls to restaurants, banks and hotels."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from random import Random
from typing import Any

from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.schema import Schema

from .corpus import NUMBER_WORDS, Contents, CorpusScript, one_turn, question, slot_entries

_COUNT = re.compile(
    rf"(?:(?:a )?(?:party|group|table) (?:of|for) |for )?(\d+|{'|'.join(NUMBER_WORDS)})(?: of us| [a-z]+)?",
    re.IGNORECASE,
)
_PREPOSITION = re.compile(r"^((at|on|for|around|about|the) )+(?!day\b)", re.IGNORECASE)


class PolyAI(CorpusScript):
    name = "polyai"
    repository, commit = "PolyAI-LDN/task-specific-datasets", "57ec275d8078af65b7731c2a98be812d844a6d6b"

    title = "Restaurants-8k and NLU++"
    description = "Single turns of callers who book a table, or ask a bank or a hotel for help."
    license = "cc-by-4.0"
    credit = "Restaurants-8k: Coope et al. 2020. NLU++: Casanueva et al. 2022."
    notes = (
        "An utterance is a dialogue of one turn. Where upstream names a requested slot, the question is made up.",
        "A count loses its unit, and a value its leading preposition. A turn whose count is no one number is left out.",
        "All of NLU++ is in `train`. The descriptions are model-written.",
    )

    def dialogues(self, files: Contents, schema: Schema) -> Iterator[tuple[str, Dialogue]]:
        for path, content in files.items():
            file = PurePosixPath(path)
            domain = "restaurants" if file.parent.name == "restaurant8k" else file.parent.name
            for number, row in enumerate(json.loads(content)):
                name = f"{domain}-{file.stem}-{number}"
                text, spans, asked = _restaurant_turn(row) if domain == "restaurants" else _nlupp_turn(row)
                spans = [(slot, _value(words, schema, f"{domain}-{slot}")) for slot, words in spans]
                entries = [slot_entries(self.stem)[f"{domain}-{slot}"] for slot in asked]
                dialogue = one_turn(name, domain, text, spans, question(entries, Random(name)) if entries else "")
                if dialogue and text.strip() and all(words for _, words in spans):
                    yield "test" if file.stem == "test" else "train", dialogue


def _restaurant_turn(row: Any) -> tuple[str, list[tuple[str, str]], list[str]]:
    text = row["userInput"].get("text", "")
    spans = [
        (label["slot"], text[label["valueSpan"].get("startIndex", 0) : label["valueSpan"]["endIndex"]])
        for label in row.get("labels", ())
    ]
    return text, spans, row.get("context", {}).get("requestedSlots", [])


def _nlupp_turn(row: Any) -> tuple[str, list[tuple[str, str]], list[str]]:
    return row["text"], [(slot, span["text"]) for slot, span in row.get("slots", {}).items()], []


def _value(words: str, schema: Schema, slot: str) -> str:
    """The words as fewturn labels them, or nothing if they cannot be."""
    if slot not in schema:
        return ""
    words = words.strip(" .,?!")
    if schema[slot].type == "number":
        return count[1] if (count := _COUNT.fullmatch(words)) else ""
    return _PREPOSITION.sub("", words)
