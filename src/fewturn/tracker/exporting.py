"""Writing a tracker as a folder that `exported.py` opens."""

from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import cast

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import fewturn
from fewturn.errors import FewturnError, unknown
from fewturn.hub.cards import render
from fewturn.loading.names import model_name
from fewturn.modeling import wordings
from fewturn.modeling.folder import write_model
from fewturn.outputs import Inputs, replace_folder
from fewturn.tracker import exported, storage
from fewturn.tracker.adapter import Adapter
from fewturn.tracker.onepass.base import DialogueBase

REQUIREMENTS = "requirements.txt"
NEEDED = (
    *("anyascii", "charset-normalizer", "fastapi", "jinja2", "numpy", "onnxruntime", "phonenumberslite"),
    *("price-parser", "pydantic", "python-dateutil", "pyyaml", "safetensors", "text2num"),
    *("tokenizers", "tqdm", "typer", "uvicorn"),
)
"""What tracking and serving an export import."""
_UNUSED = {"huggingface-hub", "rich"}
"""tokenizers asks for the one only to download, and typer for the other only to colour its help."""


def export(adapters: Sequence[Adapter], folder: str | Path, dtype: str = "int8", inputs: Inputs = ()) -> None:
    if dtype not in exported.DTYPES:
        raise unknown("dtype for an export", dtype, exported.DTYPES)
    base, name = _common_base(adapters), Path(folder).name
    record = exported.Record(
        format=exported.FORMAT,
        fewturn=fewturn.__version__,
        base_model=storage.describe(adapters[0])["base_model"],
        base_fingerprint=base.fingerprint,
        base=base.record,
        dtype=cast(exported.Dtype, dtype),
        layers=base.layers,
        adapters=len(adapters),
    )
    files = base.prepare(dtype).files()
    places = [Path(folder, exported.adapter_folder(number)) for number in range(len(adapters))]
    with replace_folder(folder, exported.KIND, inputs) as draft:
        for adapter, place in zip(adapters, places, strict=True):
            storage.save(adapter, draft / place.name, source=f"{name}/{place.name}")
        (draft / REQUIREMENTS).write_text("\n".join(requirements()) + "\n", encoding="utf-8")
        write_model(draft, record.model_dump(mode="json"), files, _card(adapters, base, name, dtype))
    for adapter, place in zip(adapters, places, strict=True):
        wordings.remember(place, adapter.lineage)


def _common_base(adapters: Sequence[Adapter]) -> DialogueBase:
    for adapter in adapters:
        if adapter.method != "onepass":
            raise FewturnError(
                f"The adapter for {', '.join(adapter.schema.domains)} is on {adapter.base.name}, a plain T5 that "
                "generates its answers, and cannot be exported. Serve it as it is, or train it on fewturn/small."
            )
        if adapter.base.fingerprint != adapters[0].base.fingerprint:
            raise FewturnError(
                f"An export has one base, and these adapters are on {adapters[0].base.name} and {adapter.base.name}. "
                "Export them apart, and load the folders together."
            )
    for adapter in adapters:
        if isinstance(adapter.base, DialogueBase):
            return adapter.base
    raise FewturnError(
        f"{adapters[0].base.name} is an export already. Copy the folder, or export the adapters behind it."
    )


def requirements() -> list[str]:
    """`NEEDED` and all that those need, in the versions installed here, for `pip install --no-deps`."""
    lines: dict[str, str] = {}
    waiting = [Requirement(name) for name in NEEDED]
    while waiting:
        wanted = waiting.pop()
        if (name := canonicalize_name(wanted.name)) in lines or name in _UNUSED or "extra" in str(wanted.marker):
            continue
        try:
            installed = distribution(name)
        except PackageNotFoundError:  # it is for another platform
            lines[name] = str(wanted)
        else:
            lines[name] = f"{name}=={installed.version}"
            waiting = [*map(Requirement, installed.requires or ()), *waiting]
    return sorted(lines.values())


def _card(adapters: Sequence[Adapter], base: DialogueBase, name: str, dtype: str) -> str:
    t5, base_name = (Path(n).name if Path(n).is_absolute() else n for n in map(model_name, (base.t5, base.name)))
    return render(
        "export",
        {"library_name": "onnx", "language": "en", "tags": ["fewturn", "dialogue-state-tracking"]},
        source=name,
        t5=t5,
        base=base_name,
        dtype=dtype,
        adapters={exported.adapter_folder(number): adapter.schema.domains for number, adapter in enumerate(adapters)},
        corpora={read.name: read for stage in base.record.stages for read in stage.corpora}.values(),
    )
