"""What `Tracker` needs of an adapter, whichever method it belongs to."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, ClassVar, Protocol, Self, runtime_checkable

from pydantic import AfterValidator, BaseModel, FiniteFloat

from fewturn.dialogues.digests import Lineage
from fewturn.dialogues.model import Turn
from fewturn.dialogues.schema import Schema
from fewturn.hub.cards import LABELS_DIGEST
from fewturn.modeling.folder import Weights
from fewturn.tracker.updates import Update


class SourceAdapter(BaseModel):
    """An adapter whose prompts another started from."""

    domains: list[str]
    dialogues: int
    license: str
    credit: str


class Training(BaseModel):
    """How an adapter was made. It holds no text, id or value of the dialogues."""

    dialogues: int = 0
    augment: list[str] = []
    copies: int | None = None
    drills: bool = False
    steps: int = 0
    batch_size: int = 0
    learning_rate: float = 0.0
    seed: int = 0
    seconds: FiniteFloat = 0.0
    license: str = ""
    credit: str = ""
    origins: list[SourceAdapter] = []
    digests: list[str]
    """The masked ones of all the dialogues behind the adapter, its origins' too, for `evaluate` to refuse."""


class CardScore(BaseModel):
    """What an adapter keeps of one evaluation."""

    data: str
    jga: FiniteFloat
    jga_interval: tuple[FiniteFloat, FiniteFloat]
    empty_jga: FiniteFloat
    turns: int
    signature: Annotated[str, AfterValidator(lambda signature: LABELS_DIGEST.sub("", signature))]

    @classmethod
    def entry(cls, data: str, figures: Mapping[str, Any]) -> dict[str, Any]:
        """An item of `Adapter.scores`, from `Scores.to_dict`."""
        return cls.model_validate({**figures, "data": data or "unnamed"}).model_dump(mode="json")


@runtime_checkable
class Base(Protocol):
    """The frozen model that adapters share."""

    @property
    def name(self) -> str: ...

    @property
    def t5(self) -> str:
        """The name of the stock T5 in it."""

    @property
    def fingerprint(self) -> str:
        """Of the weights, so that a copy in a folder counts as the same base and a fine-tuned one does not."""

    @property
    def hardware(self) -> tuple[str, str]:
        """The kind of device and the number format that it runs in."""

    def has_read(self, corpus: str, domain: str) -> bool:
        """Whether it learnt dialogue from that domain of that data set."""


class Engine(Protocol):
    """Finds the updates for the adapters of one base. Any number of threads may call it."""

    def track(self, dialogues: Sequence[Sequence[Turn]], now: datetime | None) -> list[list[list[Update]]]:
        """The updates of each turn of each dialogue."""

    def advance(self, progress: Any, turns: Sequence[Turn], now: datetime | None) -> tuple[list[Update], Any]:
        """The last turn's updates, and the `progress` to give with the next. None is always a valid one."""


@dataclass(kw_only=True)
class Adapter(ABC):
    method: ClassVar[str]

    schema: Schema
    """Holds the values of categorical slots alone."""
    typed: frozenset[str]
    """The slots whose type was declared and so binds the answers."""
    training: Training
    scores: list[dict[str, Any]] = field(default_factory=list)
    """What `evaluate` measured, for the card."""
    seen: dict[str, set[str]] | None = None
    """The training values. They are never saved, so a loaded adapter has none."""
    local_lineage: Lineage = field(default_factory=Lineage)
    """What this machine knows of the training dialogues. It is never saved in the folder."""

    @property
    def lineage(self) -> Lineage:
        return Lineage(frozenset(self.training.digests)).knowing(self.local_lineage)

    @property
    @abstractmethod
    def base(self) -> Base: ...

    @classmethod
    @abstractmethod
    def engine(cls, adapters: Sequence[Self]) -> Engine: ...

    @abstractmethod
    def weights(self) -> Weights:
        """`prompt_embeddings`, and whatever else is stored beside them."""

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """What only this method keeps in the side file."""

    @property
    def numbers(self) -> int:
        """How many trained numbers the adapter stores."""
        return sum(array.size for array in self.weights().values())
