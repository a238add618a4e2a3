"""An adapter of the one-pass method: a schema, and offsets to the prompts that its words give."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol, Self, cast

import numpy as np
from pydantic import BaseModel

from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError
from fewturn.modeling.folder import ADAPTER_WEIGHTS, ModelFolder, Weights
from fewturn.outputs import SIDE_FILE
from fewturn.tracker.adapter import Adapter, Base, Engine, Training
from fewturn.tracker.onepass.engine import OnePassEngine, Runtime
from fewturn.tracker.onepass.prompts import MAX_NUMBERS, Prompts


class OnePassBase(Base, Runtime, Protocol):
    """A dialogue-trained base, in torch or exported."""


class _Details(BaseModel):
    prompts: list[str]


@dataclass(kw_only=True)
class OnePassAdapter(Adapter):
    method = "onepass"

    runtime: OnePassBase
    prompts: Prompts

    @property
    def base(self) -> OnePassBase:
        return self.runtime

    @classmethod
    def engine(cls, adapters: Sequence[Self]) -> Engine:
        schema = reduce(Schema.__or__, (adapter.schema for adapter in adapters))
        typed = {name for adapter in adapters for name in adapter.typed}
        return OnePassEngine(adapters[0].runtime, schema, typed, [adapter.prompts for adapter in adapters])

    def weights(self) -> Weights:
        return {"prompt_embeddings": self.prompts.vectors}

    def details(self) -> dict[str, Any]:
        return {"prompts": self.prompts.names}


def public_schema(schema: Schema) -> Schema:
    """Without the example values of open slots, which may be customers' own."""
    return Schema(
        {name: s if s.type == "categorical" else s.model_copy(update={"values": ()}) for name, s in schema.items()}
    )


def untrained(declared: Schema, base: Base) -> OnePassAdapter:
    """The adapter that a schema's own words give."""
    if not hasattr(base, "speller"):
        raise FewturnError(
            f"{base.name} is a plain T5, which cannot track from a schema alone. Leave the base out, or train it."
        )
    runtime, schema = cast(OnePassBase, base), public_schema(infer_schema([], declared))
    names = [f"{name}/layer/0" for name in schema][: MAX_NUMBERS // runtime.width]
    return OnePassAdapter(
        runtime=runtime,
        prompts=Prompts(names, np.zeros((len(names), runtime.width), np.float32)),
        schema=schema,
        typed=frozenset(name for name, slot in declared.items() if slot.type or slot.pattern),
        training=Training(digests=[]),
    )


def restore(folder: ModelFolder, base: OnePassBase, **common: Any) -> OnePassAdapter:
    names, vectors = folder.record(_Details).prompts, folder.weights(ADAPTER_WEIGHTS).get("prompt_embeddings")
    if vectors is None or vectors.shape != (len(names), base.width) or not np.isfinite(vectors).all():
        raise folder.damaged(f"{ADAPTER_WEIGHTS} does not match {SIDE_FILE}")
    return OnePassAdapter(runtime=base, prompts=Prompts(names, vectors.astype(np.float32)), **common)
