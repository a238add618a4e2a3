"""Reading a data set folder that `fewturn build` wrote."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from datasets import Dataset, DatasetDict
from pydantic import BaseModel, Field, ValidationError

from fewturn.dialogues.about import about, with_about
from fewturn.errors import FewturnError, require_format, unknown
from fewturn.formats.documents import file_sha256, read_json
from fewturn.formats.read import read_file
from fewturn.outputs import SIDE_FILE

FORMAT = 1
KIND = "dataset"
SCHEMA_FILE = "schema.yaml"
DATA_FILE = r"data/\w[\w.-]*/\w+-[0-9a-f]{16}\.parquet"
"""`data/<config>/<split>-<digest of its content>.parquet`"""

Reader = Callable[..., Dataset | DatasetDict]
"""`read_file`, or a function that takes the same and gives streams."""


class SplitFile(BaseModel):
    path: Annotated[str, Field(pattern=f"^{DATA_FILE}$")]
    sha256: str
    name: str
    """What the rows are called once loaded."""

    def verified(self, folder: Path) -> Path:
        """The file in `folder`, if it is still the one that was built."""
        path = folder / self.path
        if not path.is_file() or file_sha256(path) != self.sha256:
            problem = "has changed since it was built" if path.is_file() else "is missing"
            raise FewturnError(f"{path} {problem}. Build or download the data set again.")
        return path


class Manifest(BaseModel):
    """The side file of a data set folder."""

    format: int = FORMAT
    name: str
    builtin: bool = False
    version: str
    digest: str
    license: str = ""
    configs: Annotated[dict[str, dict[str, SplitFile]], Field(min_length=1)]
    """The splits of each configuration. The first configuration is the default."""


def side_file(folder: str | Path) -> dict[str, Any]:
    """What a folder says about itself; empty if fewturn did not write it."""
    path = Path(folder) / SIDE_FILE
    content = read_json(path) if path.is_file() else {}
    return content if isinstance(content, dict) else {}


def is_built(folder: str | Path, script: str | None = None) -> bool:
    """Whether `build` wrote `folder`, and if `script` is given, from the built-in data set of that name."""
    side = side_file(folder)
    return side.get("kind") == KIND and (script is None or (bool(side.get("builtin")) and side.get("name") == script))


def read_manifest(folder: str | Path) -> Manifest:
    side, place = side_file(folder), Path(folder) / SIDE_FILE
    if side.get("kind") != KIND:
        what = f"holds a fewturn {side['kind']}, not a data set" if "kind" in side else f"has no {SIDE_FILE}"
        raise FewturnError(f"{folder} {what}. Name a data file, or a folder that `fewturn build` wrote.")
    require_format(place, side.get("format"), FORMAT)
    try:
        return Manifest.model_validate(side)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise FewturnError(f"{place} has a bad field {field!r}. Build or download the data set again.") from None


def read_folder(
    path: str | Path, config: str | None = None, *, split: str | None = None, read: Reader = read_file
) -> DatasetDict:
    """The splits of one configuration, or `split` alone, with their schema, licence and recipe."""
    manifest = read_manifest(path)
    configs = {name.casefold(): splits for name, splits in manifest.configs.items()}
    if config is not None and config.casefold() not in configs:
        raise unknown(f"{manifest.name} configuration", config, manifest.configs)
    files = next(iter(configs.values())) if config is None else configs[config.casefold()]
    if split is not None and split not in files:
        raise unknown("split", split, files)
    return DatasetDict({name: _read(Path(path), file, read) for name, file in files.items() if split in (None, name)})


def _read(folder: Path, file: SplitFile, read: Reader) -> Dataset:
    rows = read(file.verified(folder))
    if isinstance(rows, DatasetDict):
        raise FewturnError(f"{folder / file.path} holds several splits. Build or download the data set again.")
    return with_about(rows, replace(about(rows), name=file.name))
