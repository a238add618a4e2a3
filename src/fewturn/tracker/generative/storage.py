"""Reading what only a generative adapter stores."""

from typing import Any

import torch
from pydantic import BaseModel

from fewturn.dialogues.schema import Schema, Slot
from fewturn.modeling.backbone import Backbone
from fewturn.modeling.folder import ADAPTER_WEIGHTS, ModelFolder
from fewturn.outputs import SIDE_FILE
from fewturn.tracker.generative import lora
from fewturn.tracker.generative.adapter import GenerativeAdapter
from fewturn.tracker.generative.cues import Cues
from fewturn.tracker.generative.layout import SEGMENTS, Layout
from fewturn.tracker.generative.model import PromptModel
from fewturn.tracker.generative.queries import topic_of


class _GenerativeRecord(BaseModel):
    dated: frozenset[str] = frozenset()
    """The date slots of an adapter from before there was that type."""
    layout: Layout


def restore(
    folder: ModelFolder, backbone: Backbone, schema: Schema, typed: frozenset[str], **common: Any
) -> GenerativeAdapter:
    side = folder.record(_GenerativeRecord)
    tensors = {key: torch.tensor(array) for key, array in folder.weights(ADAPTER_WEIGHTS).items()}
    prompt_embeddings, cues = tensors.get("prompt_embeddings"), tensors.get("cues")
    if not side.dated <= set(schema):
        raise folder.damaged(f"{SIDE_FILE} has bad slots")
    if (
        prompt_embeddings is None
        or not _fits(side.layout, schema, prompt_embeddings, backbone)
        or not _cues_fit(side.layout, schema, cues)
    ):
        raise folder.damaged(f"{ADAPTER_WEIGHTS} does not match {SIDE_FILE}")
    return GenerativeAdapter(
        model=PromptModel(backbone, side.layout, prompt_embeddings),
        schema=schema | Schema(dict.fromkeys(side.dated, Slot(type="date"))),
        typed=typed - side.dated,
        cues=None if cues is None else Cues(tuple(sorted(schema)), cues.float()),
        **common,
    )


def _fits(layout: Layout, schema: Schema, prompt_embeddings: torch.Tensor, backbone: Backbone) -> bool:
    """Whether there is a prompt for each query, and each number in it names a word or a row of the embeddings."""
    (words, width), options, prompts = backbone.vocabulary.shape, layout.options, layout.slots.values()
    pairs = [pair for prompt in prompts for pair in (*prompt.before, *prompt.after)]
    tokens = [*(token for token, _ in pairs), *(token for prompt in prompts for token in prompt.start)]
    return (
        prompt_embeddings.shape == (len(layout.rows), width)
        and len(prompt_embeddings)
        >= max(1, len(SEGMENTS) * options.segments) + lora.count_rows(backbone.model, options.lora)
        and prompt_embeddings.is_floating_point()
        and bool(prompt_embeddings.float().isfinite().all())
        and layout.slots.keys() == {*schema, *map(topic_of, schema.domains if options.topic_window else ())}
        and all(layout.slots[slot].no_change for slot in schema)
        and all(0 <= token < words + len(prompt_embeddings) for token in tokens)
        and all(0 <= part < len(SEGMENTS) for _, part in pairs)
        and all(0 <= word < words for prompt in prompts for word in prompt.no_change)
    )


def _cues_fit(layout: Layout, schema: Schema, cues: torch.Tensor | None) -> bool:
    if cues is None:
        return not layout.options.cues
    return layout.options.cues and cues.shape[1:] == (len(schema),) and len(cues) > 0 and bool(cues.isfinite().all())
