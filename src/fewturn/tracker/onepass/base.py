"""A dialogue-trained base in torch: a stock T5's encoder with a LoRA merged into it, and the heads.

On a CPU it tracks through ONNX Runtime, as an export does.
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fewturn.errors import FewturnError
from fewturn.hardware import pick_device, pick_dtype
from fewturn.modeling.folder import ADAPTER_WEIGHTS, ModelFolder
from fewturn.outputs import SIDE_FILE
from fewturn.tracker import shipped
from fewturn.tracker.onepass import prepared
from fewturn.tracker.onepass.decoding import Scores
from fewturn.tracker.onepass.graph import graph_of, obstacle, tables_of
from fewturn.tracker.onepass.layout import Tokens
from fewturn.tracker.onepass.network import Heads, Network
from fewturn.tracker.onepass.prepared import Prepared
from fewturn.tracker.onepass.record import BaseRecord
from fewturn.tracker.onepass.session import Session, usable_cores
from fewturn.tracker.onepass.tokenizing import Speller

FORMAT = 1
KIND = "base"
HEADS = "heads.safetensors"
_CPU = torch.device("cpu")

_loaded: WeakValueDictionary[tuple[str, ...], "DialogueBase"] = WeakValueDictionary()


@dataclass(eq=False, repr=False)
class DialogueBase:
    name: str
    fingerprint: str
    record: BaseRecord
    network: Network
    speller: Speller
    graph_dtype: str | None = None
    """None tracks in torch, and so follows changes to the network's weights."""

    def __post_init__(self) -> None:
        self.t5, self.temperature, self.has_read = self.record.base_model, self.record.temperature, self.record.has_read
        self.layers: int = len(self.network.encoder.block)
        self.width: int = self.network.encoder.config.d_model
        self.device = self.network.hidden.device
        precision = str(self.network.encoder.final_layer_norm.weight.dtype).removeprefix("torch.")
        self.hardware = self.device.type, self.graph_dtype or precision
        self.cores = usable_cores() if self.graph_dtype else None

    @classmethod
    def load(cls, path: Path, name: str, device: str | None = None, dtype: str | None = None) -> "DialogueBase":
        """Trackers that are alive at the same time share one copy. By default a CPU tracks in int8."""
        folder, place = open_base(path, name), pick_device(device or ("cpu" if dtype == "int8" else None))
        if dtype == "int8" and place.type != "cpu":
            raise FewturnError(f"int8 runs on a CPU, and not on {place}. Leave out the dtype or the device.")
        insisted, dtype = dtype == "int8", dtype or ("int8" if place.type == "cpu" else "float32")
        record, precision = folder.record(BaseRecord), pick_dtype(place, "float32" if dtype == "int8" else dtype)
        identity = json.dumps([record.base_fingerprint, folder.side.get("checksums")], sort_keys=True)
        fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]
        key = name, fingerprint, str(place), dtype
        if base := _loaded.get(key):
            return base
        if _is_cached(name, dtype) and (found := prepared.recall(name, fingerprint)):
            base = _RecalledBase(folder, fingerprint, found)
        else:
            network, speller = _merged(folder, precision, place)
            graphed = insisted or (place.type == "cpu" and precision == torch.float32 and not obstacle(network, dtype))
            base = cls(name, fingerprint, record, network, speller, dtype if graphed else None)
        _loaded[key] = base
        return base

    def prepare(self, dtype: str) -> Prepared:
        return Prepared(graph_of(self.network, dtype), tables_of(self.network, dtype), self.speller)

    @cached_property
    def _session(self) -> Session | None:
        if not (self.graph_dtype and self.cores):
            return None
        made = self.prepare(self.graph_dtype)
        if _is_cached(self.name, self.graph_dtype):
            prepared.keep(self.name, self.fingerprint, made)
        return Session(made.graph, made.tables, self.cores)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)

    @torch.no_grad()
    def run(
        self,
        tokens: Tokens,
        attention: NDArray[np.int32],
        readouts: NDArray[np.intp],
        prompts: Scores,
        prompt_rows: NDArray[np.int64],
        memory: Any,
    ) -> tuple[Scores, Scores, Any]:
        if self._session:
            return self._session.run(tokens, attention, readouts, prompts, prompt_rows, memory)
        inputs = (self.tensor(array[None]) for array in (tokens["words"], tokens["segments"], attention, readouts))
        adapter = (self.tensor(prompts), self.tensor(prompt_rows[:, None])) if len(prompts) > 1 else (None, None)
        output = self.network(*inputs, *adapter, memory or ())
        return output.outcomes[0].cpu().numpy(), output.inside[0].cpu().numpy(), output.memory

    def recall(self, memory: Any, kept: NDArray[np.intp]) -> Any:
        if self._session:
            return self._session.recall(memory, kept)
        places = self.tensor(kept)
        return [states.index_select(2, places) for states in memory]


