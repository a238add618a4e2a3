"""How a base was made: its side file."""

from pydantic import BaseModel, PositiveFloat


class CorpusRead(BaseModel):
    name: str
    domains: list[str]
    dialogues: int
    """How many were read, counting repeats."""
    license: str
    credit: str


class Stage(BaseModel):
    """One run of `pretrain`."""

    steps: int
    tokens: int
    learning_rate: float
    seconds: float
    corpora: list[CorpusRead]
    withheld: list[dict[str, str | float]]
    """Scores from the schema alone as the run went on, each with its `data` and `step`."""


class BaseRecord(BaseModel):
    base_model: str
    base_fingerprint: str
    rank: int
    temperature: PositiveFloat = 1.0
    """Divides the logits, so that chances are calibrated on the withheld domains."""
    stages: list[Stage] = []

    def has_read(self, corpus: str, domain: str) -> bool:
        return any(
            data_name(corpus) == data_name(read.name) and domain.casefold() in map(str.casefold, read.domains)
            for stage in self.stages
            for read in stage.corpora
        )


def data_name(name: str) -> str:
    """Without the configuration, version and split that follow it."""
    return name.removeprefix("fewturn/").replace("@", "/").replace(":", "/").partition("/")[0].casefold()
