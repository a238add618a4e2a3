"""What an augmenter is: fitted on a few dialogues, then a batched function for `Dataset.map`."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random
from typing import Any, ClassVar

from datasets import Dataset

from fewturn.augmentation.pool import ValuePool
from fewturn.dialogues.about import about
from fewturn.dialogues.inference import infer_schema, seen_values
from fewturn.dialogues.model import Dialogue, Turn, require_labels
from fewturn.dialogues.rows import DIALOGUE_FEATURES, from_row, iter_dialogues, to_row
from fewturn.dialogues.schema import Schema


class Augmenter(ABC):
    """Subclasses set `name` and write `generate`.

    `dataset.map(augmenter, batched=True, features=augmenter.features)` gives up to `copies` new rows for each row.
    Each is seeded by the seed and its source, so workers and batch sizes do not change the result.
    """

    name: ClassVar[str]
    features = DIALOGUE_FEATURES

    def __init__(self, dataset: Dataset, *, seed: int = 0, schema: Schema | None = None, copies: int = 1) -> None:
        self.seed, self.copies = seed, copies
        self.dialogues = list(iter_dialogues(dataset))
        require_labels(self.dialogues, "augmenting")
        self.schema = infer_schema(self.dialogues, about(dataset).schema | (schema or Schema()))
        self.pool = ValuePool(self.schema, seen_values(self.dialogues))
        self.code = _code_digest(type(self))  # `map` fingerprints attributes, not code: this keeps its cache fresh

    @abstractmethod
    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        """One new dialogue, made with `synthetic`, or None. All chance must come from `rng`."""

    def synthetic(self, turns: list[Turn], domains: tuple[str, ...], sources: Iterable[Dialogue]) -> Dialogue:
        """A dialogue that names the real ones whose text it uses. Its id comes from its text."""
        text = "\n".join(f"{turn.system}\n{turn.user}" for turn in turns)
        ids: dict[str, None] = {}
        digests: dict[str, None] = {}
        for source in sources:
            ids |= dict.fromkeys(source.sources or [source.id])
            digests |= dict.fromkeys(source.source_digests or [source.digest()])
        name = f"{self.name}-{hashlib.sha256(f'{domains}{text}'.encode()).hexdigest()[:16]}"
        return Dialogue(name, domains, turns, self.name, tuple(ids), tuple(digests))

    def draw(self, source: Dialogue, copy: int) -> Dialogue | None:
        return self.generate(source, Random(f"{self.seed}:{source.id}:{copy}"))

    def __call__(self, batch: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        columns = list(batch)
        sources = [from_row(dict(zip(columns, row, strict=True))) for row in zip(*batch.values(), strict=True)]
        rows = [to_row(new) for source in sources for copy in range(self.copies) if (new := self.draw(source, copy))]
        return {column: [row[column] for row in rows] for column in self.features}


def _code_digest(method: type) -> str:
    """A digest of the method's own code and of the core code under it."""
    core = Path(__file__).parents[1]
    files = {*(core / "augmentation").glob("*.py"), *(core / "dialogues").glob("*.py")}
    digest = hashlib.sha256()
    file = getattr(inspect.getmodule(method), "__file__", None)
    if file and Path(file).is_file():
        files |= {Path(file), *Path(file).parent.glob("*.py")}
    for path in sorted(files):
        digest.update(path.read_bytes())
    return digest.hexdigest()