class _RecalledBase(DialogueBase):
    """It tracks with a graph from the cache, and reads its T5 only when the network is asked for, as in training."""

    def __init__(self, folder: ModelFolder, fingerprint: str, found: Prepared) -> None:
        self._folder, self._found = folder, found
        self.name, self.fingerprint, self.record = folder.name, fingerprint, folder.record(BaseRecord)
        self.t5, self.temperature, self.has_read = self.record.base_model, self.record.temperature, self.record.has_read
        self.speller, self.device, self.graph_dtype, self.hardware = found.speller, _CPU, "int8", ("cpu", "int8")
        self._session: Session = Session(found.graph, found.tables, cores := usable_cores())
        self.layers, self.width, self.cores = self._session.layers, self._session.width, cores

    @cached_property
    def network(self) -> Network:  # type: ignore[override]
        return _merged(self._folder, torch.float32, _CPU)[0]

    def prepare(self, dtype: str) -> Prepared:
        return self._found if dtype == self.graph_dtype else super().prepare(dtype)


def _is_cached(name: str, dtype: str) -> bool:
    """Only the shipped bases are, which bounds the cache's size."""
    return dtype == "int8" and shipped.base_folder(name) is not None


def _merged(folder: ModelFolder, precision: torch.dtype, place: torch.device) -> tuple[Network, Speller]:
    record = folder.record(BaseRecord)
    model, speller, heads, _ = stock_parts(record.base_model, record.base_fingerprint)
    lora = read_weights(folder, heads)
    try:
        for target in (key.removesuffix(".lora_A.weight") for key in lora if ".lora_A." in key):
            weight = model.get_parameter(f"{target.removeprefix('base_model.model.')}.weight")
            weight.addmm_(lora[f"{target}.lora_B.weight"], lora[f"{target}.lora_A.weight"])
    except (AttributeError, KeyError, RuntimeError):
        raise folder.damaged(f"{ADAPTER_WEIGHTS} does not match {SIDE_FILE}") from None
    return Network(model.encoder.to(precision), heads.requires_grad_(False)).to(place), speller


def open_base(path: Path, name: str) -> ModelFolder:
    return ModelFolder.open(path, name, KIND, FORMAT, "pretrain")


def stock_parts(t5: str, fingerprint: str | None = None) -> tuple[Any, Speller, Heads, str]:
    """The T5's encoder, its tokenizer, untrained heads that fit it, and its fingerprint, which must be any given."""
    from fewturn.modeling.backbone import load_t5

    model, tokenizer, found = load_t5(t5, encoder_only=True)
    if fingerprint not in (None, found):
        raise FewturnError(f"{t5} no longer has the weights that this base was trained on. Restore them.")
    if model.config.model_type == "umt5":
        raise FewturnError(f"{t5} has a position bias in each layer, and a base needs one for all. Use another T5.")
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        heads = Heads(model.config.d_model, model.config.num_heads)
    return model, Speller(tokenizer.backend_tokenizer), heads, found


def read_weights(folder: ModelFolder, heads: Heads) -> dict[str, Tensor]:
    """Fills `heads`, and returns the LoRA's factors under PEFT's names."""
    lora, trained = (
        {key: torch.from_numpy(array.astype(np.float32)) for key, array in folder.weights(file).items()}
        for file in (ADAPTER_WEIGHTS, HEADS)
    )
    try:
        heads.load_state_dict(trained)
    except RuntimeError:
        raise folder.damaged(f"{HEADS} does not match {SIDE_FILE}") from None
    return lora
