"""The file that declares how a base is trained, and the corpora that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue, require_labels
from fewturn.dialogues.rows import iter_dialogues
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.splits import pick_split, refuse_test_split
from fewturn.errors import FewturnError
from fewturn.formats.documents import read_yaml
from fewturn.loading.load import load_dataset


class MixEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    data: str
    """What `load_dataset` takes."""
    config: str | None = None
    split: str | None = None
    share: PositiveFloat = 1.0
    """Of the tokens, in proportion to the other corpora's."""
    only: list[str] = []
    without: list[str] = []
    """Domains. `Banks` stands for `Banks_1` and `Banks_2` too. A dialogue that touches one of `without` is dropped."""
    dialogues: PositiveInt | None = None
    """The most to take, at random."""
    swapped: float = 0.0
    """How often a dialogue's values are replaced by others."""
    strangers: float = 0.0
    """How often a dialogue is also asked about a domain that it does not involve, and must leave it alone."""
    detours: float = 0.0
    """How often a dialogue is joined to the start of one from another domain."""
    stalls: float = 0.0
    """How often a dialogue gets replies that answer nothing."""


class Mix(BaseModel):
    model_config = ConfigDict(extra="forbid")

    steps: PositiveInt = 2000
    rows: PositiveInt = 4
    length: PositiveInt = 512
    """A step reads `rows` sequences of `length` tokens."""
    rank: PositiveInt = 64
    learning_rate: PositiveFloat = 1e-3
    corpora: list[MixEntry]
    withheld: list[MixEntry] = []
    """Domains to score as training goes, and to calibrate on at the end."""
    scorings: PositiveInt = 4
    """How many times they are scored."""

    @classmethod
    def read(cls, path: str | Path) -> "Mix":
        """Files that it names are looked for beside it."""
        try:
            mix = cls.model_validate(read_yaml(path))
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"])) or "The content"
            raise FewturnError(
                f"{path}: {place} is wrong: {problem['msg']}. A mix has {', '.join(cls.model_fields)}."
            ) from None
        for source in (*mix.corpora, *mix.withheld):
            if (beside := Path(path).parent / source.data).is_file():
                source.data = str(beside)
        return mix


@dataclass(frozen=True)
class Corpus:
    source: MixEntry
    facts: Metadata
    dialogues: list[Dialogue]
    schemas: dict[str, Schema]
    """By domain, with a type for each slot."""


def family(domain: str) -> str:
    return re.sub(r"_\d+$", "", domain).casefold()


def _among(domain: str, names: Sequence[str]) -> bool:
    return any(name.casefold() in (domain.casefold(), family(domain)) for name in names)


def load_corpus(source: MixEntry) -> Corpus:
    refuse_test_split(source.split)
    rows = pick_split(load_dataset(source.data, source.config, split=source.split), "learn")
    dialogues = [d for d in iter_dialogues(rows) if not any(_among(name, source.without) for name in d.domains)]
    if source.only:
        dialogues = [d.restricted([name for name in d.domains if _among(name, source.only)]) for d in dialogues]
    dialogues = [dialogue for dialogue in dialogues if dialogue.domains]
    if not dialogues:
        raise FewturnError(f"{source.data} has no dialogue in the domains that the mix asks for. Check their names.")
    dialogues = Random(0).sample(dialogues, min(len(dialogues), source.dialogues or len(dialogues)))
    require_labels(dialogues, "pretraining")
    declared = about(rows).schema
    by_domain: dict[str, list[Dialogue]] = {}
    for dialogue in dialogues:
        for domain in dialogue.domains:
            by_domain.setdefault(domain, []).append(dialogue)
    stated: dict[str, dict[str, Any]] = {}
    for name, slot in declared.items():
        stated.setdefault(name.partition("-")[0], {})[name] = slot
    schemas = {}
    for domain, own in by_domain.items():
        given = Schema(stated.get(domain))
        full = infer_schema([d.restricted([domain]) for d in own[:300]], given)
        # Inference's own questions are all alike, so only declared ones serve as other descriptions.
        asked = {name: given[name].questions if name in given else () for name in full}
        schemas[domain] = Schema({name: s.model_copy(update={"questions": asked[name]}) for name, s in full.items()})
    return Corpus(source, about(rows), [d for d in dialogues if any(schemas[name] for name in d.domains)], schemas)
