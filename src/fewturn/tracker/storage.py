"""An adapter on disk: a PEFT folder with one side file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from pydantic import BaseModel, Field

import fewturn
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.loading.names import model_name
from fewturn.modeling import wordings
from fewturn.modeling.folder import ADAPTER_WEIGHTS, ModelFolder, write_model
from fewturn.outputs import SIDE_FILE, Inputs, replace_folder
from fewturn.tracker import shipped
from fewturn.tracker.adapter import Adapter, Base, CardScore, Training
from fewturn.tracker.onepass import adapter as onepass

FORMAT = 2
KIND = "adapter"


class SideFile(BaseModel):
    format: int
    fewturn: str
    method: Literal["onepass", "generative"] = "generative"
    base_model: str = Field(min_length=1)
    base_fingerprint: str
    slots: dict[str, Any]
    typed: list[str]
    training: Training
    scores: list[CardScore]


def describe(adapter: Adapter) -> dict[str, Any]:
    """The content of its side file."""
    side = SideFile(
        format=FORMAT,
        fewturn=fewturn.__version__,
        method=cast(Any, adapter.method),
        base_model=adapter.base.name if shipped.base_folder(adapter.base.name) else model_name(adapter.base.name),
        base_fingerprint=adapter.base.fingerprint,
        slots=adapter.schema.to_dict(),
        typed=sorted(adapter.typed),
        training=adapter.training,
        scores=[CardScore(**scores) for scores in adapter.scores],
    )
    return side.model_dump(mode="json") | adapter.details()


def save(adapter: Adapter, folder: str | Path, inputs: Inputs = (), source: str | None = None) -> None:
    """Write `adapter` whole or not at all. `source` is the Hub id of a copy that is only written to be pushed."""
    from peft import MultitaskPromptTuningConfig

    from fewturn.tracker.card import adapter_card

    side, weights, name = describe(adapter), adapter.weights(), Path(folder).name
    rows, width = weights["prompt_embeddings"].shape
    card = adapter_card(adapter, side["base_model"], source or (f"./{name}" if name in shipped.NAMES else name))
    # The vectors are no prefix, so stock PEFT must not prepend them. With no tasks it raises, whatever `task_ids` is.
    config = MultitaskPromptTuningConfig(
        task_type="SEQ_2_SEQ_LM",
        base_model_name_or_path=model_name(adapter.base.t5),
        inference_mode=True,
        num_virtual_tokens=rows,
        token_dim=width,
        num_transformer_submodules=1,
        num_tasks=0,
    )
    shapes = {"prefix_task_cols": (0, rows, 1), "prefix_task_rows": (0, 1, width)}
    tasks = {key: np.zeros(shape, np.float32) for key, shape in shapes.items()}
    with replace_folder(folder, KIND, inputs) as draft:
        config.save_pretrained(str(draft))
        write_model(draft, side, {ADAPTER_WEIGHTS: {**weights, **tasks}}, card)
    if source is None:
        wordings.remember(folder, adapter.lineage)


def open_adapter(path: Path, name: str) -> ModelFolder:
    return ModelFolder.open(path, name, KIND, FORMAT, "train")


def restore(folder: ModelFolder, find_base: Callable[[str], Base]) -> Adapter:
    """`find_base` is given the name of the base that the adapter was trained on."""
    side = folder.record(SideFile)
    schema = Schema.from_dict(side.slots, folder.name)
    if not schema or not all(slot.type for slot in schema.values()) or not set(side.typed) <= set(schema):
        raise folder.damaged(f"{SIDE_FILE} has bad slots")
    base = find_base(side.base_model)
    if base.fingerprint != side.base_fingerprint:
        raise wrong_base(folder.name, side.base_model, side.base_fingerprint, base)
    scores = [entry.model_dump(mode="json") for entry in side.scores]
    common: dict[str, Any] = {"schema": schema, "typed": frozenset(side.typed), "training": side.training}
    common |= {"scores": scores, "local_lineage": wordings.recall(folder.path)}
    if (side.method == "onepass") != hasattr(base, "speller"):
        raise folder.damaged(f"{SIDE_FILE} has a bad method")
    if side.method == "onepass":
        return onepass.restore(folder, cast(Any, base), **common)
    from fewturn.tracker.generative import storage as generative

    return generative.restore(folder, cast(Any, base), **common)


def wrong_base(name: str, base: str, fingerprint: str, given: Base) -> FewturnError:
    return FewturnError(
        f"{name} was trained on {base} (weights {fingerprint}), "
        f"not on {given.name} (weights {given.fingerprint}). Load it on its own base, or train it again."
    )
