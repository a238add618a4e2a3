"""Adapters and their predictions in fewturn's cache, keyed by content, so that no work is done twice."""

import hashlib
import inspect
import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset
from filelock import FileLock
from pydantic import ConfigDict, TypeAdapter, ValidationError

from fewturn import plugins
from fewturn.augmentation.run import GROUP
from fewturn.benchmark.grid import path_digest
from fewturn.benchmark.provenance import Stopwatch, maker
from fewturn.dialogues.about import about
from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.rows import iter_rows
from fewturn.errors import FewturnError, unknown
from fewturn.formats.schema_file import read_schema
from fewturn.loading.cache import cache_folder, code_digest
from fewturn.modeling.backbone import Backbone
from fewturn.modeling.checkpoints import keeping_finished_runs
from fewturn.outputs import replace_file
from fewturn.tracker import shipped
from fewturn.tracker.job import methods_of
from fewturn.tracker.loading import DEFAULT_BASE
from fewturn.tracker.tracker import Tracker
from fewturn.tracker.training import train

log = logging.getLogger(__name__)

_DIALOGUES_AT_ONCE = 100
_OF_THE_RUN = ("dataset", "domain", "seed")


@dataclass(frozen=True)
class Trained:
    """One entry of the cache. `settings` are the keyword arguments of `train`, checked."""

    key: str
    settings: Mapping[str, Any]

    @classmethod
    def on(cls, shots: Dataset, seed: int, settings: Mapping[str, Any]) -> "Trained":
        """The adapter for `shots`. It is trained unless the cache has it; a process that is training it is awaited."""
        call = inspect.signature(train).bind(None, seed=seed, **settings)
        call.apply_defaults()
        methods = methods_of(call.arguments["augment"])
        owners = [Tracker, Backbone, *(plugins.load(GROUP, method.lower(), "augmenter") for method in methods)]
        facts = about(shots)
        arguments = {name: _content(value) for name, value in call.arguments.items()} | {"augment": methods}
        if (name := str(settings.get("init")).removeprefix("fewturn/")) in shipped.NAMES:
            arguments["shipped"] = _content(shipped.folder(name))
        if base := shipped.base_folder(str(settings.get("base") or DEFAULT_BASE)):
            arguments["shipped base"] = _content(base)
        # An augmenter may be pointed at other models by a variable of its name.
        arguments["environment"] = [_content(os.environ.get(f"FEWTURN_{method.upper()}")) for method in methods]
        rows = [list(iter_rows(shots)), facts.schema.to_dict(), facts.license, facts.credit]
        entry = cls(_digest([rows, arguments, code_digest(owners)]), settings)
        entry.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.folder / "lock"), keeping_finished_runs():
            if entry.ready:
                log.info("The cache has this adapter, %s.", entry.key)
            else:
                made, watch = maker(), Stopwatch()
                alone = {} if len(shots) else {"schema": facts.schema | read_schema(settings.get("schema"))}
                tracker = train(shots if len(shots) else None, seed=seed, **{**settings, **alone})
                tracker.save_pretrained(entry.folder / "adapter")
                _write(entry.folder / "made.json", made | watch.read())
        return entry

    @property
    def folder(self) -> Path:
        return cache_folder() / "benchmark" / self.key

    @property
    def ready(self) -> bool:
        return (self.folder / "made.json").exists()

    @cached_property
    def tracker(self) -> Tracker:
        """Always read from disk, so that a result is the same whether or not the adapter was in the cache."""
        loading = {name: self.settings[name] for name in ("base", "device", "dtype") if name in self.settings}
        return Tracker.from_pretrained(self.folder / "adapter", **loading)

    def training(self) -> dict[str, Any]:
        """How the adapter was made, defaults included, and what that cost at the time."""
        [adapter] = self.tracker.adapters
        return {
            "key": self.key,
            **json.loads((self.folder / "made.json").read_bytes()),
            **adapter.training.model_dump(mode="json", exclude={"digests", "license", "credit"}),
            "base_fingerprint": self.tracker.base.fingerprint,
            "numbers": adapter.numbers,
            "base": adapter.base.name,
            "prompts": adapter.details().get("layout", {}).get("options"),
        }


def track(entries: Sequence[Trained], dialogues: Sequence[Dialogue]) -> tuple[list[Dialogue], int]:
    """What the adapters predict when loaded together, and how many of the dialogues had to be tracked for it."""
    tracker = Tracker([adapter for entry in entries for adapter in entry.tracker.adapters])
    version = [[entry.key for entry in entries], code_digest([Tracker]), *tracker.base.hardware]
    folder = entries[0].folder / f"states-{_digest(version)}"
    folder.mkdir(exist_ok=True)
    texts = [_digest([(turn.system, turn.user) for turn in dialogue.turns]) for dialogue in dialogues]
    with FileLock(folder / "lock"):
        known: dict[str, list[State]] = {}
        for file in sorted(folder.glob("*.json")):
            for text, states in json.loads(file.read_bytes()).items():
                known[text] = [{slot: tuple(values) for slot, values in state.items()} for state in states]
        new = [replace(d, id=text) for text, d in dict(zip(texts, dialogues, strict=True)).items() if text not in known]
        for start in range(0, len(new), _DIALOGUES_AT_ONCE):
            log.info("Tracked %d of %d dialogues.", len(dialogues) - len(new) + start, len(dialogues))
            tracked = tracker.track_dialogues(new[start : start + _DIALOGUES_AT_ONCE])
            found = {d.id: [turn.state or {} for turn in d.turns] for d in tracked}
            _write(folder / f"{new[start].id}.json", found)
            known |= found
    return [with_states(dialogue, known[text]) for dialogue, text in zip(dialogues, texts, strict=True)], len(new)


def with_states(dialogue: Dialogue, states: Sequence[State]) -> Dialogue:
    turns = zip(dialogue.turns, states, strict=True)
    return replace(dialogue, turns=[Turn(turn.system, turn.user, state) for turn, state in turns])


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` as the types that `train` takes. A grid file gives every one as text."""
    parameters = {name: p for name, p in inspect.signature(train).parameters.items() if name not in _OF_THE_RUN}
    typed = {}
    for name, value in settings.items():
        if name not in parameters:
            raise unknown("train setting", name, parameters)
        kind: TypeAdapter[Any] = TypeAdapter(
            parameters[name].annotation, config=ConfigDict(arbitrary_types_allowed=True)
        )
        try:
            typed[name] = kind.validate_python(value)
        except ValidationError as error:
            raise FewturnError(f"The train setting {name} is wrong: {error.errors()[0]['msg']}.") from None
    return typed


def _content(setting: Any) -> Any:
    """A setting that names a file or folder stands for what that holds."""
    on_disk = isinstance(setting, str | Path) and os.path.exists(setting)  # noqa: PTH110
    return path_digest(Path(setting)) if on_disk else setting


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, default=repr).encode()).hexdigest()[:16]


def _write(path: Path, content: Any) -> None:
    with replace_file(path) as draft:
        draft.write_text(json.dumps(content), encoding="utf-8")
