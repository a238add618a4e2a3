"""Loading a question-answering model, and running it on windows."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForQuestionAnswering

from fewturn.errors import FewturnError
from fewturn.modeling.backbone import load_pretrained
from fewturn.reader.windows import MAX_WINDOW, Window, stack

DEFAULT_BASE = "deepset/roberta-base-squad2"


def load_base(name: str, dtype: torch.dtype, revision: str | None = None) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    remedy = f"Give the folder or Hub id of an extractive question-answering model, such as {DEFAULT_BASE}."
    model, tokenizer, missing = load_pretrained(AutoModelForQuestionAnswering, name, remedy, dtype, revision)
    if any("qa_outputs" in key for key in missing):
        raise FewturnError(f"{name} was not trained to answer questions. {remedy}")
    if not tokenizer.is_fast:
        raise FewturnError(f"The tokenizer of {name} gives no character offsets. {remedy}")
    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = tensor.data.clone()  # or it stays mapped to its file, and changes with that
    return model, tokenizer


def window_size(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", -1)
    return int(min(MAX_WINDOW, tokenizer.model_max_length, positions if positions > 0 else MAX_WINDOW))


def span_logits(model: Any, tokenizer: Any, windows: Sequence[Window]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each token's score as the start and as the end of the answer. Padding scores minus infinity."""
    inputs = {name: ids.to(model.device) for name, ids in stack(windows, tokenizer.pad_token_id or 0).items()}
    dtype = model.get_input_embeddings().weight.dtype
    with torch.autocast(model.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
        output = model(**inputs)
    padding = inputs["attention_mask"] == 0
    starts, ends = (x.float().masked_fill(padding, -torch.inf) for x in (output.start_logits, output.end_logits))
    return starts, ends
