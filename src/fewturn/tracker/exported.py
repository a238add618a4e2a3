"""Opening what `fewturn export` wrote, with neither torch nor a network."""

from pathlib import Path
from typing import Literal, get_args
from weakref import WeakValueDictionary

from pydantic import BaseModel, PositiveInt

from fewturn.errors import FewturnError
from fewturn.modeling.folder import ModelFolder, kind_of
from fewturn.tracker import storage
from fewturn.tracker.adapter import Adapter
from fewturn.tracker.onepass.prepared import GRAPH, Prepared
from fewturn.tracker.onepass.record import BaseRecord
from fewturn.tracker.onepass.session import Session, usable_cores

FORMAT = 1
KIND = "export"

Dtype = Literal["int8", "float32"]
DTYPES = get_args(Dtype)

_loaded: WeakValueDictionary[str, "ExportedBase"] = WeakValueDictionary()


class Record(BaseModel):
    format: int
    fewturn: str
    base_model: str
    base_fingerprint: str
    base: BaseRecord
    dtype: Dtype
    layers: PositiveInt
    adapters: PositiveInt
    checksums: dict[str, str] = {}


def is_one(path: Path) -> bool:
    return kind_of(path) == KIND


def adapter_folder(number: int) -> str:
    return f"adapter-{number + 1}"


class ExportedBase(Session):
    """It keeps the name and fingerprint of the base that it was made from, whose adapters it runs."""

    def __init__(self, folder: ModelFolder, record: Record) -> None:
        graph, tables, self.speller = Prepared.read(folder)
        self.cores: int | None = (cores := usable_cores())
        super().__init__(graph, tables, cores)
        self.name, self.fingerprint, self.hardware = record.base_model, record.base_fingerprint, ("cpu", record.dtype)
        self.t5, self.temperature, self.has_read = record.base.base_model, record.base.temperature, record.base.has_read


def _open(path: Path, name: str) -> ModelFolder:
    return ModelFolder.open(path, name, KIND, FORMAT, "export")


def load_base(path: Path, name: str, device: str | None = None, dtype: str | None = None) -> ExportedBase:
    """Exports of one base that are alive at the same time share one copy of it."""
    folder = _open(path, name)
    record = folder.record(Record)
    if device not in (None, "cpu") or dtype not in (None, record.dtype):
        raise FewturnError(f"{name} is an export, which runs on the CPU in {record.dtype}. Leave out device and dtype.")
    key = record.model_dump_json(exclude={"adapters", "checksums"}) + str(record.checksums.get(GRAPH))
    if (base := _loaded.get(key)) is None:
        base = _loaded[key] = ExportedBase(folder, record)
    return base


def load_adapters(path: Path, name: str, device: str | None = None, dtype: str | None = None) -> list[Adapter]:
    base = load_base(path, name, device, dtype)
    parts = map(adapter_folder, range(_open(path, name).record(Record).adapters))
    return [storage.restore(storage.open_adapter(path / part, f"{name}/{part}"), lambda _: base) for part in parts]
