"""Training on the checked dialogues in the background, and scoring on those that are held out."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from fewturn.demo.workspace import Workspace
from fewturn.dialogues.about import Metadata
from fewturn.dialogues.model import Dialogue, domains_in
from fewturn.dialogues.rows import to_dataset
from fewturn.errors import FewturnError
from fewturn.evaluation import evaluate
from fewturn.outputs import SIDE_FILE, Inputs, check_folder
from fewturn.scoring.score import score
from fewturn.terminal import WATCHER, counted
from fewturn.tracker import storage
from fewturn.tracker.adapter import Adapter
from fewturn.tracker.tracker import Tracker
from fewturn.tracker.training import train

log = logging.getLogger(__name__)

_EARLIER = 2
"""How many earlier rounds are scored again beside the new one."""


class Result(NamedTuple):
    name: str
    jga: float
    empty_jga: float
    low: float
    high: float


class Progress(NamedTuple):
    label: str
    done: int = 0
    total: int | None = None


class _Stopped(Exception):
    pass


class Retraining:
    def __init__(self, workspace: Workspace, output: Path, inputs: Inputs = (), dtype: str | None = None) -> None:
        """Goes on with the adapter that an earlier run left in `output`."""
        self.output, self._workspace, self._inputs, self._dtype = output.expanduser(), workspace, list(inputs), dtype
        self.progress: Progress | None = None
        self.error = ""
        self.results: list[Result] = []
        """All on the same dialogues, the newest adapter last."""
        self.scored_on = 0
        self.rounds: list[Adapter] = []
        self._thread: Thread | None = None
        self._stopping = False
        try:
            self._check_output()
            self._load_earlier()
        except FewturnError as error:
            log.warning("%s", error)

    def start(self) -> None:
        """Call it with the workspace's lock held."""
        if self.progress:
            return
        self._check_output()
        adapters, held_out = self._workspace.adapters, self._workspace.held_out()
        rows = self._workspace.checked()
        labelled = domains_in(turn for row in rows if not held_out[row.id] for turn in row.turns)
        starts = {name: start for name, start in adapters.starts().items() if start.schema.restricted(labelled)}
        if not starts:
            raise FewturnError("Accept a dialogue that has a value for an adapter that is on. Then train.")
        if len(starts) > 1 and not starts.keys() <= adapters.untrained.keys():
            raise FewturnError(f"The checked dialogues are about {' and '.join(starts)}. Leave one on to train it.")
        domains = [domain for start in starts.values() for domain in start.schema.restricted(labelled).domains]
        rows = [row.restricted(domains) for row in rows if any(map(row.involves, domains))]
        held = {row.id for row in rows if held_out[row.id] and not any(row in s.lineage for s in starts.values())}
        parts = [row for row in rows if row.id not in held], [row for row in rows if row.id in held]
        self.progress, self.error = Progress("Preparing"), ""
        self._thread = Thread(target=self._run, args=(starts, *parts))
        self._thread.start()

    def wait(self, *, stop: bool = False) -> None:
        self._stopping = stop
        if self._thread:
            self._thread.join()

    def _run(self, starts: Mapping[str, Adapter], learnt: Sequence[Dialogue], held: Sequence[Dialogue]) -> None:
        WATCHER.set(self._watch)
        try:
            tracker = self._train(starts, learnt)
            results = self._scores(tracker, starts, learnt, held) if held else []
            tracker.save_pretrained(self.output, inputs=self._inputs)
            with self._workspace.lock:
                self.results, self.scored_on = results, len(held)
                self.rounds = [*self.rounds[-_EARLIER:], tracker.adapters[0]]
                self._workspace.adapters.adopt(tracker.adapters[0])
            self._workspace.draft_logs()
        except _Stopped:
            pass
        except Exception as error:
            self.error = str(error) or repr(error)
            if not isinstance(error, FewturnError | OSError):
                raise
        finally:
            self.progress = None

    def _watch(self, label: str, done: int, total: int | None) -> None:
        if self._stopping:
            raise _Stopped
        self.progress = Progress("Scoring" if label == "Tracking" else label, done, total)

    def _train(self, starts: Mapping[str, Adapter], learnt: Sequence[Dialogue]) -> Tracker:
        adapters, [(name, start), *_] = self._workspace.adapters, starts.items()
        rows = to_dataset(learnt, Metadata(adapters.declared))
        if name in adapters.untrained:
            return train(rows, base=start.base, dtype=self._dtype, resume=False)
        return train(rows, init=Tracker([start]), resume=False)

    def _scores(
        self, tracker: Tracker, starts: Mapping[str, Adapter], learnt: Sequence[Dialogue], held: Sequence[Dialogue]
    ) -> list[Result]:
        gold = to_dataset(held, Metadata(name=f"{self._workspace.file.path.name}/held-out"))
        rivals = {"Before training": Tracker(list(starts.values()))} | {
            _name(earlier): Tracker([earlier])
            for earlier in self.rounds[-_EARLIER:]
            if earlier.schema.domains == tracker.domains and not any(row in earlier.lineage for row in held)
        }
        found = {name: score(gold, t.track_dataset(gold), domain=tracker.domains) for name, t in rivals.items()}
        found.pop(newest := _name(tracker.adapters[0]), None)
        found[newest] = evaluate(tracker, gold, trained_on=to_dataset(learnt))
        return [Result(name, scores.jga, scores.empty_jga, *scores.jga_interval) for name, scores in found.items()]

    def _check_output(self) -> None:
        check_folder(self.output, storage.KIND, self._inputs)
        if (self.output / SIDE_FILE).exists():
            domains = storage.open_adapter(self.output, str(self.output)).record(storage.SideFile).slots
            if not self._workspace.adapters.schema.restricted(domains):
                raise FewturnError(f"{self.output} holds an adapter for {', '.join(domains)}. To train, give -o DIR.")

    def _load_earlier(self) -> None:
        if not (self.output / SIDE_FILE).exists():
            return
        adapters, folder = self._workspace.adapters, storage.open_adapter(self.output, str(self.output))
        bases = {adapter.base.fingerprint: adapter.base for adapter in adapters.offered.values()}
        if (base := bases.get(str(folder.side.get("base_fingerprint")))) is None:
            raise FewturnError(f"{self.output} was trained on another base. Training will replace it.")
        adapters.adopt(earlier := storage.restore(folder, lambda _: base))
        self.rounds = [earlier]
        self.results = [
            Result(_name(earlier), s["jga"], s["empty_jga"], *s["jga_interval"]) for s in earlier.scores[:1]
        ]


def _name(adapter: Adapter) -> str:
    return f"From {counted(adapter.training.dialogues, 'dialogues')}"
