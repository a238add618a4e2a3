"""A grid's folder of records, and making the ones that it lacks."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from filelock import FileLock, Timeout

from fewturn.benchmark.grid import Grid, Record
from fewturn.benchmark.provenance import Stopwatch, maker
from fewturn.errors import FewturnError, require_format, unknown
from fewturn.formats.documents import read_json
from fewturn.outputs import replace_file

log = logging.getLogger(__name__)

FORMAT = 1
_KIND = "benchmark"


@dataclass(frozen=True)
class Results:
    grid: Grid
    folder: Path

    def chosen(self, patterns: Sequence[str] = ()) -> list[str]:
        """The names of the runs that match, pattern by pattern; with no pattern, all."""
        names = []
        for pattern in patterns or ["*"]:
            if not (found := [name for name in self.grid.runs if fnmatchcase(name.lower(), pattern.lower())]):
                raise unknown("run", pattern, self.grid.runs)
            names += found
        return list(dict.fromkeys(names))

    def stored(self, name: str) -> Record | None:
        """The record on disk, whatever its settings."""
        if not (path := self._path(name)).exists():
            return None
        record = read_json(path)
        if not isinstance(record, dict) or record.get("kind") != _KIND or not isinstance(record.get("settings"), dict):
            raise FewturnError(f"{path} is no benchmark record. Move it, or give another --results folder.")
        require_format(path, record.get("format"), FORMAT)
        if not {"commit", "fewturn"} <= record.keys() or not isinstance(record.get("files", {}), dict):
            raise FewturnError(f"{path} is damaged. Delete it to make the run again.")
        return record

    def differences(self, name: str, record: Record) -> list[str]:
        """The settings and files that are no longer what `record` was made with."""
        run = self.grid.runs[name]
        then, now = record["settings"], run.settings()
        edited = [file for file, digest in run.files().items() if record.get("files", {}).get(file, digest) != digest]
        return sorted(key for key in then.keys() | now.keys() if then.get(key) != now.get(key)) or edited

    def finished(self) -> dict[str, Record]:
        return {name: record for name in self.grid.runs if (record := self._current(name))}

    def _current(self, name: str) -> Record | None:
        record = self.stored(name)
        return record if record and not self.differences(name, record) else None

    def status(self, name: str) -> str:
        if not (record := self.stored(name)):
            return "not run"
        if changed := self.differences(name, record):
            return f"outdated: {', '.join(changed)} changed"
        return f"{self.grid.runs[name].summary(record)} ({record['commit'] or record['fewturn']})"

    def complete(self, patterns: Sequence[str] = ()) -> Iterator[str]:
        """Make each chosen run that has no current record and that no other process holds, and yield its name."""
        for name in self.chosen(patterns):
            if self._current(name):
                continue
            if obstacle := self.grid.runs[name].obstacle():
                log.warning("%s is left out: %s", name, obstacle)
                continue
            lock = self._lock(name)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                log.info("%s is being run by another process.", name)
                continue
            try:
                if not self._current(name):
                    self._make(name)
                    yield name
            finally:
                lock.release()

    def _make(self, name: str) -> None:
        log.info("Running %s%s", name, f" again ({self.status(name)})" if self.stored(name) else "")
        run = self.grid.runs[name]
        head = {"format": FORMAT, "kind": _KIND, "settings": run.settings(), "files": run.files(), **maker()}
        watch = Stopwatch()
        try:
            measured = run.measure(self.finished())
        except FewturnError as error:
            raise FewturnError(f"Run {name}: {error}") from error
        figures = json.loads(json.dumps(watch.read() | measured), parse_float=_rounded)
        with replace_file(self._path(name)) as draft:
            draft.write_text(json.dumps(head | figures, indent=1) + "\n", encoding="utf-8")

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _lock(self, name: str) -> FileLock:
        locks = self.folder / ".locks"
        locks.mkdir(parents=True, exist_ok=True)
        (locks / ".gitignore").write_text("*\n", encoding="utf-8")
        return FileLock(locks / f"{name}.lock")


def _rounded(number: str) -> float:
    """Scores and times keep two decimals; a small setting, such as a learning rate, keeps its digits."""
    value = float(number)
    return round(value, 2) if abs(value) >= 1 else float(f"{value:.4g}")
