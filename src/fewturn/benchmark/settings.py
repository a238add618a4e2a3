"""The settings of a tracker's run: what it learns from, and what it is tested on."""

from os.path import isdir
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from fewturn.benchmark.grid import Run, Settings, path_digest


class Tested(Settings):
    """Labelled dialogues. With no `data`, they come from the run's own data and configuration."""

    data: str | None = None
    config: str | None = None
    split: str | None = None
    dialogues: int | None = Field(default=None, ge=1)
    """A fixed subset: this many, as `sample_shots` ranks them with seed 0."""
    skip: int = Field(default=0, ge=0)
    """How many to pass over first, where the shots come from the same split."""


class SourceDomains(Settings):
    """An adapter to start from. It learns `domains` from the run's own data, with the labels of those alone."""

    domains: list[str] = Field(min_length=1)
    shots: int | None = Field(default=None, ge=1)
    train: dict[str, Any] = Field(default_factory=dict)


class TrackerSettings(Run):
    data: str
    config: str | None = None
    split: str | None = None
    domain: str | None = None
    shots: int | None = Field(default=None, ge=0)
    """By default every dialogue. With 0, the declared schema alone."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Of the sample and of the training."""
    declared: bool = True
    """False hides the schema that the data carries."""
    train: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments of `fewturn.train`."""
    source: SourceDomains | None = None
    adapters: dict[str, "TrackerSettings"] = Field(default_factory=dict)
    """Other runs by name. This one then trains nothing, and scores their adapters loaded together."""
    test: Tested = Tested()
    labels: dict[str, Tested] = Field(default_factory=dict)
    """Other labels of the tested dialogues, by name. The same predictions are scored against each."""
    avoid: list[Tested] = Field(default_factory=list)
    """More data that no training dialogue may overlap, so that the adapter can be scored on it later."""
    profile: Literal["strict", "exact"] = "strict"

    @model_validator(mode="after")
    def _one_source(self) -> "TrackerSettings":
        trains = self.shots is not None or self.train or self.source
        if self.adapters and (trains or any(run.adapters for run in self.adapters.values())):
            raise ValueError("a run with adapters takes no shots, source or train, and names only runs that train")
        if self.source and "init" in self.train:
            raise ValueError("a run starts from a source or from train.init, not from both")
        return self

    def files(self) -> dict[str, str]:
        """Data may also be a folder."""
        sources = [self.data, *(tested.data for tested in (self.test, *self.labels.values()))]
        folders = {source: path_digest(Path(source)) for source in sources if source and isdir(source)}  # noqa: PTH112
        return (
            {name: digest for run in self.adapters.values() for name, digest in run.files().items()}
            | super().files()
            | folders
        )
