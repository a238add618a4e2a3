"""An adapter on disk: a PEFT folder with one side file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

import fewturn
from fewturn.dialogues.schema import Schema
from fewturn.errors import FewturnError, require_format
from fewturn.formats.documents import read_json
from fewturn.loading.names import model_name
from fewturn.modeling.backbone import Backbone
from fewturn.outputs import SIDE_FILE, Inputs, replace_folder
from fewturn.tracker import shipped
from fewturn.tracker.card import adapter_card
from fewturn.tracker.generative import lora
from fewturn.tracker.generative.adapter import Adapter, CardScore, Training
from fewturn.tracker.generative.cues import Cues
from fewturn.tracker.generative.layout import SEGMENTS, Layout
from fewturn.tracker.generative.model import PromptModel
from fewturn.tracker.generative.queries import topic_of

FORMAT = 1
KIND = "adapter"
WEIGHTS = "adapter_model.safetensors"


class _SideFile(BaseModel):
    format: int
    fewturn: str
    base_model: str
    base_fingerprint: str
    slots: dict[str, Any]
    typed: list[str]
    dated: list[str]
    named: list[str]
    layout: Layout
    training: Training
    scores: list[CardScore]


def save(adapter: Adapter, folder: str | Path, inputs: Inputs = (), source: str | None = None) -> None:
    """Write `adapter` whole or not at all. `source` is the name by which its card loads it."""
    from peft import MultitaskPromptTuningConfig

    backbone, bank = adapter.model.backbone, adapter.model.bank.detach().cpu().contiguous()
    rows, width = bank.shape
    base, name = model_name(backbone.name), Path(folder).name
    card = adapter_card(adapter, base, source or (f"./{name}" if name in shipped.NAMES else name))
    # The bank is no prefix, so stock `generate` must not prepend it. With no tasks it raises, whatever `task_ids` is.
    config = MultitaskPromptTuningConfig(
        task_type="SEQ_2_SEQ_LM",
        base_model_name_or_path=base,
        inference_mode=True,
        num_virtual_tokens=rows,
        token_dim=width,
        num_transformer_submodules=1,
        num_tasks=0,
    )
    tasks = {"prefix_task_cols": torch.zeros(0, rows, 1), "prefix_task_rows": torch.zeros(0, 1, width)}
    cues = {"cues": adapter.cues.weights} if adapter.cues else {}
    side = _SideFile(
        format=FORMAT,
        fewturn=fewturn.__version__,
        base_model=base,
        base_fingerprint=backbone.fingerprint,
        slots=adapter.schema.to_dict(),
        typed=sorted(adapter.typed),
        dated=sorted(adapter.dated),
        named=sorted(adapter.named),
        layout=adapter.model.layout,
        training=adapter.training,
        scores=[CardScore(**scores) for scores in adapter.scores],
    )
    with replace_folder(folder, KIND, inputs) as draft:
        config.save_pretrained(str(draft))
        save_file({"prompt_embeddings": bank, **tasks, **cues}, draft / WEIGHTS, metadata={"format": "pt"})
        (draft / SIDE_FILE).write_text(json.dumps(side.model_dump(mode="json")), encoding="utf-8")
        (draft / "README.md").write_text(card, encoding="utf-8")


@dataclass(frozen=True)
class Stored:
    """An adapter that has been read and is waiting for its base."""

    name: str
    side: _SideFile
    bank: torch.Tensor
    cues: torch.Tensor | None

    @classmethod
    def read(cls, folder: Path, name: str) -> "Stored":
        try:
            content = read_json(folder / SIDE_FILE) if (folder / SIDE_FILE).is_file() else None
        except FewturnError:
            raise _damaged(name, f"{SIDE_FILE} cannot be read") from None
        if not isinstance(content, dict) or content.get("kind") != KIND:
            raise FewturnError(f"{name} is no fewturn adapter. Give a folder that `fewturn train` wrote.")
        if not isinstance(stored := content.get("format"), int) or stored < FORMAT:
            raise _damaged(name, f"{SIDE_FILE} has a bad format")
        require_format(name, stored, FORMAT)
        try:
            side, tensors = _SideFile.model_validate(content), load_file(folder / WEIGHTS)
            return cls(name, side, tensors["prompt_embeddings"], tensors.get("cues"))
        except ValidationError as error:
            raise _damaged(name, f"{SIDE_FILE} has a bad {error.errors()[0]['loc'][0]}") from None
        except (SafetensorError, KeyError, OSError):
            raise _damaged(name, f"{WEIGHTS} cannot be read") from None

    def on(self, backbone: Backbone) -> Adapter:
        side = self.side
        if backbone.fingerprint != side.base_fingerprint:
            raise wrong_base(self.name, side.base_model, side.base_fingerprint, backbone)
        schema = Schema.from_dict(side.slots, self.name)
        if (
            not schema
            or not all(slot.type for slot in schema.values())
            or not {*side.typed, *side.dated, *side.named} <= set(schema)
        ):
            raise _damaged(self.name, f"{SIDE_FILE} has bad slots")
        if not _fits(side.layout, schema, self.bank, backbone) or not _cues_fit(side.layout, schema, self.cues):
            raise _damaged(self.name, f"{WEIGHTS} does not match {SIDE_FILE}")
        model, scores = PromptModel(backbone, side.layout, self.bank), [s.model_dump(mode="json") for s in side.scores]
        typed, dated, named = map(frozenset, (side.typed, side.dated, side.named))
        cues = None if self.cues is None else Cues(tuple(sorted(schema)), self.cues.float())
        return Adapter(model, schema, typed, side.training, scores, dated=dated, named=named, cues=cues)


def _fits(layout: Layout, schema: Schema, bank: torch.Tensor, backbone: Backbone) -> bool:
    """Whether there is a prompt for each query, and each number in it names a word or a row of `bank`."""
    (words, width), options, prompts = backbone.vocabulary.shape, layout.options, layout.slots.values()
    pairs = [pair for prompt in prompts for pair in (*prompt.before, *prompt.after)]
    tokens = [*(token for token, _ in pairs), *(token for prompt in prompts for token in prompt.start)]
    return (
        bank.shape == (len(layout.rows), width)
        and len(bank) >= max(1, len(SEGMENTS) * options.segments) + lora.count_rows(backbone.model, options.lora)
        and bank.is_floating_point()
        and bool(bank.float().isfinite().all())
        and layout.slots.keys() == {*schema, *map(topic_of, schema.domains if options.topic_window else ())}
        and all(layout.slots[slot].no_change for slot in schema)
        and all(0 <= token < words + len(bank) for token in tokens)
        and all(0 <= part < len(SEGMENTS) for _, part in pairs)
        and all(0 <= word < words for prompt in prompts for word in prompt.no_change)
    )


def _cues_fit(layout: Layout, schema: Schema, cues: torch.Tensor | None) -> bool:
    if cues is None:
        return not layout.options.cues
    return layout.options.cues and cues.shape[1:] == (len(schema),) and len(cues) > 0 and bool(cues.isfinite().all())


def wrong_base(name: str, base: str, fingerprint: str, given: Backbone) -> FewturnError:
    return FewturnError(
        f"{name} was trained on {base} (weights {fingerprint}), "
        f"not on {given.name} (weights {given.fingerprint}). Load it on its own base, or train it again."
    )


def _damaged(name: str, reason: str) -> FewturnError:
    return FewturnError(f"The adapter {name} is damaged: {reason}. Copy, pull or train it again.")
