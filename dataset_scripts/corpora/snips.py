"""The Snips benchmark: single requests to a voice assistant."""

import json
import re
from collections.abc import Iterator

from fewturn.dialogues.model import Dialogue
from fewturn.dialogues.schema import Schema

from .corpus import Contents, CorpusScript, one_turn, snake_case


class Snips(CorpusScript):
    name = "snips"
    repository, commit = "sonos/nlu-benchmark", "b86ac7f1577868c42158d0dec77db50956046696"

    title = "Snips"
    description = "Single requests to a voice assistant about music, books, films, restaurants and the weather."
    license = "cc0-1.0"
    credit = "Snips: Coucke et al. 2018."
    notes = (
        "An intent is a domain, and an utterance is a dialogue of one turn.",
        'Slots that tag function words, such as "my" and "this", are left out. The descriptions are model-written.',
    )

    def dialogues(self, files: Contents, schema: Schema) -> Iterator[tuple[str, Dialogue]]:
        for path, content in files.items():
            split = "train" if "/train_" in path else "validation"
            [(intent, rows)] = json.loads(content.decode(errors="ignore")).items()
            domain = snake_case(intent)
            for number, row in enumerate(rows):
                text = re.sub(r"\s+", " ", "".join(part["text"] for part in row["data"])).strip()
                spans = [(snake_case(part.get("entity", "")), " ".join(part["text"].split())) for part in row["data"]]
                spans = [(slot, words) for slot, words in spans if f"{domain}-{slot}" in schema]
                if dialogue := one_turn(f"{domain}-{split}-{number}", domain, text, spans):
                    yield split, dialogue
