"""The adapters that the page offers, and which of them are on."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fewturn.dialogues.inference import is_yes_no
from fewturn.dialogues.schema import Schema, Slot
from fewturn.errors import FewturnError, unknown
from fewturn.tracker import loading, shipped
from fewturn.tracker.adapter import Adapter, Base
from fewturn.tracker.onepass.adapter import untrained
from fewturn.tracker.tracker import Tracker

TRAINED = "trained here"


class Adapters:
    def __init__(self, given: Mapping[str, Adapter], declared: Schema | None = None, base: Base | None = None) -> None:
        """With a `base`, each `declared` domain is offered untrained too. Of those with one domain the first is on."""
        self.declared = declared or Schema()
        self.untrained = {
            f"{domain} (schema alone)": untrained(self.declared.restricted([domain]), base)
            for domain in self.declared.domains
            if base
        }
        self.offered = {**given, **self.untrained}
        self._before_training: list[str] = []
        self._switch(list(self.offered))

    def choose(self, names: Sequence[str]) -> None:
        """A newly named adapter takes the place of another of its domain."""
        if not names:
            raise FewturnError("One adapter has to stay on. Switch another on first.")
        if strays := [name for name in names if name not in self.offered]:
            raise unknown("adapter", strays[0], self.offered)
        self._switch(sorted(names, key=self.chosen.__contains__))

    def adopt(self, trained: Adapter) -> None:
        """Switch on the outcome of training, in place of any earlier one."""
        self._before_training = list(self.starts())
        self.offered = self.offered | {TRAINED: trained}
        self._switch([TRAINED, *self.chosen, *self._before_training])

    def starts(self) -> dict[str, Adapter]:
        """What training may start from: those that are on, and behind a trained one those that it replaced."""
        names = [name for name in self.chosen if name != TRAINED]
        names += self._before_training if TRAINED in self.chosen else []
        return {name: self.offered[name] for name in self._compatible(names)}

    def _switch(self, names: Iterable[str]) -> None:
        self.chosen = self._compatible(names)
        self.tracker = Tracker([self.offered[name] for name in self.chosen])
        slots: dict[str, Slot] = {}
        for name in (*self.offered, *self.starts()):
            adapter = self.offered[name]
            own = {slot: spec if slot in adapter.typed else _opened(spec) for slot, spec in adapter.schema.items()}
            slots = slots | own | (slots if name == TRAINED else {})
        self.schema = Schema({name: _timeless(slot) for name, slot in (Schema(slots) | self.declared).items()})
        """Of every adapter, on or off. It says what a label may be."""

    def _compatible(self, names: Iterable[str]) -> list[str]:
        kept: dict[str, set[str]] = {}
        for name in names:
            domains = {domain.casefold() for domain in self.offered[name].schema.domains}
            if all(map(domains.isdisjoint, kept.values())):
                kept[name] = domains
        return [name for name in self.offered if name in kept]


def load_offered(sources: list[str] | None, declared: Schema, revision: str | None, **hardware: Any) -> Adapters:
    """The named adapters, or else the shipped ones, and a base if a declared domain has none."""
    sources = list(dict.fromkeys(sources or ([] if declared else (f"fewturn/{name}" for name in shipped.NAMES))))
    loaded = loading.load_adapters(sources, revision=revision, **hardware) if sources else []
    short = [Path(source).name or source for source in sources]
    given = dict(zip(short if len(set(short)) == len(short) else sources, loaded, strict=True))
    tracked = {domain for adapter in loaded for domain in adapter.schema.domains}
    if tracked.issuperset(declared.domains):
        return Adapters(given, declared)
    return Adapters(given, declared, loading.load_base(hardware.pop("base") or loading.DEFAULT_BASE, **hardware))


def _opened(slot: Slot) -> Slot:
    """Choices that were only inferred rule nothing out."""
    return slot.model_copy(update={"type": "open"}) if slot.type == "categorical" and not is_yes_no(slot) else slot


def _timeless(slot: Slot) -> Slot:
    """A bound such as "today" has moved on since the dialogue."""
    return slot.model_copy(update={"min": None, "max": None}) if slot.type == "date" else slot
