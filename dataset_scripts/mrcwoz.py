"""MRCWOZ: single-domain MultiWOZ dialogues as reading comprehension."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from datasets import Dataset

from fewturn.dialogues.about import UNSTATED, Metadata
from fewturn.dialogues.contexts import read_context, write_context
from fewturn.dialogues.rows import COMPREHENSION_FEATURES, Row, iter_rows, rows_to_dataset
from fewturn.errors import FewturnError
from fewturn.formats.contract import Source
from fewturn.formats.schema_file import read_schema
from fewturn.formats.squad import SQuAD
from fewturn.loading.script import Pinned, Script, Sources

_REPOSITORY = "cuthalionn/Velocidapter"
_COMMIT = "1613d0ca1d95caee1a376b48fd882d6d5b13947f"
_CHECKSUMS = {
    "hotel/dev.json": "0afdc47c778771abe1e9f56e31ecd3f8c13f343f",
    "hotel/test.json": "8034d60c2eebb96334bfb84a982fbce08a7558ba",
    "hotel/train.json": "2731abc5bf07285fe5aab3d58dc0379c0afe2618",
    "hotel/vel_dev.json": "f2ab650de10121c377aab8150b2ae6f9d0c2752c",
    "restaurant/dev.json": "29055053e94be03aab0766c4a8b23bda44be6a2e",
    "restaurant/test.json": "bc872b37d200e86a586a076b01d69c4db5a80ba9",
    "restaurant/train.json": "d2ffc699308ad70613372d7af6c5d5c8c8a3f247",
    "restaurant/vel_dev.json": "c8103ccde8821079d37469570baf9dea71eea1ea",
    "taxi/dev.json": "252fd25964f0d30b802cf68dac608493f76bcd9f",
    "taxi/test.json": "8e58d40ee7dd096d399d422363ab448824beb070",
    "taxi/train.json": "c98f98b79e216493ba6fde93e979f6eafdb61245",
    "taxi/vel_dev.json": "186d28492ce2c623dca306d554346656b74cfee5",
}
_FILES = {"train": "train.json", "validation": "dev.json", "test": "test.json", "seed": "vel_dev.json"}

# The files name no slots, but each slot has two wordings. The first pattern that a question matches names its slot.
_SLOTS = {
    "hotel": {
        "pricerange": "price",
        "stars": r"\bstars?\b",
        "area": "area|part of the town",
        "bookpeople": "people",
        "bookstay": "how long|many days",
        "bookday": r"\bday\b",
        "type": "kind|type",
        "name": "name|what hotel",
    },
    "restaurant": {
        "pricerange": "price",
        "area": "area|part of the town",
        "bookpeople": "people",
        "bookday": r"\bday\b",
        "booktime": "time",
        "food": "food|cuisine",
        "name": "name|which restaurant",
    },
    "taxi": {
        "arriveby": "^when.*(arrive|reach)",
        "leaveat": "^when|time",
        "departure": "depart|starting",
        "destination": "ride to|destionation",
    },
}


class MRCWOZ(Script):
    name = "mrcwoz"
    version = "1.0.0"
    configs = ("all", *_SLOTS)

    title = "MRCWOZ"
    description = (
        "Hotel, restaurant and taxi dialogues from MultiWOZ as reading comprehension, in SQuAD's layout: "
        "one question for each slot that the user fills, answered by a span of the dialogue."
    )
    license = UNSTATED
    credit = "Aksu et al. (2021), from MultiWOZ by Budzianowski et al. (2018)."
    homepage = f"https://github.com/{_REPOSITORY}"
    notes = (
        "Train and test overlap: two hotel test dialogues also stand in the hotel training split.",
        "`seed` is the released `vel_dev`, the few-shot seed dialogues. `validation` is the released `dev`.",
        "Each utterance is a line that starts with `User:` or `System:`, in place of USERTURN and SYSTEMTURN. "
        "Offsets follow. Ids are new, as the released ones repeat, and each question's slot comes from its wording.",
        "Questions and answers are as released, mistakes included: a few answers lie inside a longer word or number.",
    )

    def pinned(self, config: str) -> Sequence[Pinned]:
        return [
            Pinned(_REPOSITORY, _COMMIT, f"MRCWOZ/Domains/{local}", sha1, local)
            for local, sha1 in _CHECKSUMS.items()
            if local.partition("/")[0] in _domains(config)
        ]

    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        domains = _domains(config)
        facts = Metadata(read_schema(Path(__file__).with_suffix(".yaml")).restricted(domains))
        return {
            split: rows_to_dataset(
                (row for domain in domains for row in _rows(sources.files[f"{domain}/{file}"], domain, split)),
                COMPREHENSION_FEATURES,
                facts,
            )
            for split, file in _FILES.items()
        }


def _domains(config: str) -> list[str]:
    return list(_SLOTS) if config == "all" else [config]


def _rows(path: Path, domain: str, split: str) -> Iterator[Row]:
    source = Source(path)
    if not SQuAD().recognises(source):
        raise FewturnError(f"{path} is not in SQuAD's layout, so it is no file of MRCWOZ. Download it again.")
    rows = iter_rows(SQuAD().read(source))
    # Some texts occur twice, so a dialogue is told by its place in the file.
    paragraphs: dict[str, int] = {}
    asked: Counter[str] = Counter()
    for row, place in zip(rows, source.places, strict=True):
        number = paragraphs.setdefault(place.rpartition(",")[0], len(paragraphs) + 1)
        dialogue, slot = f"{domain}-{split}-{number}", _slot(row["question"], domain, place)
        name = f"{dialogue}:{slot}"
        asked[name] += 1
        name += f":{asked[name]}" if asked[name] > 1 else ""
        yield row | _with_our_marks(row, place) | {"id": name, "dialogue_id": dialogue, "domain": domain, "slot": slot}


def _slot(question: str, domain: str, place: str) -> str:
    for name, pattern in _SLOTS[domain].items():
        if re.search(pattern, question, re.IGNORECASE):
            return f"{domain}-{name}"
    raise FewturnError(f"{place}: {question!r} is no {domain} question of MRCWOZ. Download the file again.")


def _with_our_marks(row: Row, place: str) -> Row:
    utterances = read_context(row["context"])
    context, starts = write_context((speaker, row["context"][start:end]) for speaker, start, end in utterances)
    texts = row["answers"]["text"]
    moved = [
        start + at - utterance.start
        for text, at in zip(texts, row["answers"]["answer_start"], strict=True)
        for utterance, start in zip(utterances, starts, strict=True)
        if utterance.start <= at <= utterance.end - len(text)
    ]
    if len(moved) != len(texts):
        raise FewturnError(f"{place}: the answer is not inside one utterance. Download the file again.")
    return {"context": context, "answers": {"text": texts, "answer_start": moved}}
