"""What an augmenter is: fitted on a few dialogues, then a batched function for `Dataset.map`."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, ClassVar, NamedTuple, TypeVar

from datasets import Dataset

from fewturn.augmentation.sampler import ValueSampler
from fewturn.dialogues.about import about
from fewturn.dialogues.align import Span
from fewturn.dialogues.comprehension import comprehension_rows, from_comprehension
from fewturn.dialogues.digests import is_exact, masked_digest
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue, Turn, require_labels
from fewturn.dialogues.respelling import respelled
from fewturn.dialogues.rows import (
    COMPREHENSION_FEATURES,
    DIALOGUE_FEATURES,
    Row,
    from_row,
    is_comprehension,
    iter_dialogues,
    rows_to_dataset,
    to_row,
)
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError

_T = TypeVar("_T")
Draw = tuple[Dialogue, Random]


class Origin(NamedTuple):
    """The ids and digests of the real dialogues behind some text."""

    ids: tuple[str, ...]
    digests: tuple[str, ...]

    @classmethod
    def of(cls, dialogue: Dialogue) -> "Origin":
        digests = dialogue.source_digests or (masked_digest(dialogue),)
        unnamed = is_exact(dialogue.id) and dialogue.id == dialogue.digest()  # as a SQuAD context is
        return cls(dialogue.sources or (digests if unnamed else (dialogue.id,)), digests)


@dataclass(slots=True)
class Synthetic(Dialogue):
    """A new dialogue, with what its maker may know beyond the row."""

    spans: dict[str, Span] | None = None
    """The mention that set each slot of the final state. Without them, the aligner finds the answers."""
    chain: int = 0
    """Identifies the sequence of turn pairs, for a method that counts its new ones."""


class Augmenter(ABC):
    """Subclasses set `name` and write `generate`. Fitted on comprehension rows, an augmenter makes comprehension rows.

    `dataset.map(augmenter, batched=True, features=augmenter.features)` gives up to `copies` new rows for each row.
    Each is seeded by the seed and its source, so workers and batch sizes do not change the result.
    """

    name: ClassVar[str]
    costly: ClassVar[bool] = False
    """Whether the method runs a model. `augment` then draws few spare rows, in whole rounds and in one process."""
    real_chains: frozenset[int] = frozenset()
    """The `Synthetic.chain` of each dialogue that the augmenter was fitted on."""

    def __init__(self, dataset: Dataset, *, seed: int = 0, schema: Schema | None = None, copies: int = 1) -> None:
        if not isinstance(dataset, Dataset):
            raise FewturnError(
                f"An augmenter is fitted on a Dataset, not on a {type(dataset).__name__}. "
                "Fit it on one split or a few shots; it can then map any stream."
            )
        self.seed, self.copies = seed, copies
        self.comprehension = is_comprehension(dataset)
        self.features = COMPREHENSION_FEATURES if self.comprehension else DIALOGUE_FEATURES
        dataset = from_comprehension(dataset)
        declared = about(dataset).schema | (schema or Schema())
        self.dialogues = respelled(list(iter_dialogues(dataset)), declared)
        require_labels(self.dialogues, "augmenting")
        self.schema = infer_schema(self.dialogues, declared)
        self.pool = ValueSampler(self.schema, self.dialogues)
        self._origins: dict[str, tuple[Dialogue, Origin] | None] = {source.id: None for source in self.dialogues}
        self.declares = Schema()
        """What the method adds to the declared schema of its rows."""
        self.recipe: dict[str, Any] = {}
        """What the method adds to their recipe."""
        self.code = _code_digest(type(self))  # `map` fingerprints attributes, not code: this keeps its cache fresh

    @classmethod
    def domains(cls, found: list[str], **options: Any) -> list[str]:
        """Those of the data's domains that the method augments, given the options for its constructor."""
        return found

    @abstractmethod
    def generate(self, source: Dialogue, rng: Random) -> Dialogue | None:
        """One new dialogue, made with `synthetic`, or None. All chance must come from `rng`."""

    def generate_all(self, draws: Iterable[Draw]) -> Iterator[Dialogue | None]:
        """What `generate` gives for each draw. A method that runs a model makes its batches here."""
        return (self.generate(source, rng) for source, rng in draws)

    def synthetic(self, turns: list[Turn], domains: tuple[str, ...], sources: Iterable[Dialogue | Origin]) -> Synthetic:
        """A dialogue that names the real ones whose text it uses. Its id comes from its text, whatever the case."""
        if not (self.comprehension or turns[-1].user):
            turns = turns[:-1]  # a last word of the system's belongs in a context, but it is no turn
        origins = dict.fromkeys([s if isinstance(s, Origin) else self.origin(s) for s in sources])
        ids, digests = (dict.fromkeys(chain(*part)) for part in zip(((), ()), *origins, strict=True))
        text = "\n".join([f"{turn.system.strip()}\n{turn.user.strip()}" for turn in turns]).lower()
        name = f"{self.name}-{hashlib.sha256(f'{domains}{text}'.encode()).hexdigest()[:16]}"
        return Synthetic(name, domains, turns, self.name, tuple(ids), tuple(digests))

    def origin(self, source: Dialogue) -> Origin:
        """`Origin.of`, worked out once for each fitted dialogue."""
        known = self._origins.get(source.id)
        if known is None or known[0] is not source:
            known = (source, Origin.of(source))
            self._origins |= {source.id: known} if source.id in self._origins else {}
        return known[1]

    def by_domain(self) -> dict[str, list[Dialogue]]:
        """The fitted dialogues of each domain, with that domain's labels alone."""
        domains = dict.fromkeys(domain for dialogue in self.dialogues for domain in dialogue.domains)
        return {domain: [d.restricted([domain]) for d in self.dialogues if d.involves(domain)] for domain in domains}

    def draw(self, copies: Iterable[tuple[Dialogue, int | str]]) -> Iterator[Dialogue | None]:
        """A new dialogue, or None, for each source and number of a copy."""
        draws = ((source, Random(f"{self.seed}:{source.id}:{copy}")) for source, copy in copies)
        return self.generate_all(draws)

    def rows(self, made: Dialogue) -> list[Row]:
        """A new dialogue in the layout of `features`."""
        if not self.comprehension:
            return [to_row(made)]
        return comprehension_rows(made, self.schema, made.spans if isinstance(made, Synthetic) else None)

    def __call__(self, batch: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        columns = list(batch)
        given = [dict(zip(columns, row, strict=True)) for row in zip(*batch.values(), strict=True)]
        slots = [row.get("slot") for row in given for _ in range(self.copies)]
        rows = []
        for slot, made in zip(slots, self.draw(copy for row in given for copy in self._copies(row)), strict=True):
            if own := made and self.rows(made):
                rows.append(next((new for new in own if new.get("slot") == slot), own[0]))
        return {column: [row[column] for row in rows] for column in self.features}

    def _copies(self, row: Row) -> Iterator[tuple[Dialogue, int | str]]:
        if self.comprehension != ("question" in row):
            raise FewturnError("The augmenter was fitted on another kind of rows. Fit it on rows like those it maps.")
        if self.comprehension:  # a dialogue's questions may lie in several batches, so each row stands alone
            [source] = iter_dialogues(from_comprehension(rows_to_dataset([row], self.features)))
        else:
            [source] = respelled([from_row(row)], self.schema)
        return ((source, f"{row['id']}:{copy}" if self.comprehension else copy) for copy in range(self.copies))


def for_domain(fitted: Mapping[str, _T], source: Dialogue, rng: Random) -> _T | None:
    """What was fitted for one of the source's domains. The keys are in `casefold` form."""
    choices = [fitted[key] for domain in source.domains if (key := domain.casefold()) in fitted]
    return rng.choice(choices) if choices else None


def _code_digest(method: type) -> str:
    """A digest of the method's own code and of the core code under it."""
    core = Path(__file__).parents[1]
    files = {path for package in ("augmentation", "dialogues") for path in (core / package).rglob("*.py")}
    digest = hashlib.sha256()
    file = getattr(inspect.getmodule(method), "__file__", None)
    if file and Path(file).is_file():
        files |= {Path(file), *Path(file).parent.glob("*.py")}
    for path in sorted(files):
        digest.update(path.read_bytes())
    return digest.hexdigest()
