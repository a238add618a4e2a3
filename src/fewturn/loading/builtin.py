"""Running a loading script: finding its files, and serving its rows from the cache."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from datasets import Dataset, DatasetDict

from fewturn.dialogues.about import about, with_about
from fewturn.errors import FewturnError
from fewturn.formats.corpus import in_bulk
from fewturn.formats.documents import blob_sha1
from fewturn.loading.cache import cached, code_digest
from fewturn.loading.download import download
from fewturn.loading.script import Script, Sources, load_script

UNOFFICIAL = "-unofficial"
"""Follows the configuration in the name of rows whose files are not the pinned ones."""


def run_script(script: Script, config: str | None = None, data_dir: str | Path | None = None) -> DatasetDict:
    """The splits of one configuration."""
    return _plan(script, config, data_dir).load()


def data_folder(name: str, data_dir: str | Path | None = None) -> Path | None:
    """The folder that replaces the download of the data set `name`, if there is one."""
    if data_dir is not None:
        return _folder(data_dir, "data_dir")
    if root := os.environ.get("FEWTURN_DATA_DIR"):
        folder = _folder(root, "FEWTURN_DATA_DIR")
        if (folder / name).is_dir():
            return folder / name
        if (folder / "corpora" / f"{name.replace('-', '_')}.zip").is_file():
            return folder / "corpora"
    return None


def _folder(path: str | Path, setting: str) -> Path:
    folder = Path(path).expanduser()
    if not folder.is_dir():
        raise FewturnError(f"{setting} names {folder.absolute()}, which is not a folder. Correct it, or leave it out.")
    return folder


@dataclass(frozen=True)
class _Plan:
    script: Script
    config: str
    files: Mapping[str, Path] | None
    """The user's own, or None to download."""
    checksums: Mapping[str, str]
    base: "_Plan | None"

    def official(self) -> bool:
        pinned = {pin.sha1 for pin in self.script.pinned(self.config)}
        return set(self.checksums.values()) == pinned and (self.base is None or self.base.official())

    def key(self) -> str:
        code = code_digest([type(self.script), *self.script.uses])
        parts = [self.script.version, self.config, self.checksums, code, self.base and self.base.key()]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def load(self) -> DatasetDict:
        return cached(f"{self.script.name}/{self.config}", self.key(), self._generate)

    @in_bulk()
    def _generate(self) -> dict[str, Dataset]:
        script = self.script
        files = download(script.pinned(self.config), script.name) if self.files is None else self.files
        sources = Sources(files, self.base.load() if self.base else DatasetDict())
        name = f"{script.name}/{self.config}{'' if self.official() else UNOFFICIAL}"
        return {
            split: with_about(
                rows, replace(about(rows), name=f"{name}/{split}", license=script.license, credit=script.credit)
            )
            for split, rows in script.generate(self.config, sources).items()
        }


def _plan(script: Script, asked: str | None, data_dir: str | Path | None) -> _Plan:
    config = script.choose(asked)
    pins = script.pinned(config)
    base = None
    if builds_on := script.builds_on(config):
        base = _plan(load_script(builds_on[0]), builds_on[1], None if pins else data_dir)
    if not pins:
        return _Plan(script, config, {}, {}, base)
    folder = data_folder(script.name, data_dir)
    if folder is None:
        return _Plan(script, config, None, {pin.local: pin.sha1 for pin in pins}, base)
    files = script.locate(config, folder)
    checksums = {local: blob_sha1(path) for local, path in files.items()}
    _refuse_other_configs(script, config, {checksums[local]: path for local, path in files.items()})
    return _Plan(script, config, files, checksums, base)


def _refuse_other_configs(script: Script, config: str, files: Mapping[str, Path]) -> None:
    own = {pin.sha1 for pin in script.pinned(config)}
    for other in script.configs:
        for pin in script.pinned(other):
            if pin.sha1 in files and pin.sha1 not in own:
                raise FewturnError(
                    f"{files[pin.sha1]} is {pin.local} of {script.name} {other} under another name, "
                    f"and no file of {config}. Rename it."
                )
